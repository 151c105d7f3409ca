package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestBrowserFindsTheBrokenAmong200Servers(t *testing.T) {
	t.Parallel()
	address, servers := serveHTTP(t, mock.NewHTTP(mock.Options{})), object{}
	for i := range 197 {
		servers[fmt.Sprintf("team-%03d", i)] = object{"url": address + "/mcp", "enabled": i%20 != 0}
	}
	for _, name := range []string{"warehouse", "wiki", "zendesk-with-a-name-that-is-too-long-for-its-column"} {
		servers[name] = object{"command": "no-such-command"}
	}
	_, b := signedIn(t, withServers(servers))
	b.waitText("#server-totals", "187 of 200 servers connected")
	b.look("many-servers")
	b.clickText("#server-totals a", "Show the 3 in need of attention")
	const rowsAre = `count => document.querySelectorAll('#servers tbody tr').length === count`
	b.until(rowsAre, 3)
	b.look("many-in-trouble")
	b.fill("[name=state]", "disabled")
	b.until(rowsAre, 10)
	b.fill("[name=q]", "wiki")
	b.waitText("#servers", "No server fits the filters")
	b.look("many-filtered-out")
	b.fill("[name=state]", "connected")
	b.fill("[name=q]", "team")
	b.waitText("#servers", "1–50 of 187")
	b.click("[rel=next]")
	b.waitText("#servers", "51–100 of 187")
	b.look("many-page-two")

	// Health checks of so many servers come in bursts, of which a browser draws only the last.
	if drawn := evaluate[[]string](b, `async () => {
		const drawn = [], probe = document.body.appendChild(Object.assign(document.createElement('p'), {id: 'burst'}));
		document.addEventListener('patched', () => probe.textContent && drawn.push(probe.textContent));
		for (const n of [1, 2, 3]) {
			const detail = {type: 'datastar-patch-elements', elId: 'stream', argsRaw: {elements: '<p id="burst">' + n + '</p>'}};
			document.dispatchEvent(new CustomEvent('datastar-sse', {detail}));
		}
		await new Promise(next => setTimeout(next));
		return [...new Set(drawn)];
	}`); toJSON(drawn) != `["3"]` {
		t.Errorf("of three patches it drew %v", drawn)
	}

	b.open("/settings/access")
	b.look("many-access")
	b.click("#tools .card + .card button")
	b.fill("#dialog [name=mode]", "all")
	b.clickText("#dialog button", "Review change")
	b.waitText(".reviewing", "team-008 and 182 more")
	b.open("/settings/doctor")
	b.clickText("button", "Probe all")
	b.waitText("#dialog li:first-child", "Fails")
	b.look("many-probed")
	b.open("/chat")
	b.clickText("#chat-notices button", "Connectors")
	b.until(`() => document.querySelector('#connectors .menu-list').scrollTop > 0`)
	b.look("many-connectors")
	b.fill("#find-connector", "WIKI")
	b.click(`[aria-label="Use the server wiki"]`)
	b.waitFor(`[aria-label="Use the server wiki"][aria-checked=false]`)
	mustNotHold(t, b.text("#connectors"), "team-", "No connector")
	b.look("many-connectors-found")
	b.fill("#find-connector", "nothing")
	b.waitText("#connectors", "No connector matches")
	b.look("many-connectors-no-match")
	b.clickText("#connectors a", "Tool access")
	b.waitText("#tool-access", "1–50 of")
	b.look("many-tool-access")
}

func TestBrowserSaysHowManyMistakesItLeavesOut(t *testing.T) {
	t.Parallel()
	servers := object{}
	for i := range 210 {
		servers[fmt.Sprintf("team-%03d", i)] = object{"command": "sh", "enabled": false, "colour": "blue"}
	}
	_, b := signedIn(t, withServers(servers))
	b.open("/settings/config")
	b.waitText("#review", "And 160 more.")
	b.open("/settings/doctor")
	b.waitText("#warnings", "These are the first 200.")
}

func TestBrowserSavesADocumentUpToItsLimit(t *testing.T) {
	t.Parallel()
	c, b := signedIn(t, nil)
	b.open("/settings/config")
	save := func(bytes int) string {
		return evaluate[string](b, `async bytes => {
			const body = new FormData(document.querySelector('#config'));
			body.set('text', '{}'.padEnd(bytes, '\n'));
			return (await fetch('/settings/config', {method: 'POST', body, headers: {'Datastar-Request': 'true'}})).text();
		}`, bytes)
	}
	mustHold(t, save(10<<20+1), "limits.documentBytes")
	mustHold(t, save(10<<20), "Saved, and in force")
	if text := c.document(); len(text) != 10<<20 || !strings.HasPrefix(text, "{}") {
		t.Errorf("the document has %d bytes", len(text))
	}
}
