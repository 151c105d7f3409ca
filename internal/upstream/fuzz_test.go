package upstream

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/wire"
)

// FuzzStdout prints any text and then a reply, which must arrive as it was, also behind a banner on its own line.
func FuzzStdout(f *testing.F) {
	for _, text := range []string{"", "starting", "{\n  \"jsonrpc\": \"2.0\",\n", `{"level":"info"} {"`, `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, `{"jsonrpc":"2.0","id":7,"result":{"a`} {
		f.Add(text, "ready: ")
	}
	f.Fuzz(func(t *testing.T, text, banner string) {
		log := &Log{logger: slog.New(slog.DiscardHandler), redactor: &redact.Set{}, limit: func() int { return 1 << 10 }}
		c := newConn(&config.Resolved{}, log, func() int { return 1 << 20 }, func(wire.Object) {})
		defer c.workers.Wait()
		defer c.cancel(nil)
		out := stdoutReader{conn: c, noise: func([]byte) {}}
		for line := range strings.SplitSeq(text, "\n") {
			out.line([]byte(line))
		}
		ex, err := c.open(nil, 0, nil)
		if err != nil || strings.ContainsAny(banner, "{[\n") || strings.IndexAny(banner, " \t}") == 0 {
			return // such a banner may begin a message, or go on with one
		}
		out.line([]byte(banner + `{"jsonrpc":"2.0","id":1000001,"result":{"n":1.10}}`))
		if inbox, err := c.take(ex); len(inbox) != 1 || string(inbox[0].Result) != `{"n":1.10}` {
			t.Fatalf("got %v, %v", inbox, err)
		}
	})
}

// FuzzTool reads any definition, which stays as it came. What legacy clients get is JSON that needs no second fitting.
func FuzzTool(f *testing.F) {
	f.Add(`{"name":"a","annotations":{"readOnlyHint":1},"inputSchema":{"type":"object","properties":{"p":true,"q":{"type":"array","x-mcp-header":"Q"}}}}`)
	f.Add(`{"name":"a","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"p":{"$ref":"#/$defs/d","pattern":"(?i)\\p{L}"},"q":false},"$defs":{"d":{}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !wire.Raw(text).IsValid() || wire.TooDeep(wire.Raw(text)) {
			return
		}
		definition := wire.Open(wire.Raw(text))
		before, tool := bytes.Clone(definition.Raw()), NewTool(definition)
		tool.Warnings()
		tool.Hash()
		fitted := ForLegacyClient(definition).Raw()
		if !bytes.Equal(definition.Raw(), before) || !fitted.IsValid() || !bytes.Equal(ForLegacyClient(wire.Open(fitted)).Raw(), fitted) {
			t.Fatalf("it became %s, and for legacy clients %s", definition.Raw(), fitted)
		}
	})
}
