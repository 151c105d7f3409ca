package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"mcpconsole/internal/config"
)

// signedIn starts a console on a document, with an admin's browser at Settings → MCP.
func signedIn(t testing.TB, document any) (*console, *browser) {
	c := startConsole(t, document)
	b := newBrowser(t, c.url)
	b.signIn(c.link)
	return c, b
}

func documentOf(servers map[string]config.Entry) string {
	return toJSON(object{"mcp": object{"servers": servers}})
}

// savedEntry reads a server from console.json itself.
func savedEntry(t testing.TB, c *console, name string) config.Entry {
	t.Helper()
	document, err := config.Parse([]byte(c.document()))
	if err != nil || document.Server(name) == nil {
		t.Fatalf("no server %q (%v) in %s", name, err, c.document())
	}
	return document.Server(name).Entry
}

// paste fills in the Add server form through its box.
func (b *browser) paste(text string) {
	b.t.Helper()
	b.fill("[name=text]", text)
	b.click("#paste > .row > button")
	b.until(`() => document.querySelector('[name=name]').value`)
}

// hostileText would run, restyle or remove part of the page if it were not kept as text.
const hostileText = `<script>window.hacked=1</script><img src=x onerror="window.hacked=1"><b id="planted" data-on-load="window.hacked=1">$x @get('/x')</b>` +
	"\r\revent: datastar-patch-elements\rdata: selector .sidebar\rdata: mode remove\r\rend"

// awkwardServer says hostileText wherever it can. Its tool "mirror" returns the
// request's own bytes, and it has as many more tools as its argument says.
func awkwardServer(t testing.TB, moreTools string) config.Entry {
	npmBin(t, "node")
	path := filepath.Join(t.TempDir(), "awkward.cjs")
	source := script(`text => {
		const tools = [
			{name: 'mirror', description: text, inputSchema: {type: 'object', properties: {id: {type: 'integer', description: text}}}},
			{name: 'either', inputSchema: {type: 'object', anyOf: [{required: ['a']}, {required: ['b']}]}},
		];
		for (let i = 0; i < process.argv[2]; i++) tools.push({name: 'tool-' + i, inputSchema: {type: 'object'}});
		require('readline').createInterface({input: process.stdin}).on('line', line => {
			const {id, method} = JSON.parse(line);
			if (id === undefined) return;
			if (method === 'tools/call') console.error(text);
			const result = {
				'initialize': {protocolVersion: '2025-11-25', capabilities: {tools: {}}, serverInfo: {name: text, version: '1'}, instructions: text},
				'ping': {},
				'tools/list': {tools},
				'tools/call': {
					content: [{type: 'text', text}, {type: 'text', text: line}, {type: 'audio', mimeType: 'audio/wav', data: 'UklGRiQAAABXQVZFZm10IBAAAAABAAEARKwAAIhYAQACABAAZGF0YQAAAAA='}],
					structuredContent: {big: 'BIG'},
				},
			}[method];
			const reply = result ? {result} : {error: {code: -32601, message: 'no such method'}};
			console.log(JSON.stringify({jsonrpc: '2.0', id, ...reply}).replace('"BIG"', '98765432109876543211'));
		});
	}`, hostileText)
	must(t, os.WriteFile(path, []byte(source), 0o600))
	return config.Entry{Command: "node", Args: []string{path, moreTools}}
}
