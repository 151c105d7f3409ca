package e2e

import (
	"context"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestBadRequestsNeverReachAServer(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}), object{"limits": object{"messageBytes": 100000}}))
	c.await("m", "connected")
	cl := c.client(legacy)
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	good := call(`{"name":"m__echo"}`)
	nested := func(depth int) string {
		return call(`{"name":"m__echo","arguments":{"a":` + strings.Repeat("[", depth-3) + strings.Repeat("]", depth-3) + `}}`)
	}
	const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, bad := range []struct {
		body    string
		headers map[string]string
		status  int
		says    string
	}{
		{"", nil, 400, "-32700"},
		{good[:30], nil, 400, "-32700"},
		{good + good, nil, 400, "-32700"},
		{strings.Replace(good, "echo", "ec\xffho", 1), nil, 400, "-32700"},
		{`"text"`, nil, 400, "-32600"},
		{strings.Replace(good, "2.0", "1.0", 1), nil, 400, "-32600"},
		{strings.Replace(good, `"id":1`, `"id":{}`, 1), nil, 400, "-32600"},
		{strings.Replace(good, `"id":1`, `"id":null`, 1), nil, 400, "-32600"},
		{strings.Replace(good, `"id":1`, `"id":1,"method":"ping"`, 1), nil, 400, "-32600"},
		{call(`["m__echo"]`), nil, 400, "-32600"},
		{call(`{"name":"m__echo","n\u0061me":"crash"}`), nil, 400, "-32600"},
		{call(`{"name":"m__echo","NAME":"crash"}`), nil, 400, "-32602"},
		{call(`{"name":"m__echo","arguments":{"a":1,"a":2}}`), nil, 400, "-32600"},
		{call(`{"name":"m__echo","arguments":[1]}`), nil, 200, "-32602"},
		{call(`{"name":"m__echo","_meta":1}`), nil, 400, "-32602"},
		{call(`{"name":7}`), nil, 200, "-32602"},
		{call(`{"name":"echo"}`), nil, 200, "Unknown tool"},
		{nested(257), nil, 400, "limit of 256"},
		{call(`{"name":"m__echo","arguments":{"a":"` + strings.Repeat("x", 100000) + `"}}`), nil, 413, "limits.messageBytes"},
		{"[" + good + "]", nil, 400, "batch"},
		{good, map[string]string{"Content-Type": "text/plain"}, 415, "-32600"},
		{good, map[string]string{"Mcp-Protocol-Version": "1999-01-01"}, 400, "-32022"},
		{good, map[string]string{"Mcp-Session-Id": "made-up"}, 404, "-32600"},
		{good, map[string]string{"Authorization": "Bearer " + c.adminToken()}, 401, "session token"},
		{good, map[string]string{"Origin": "http://elsewhere.example"}, 403, ""},
		{good, map[string]string{"Mcp-Protocol-Version": modern}, 400, "-32602"},
		{call(`{"name":"m__echo",` + modernMeta + `}`), map[string]string{"Mcp-Protocol-Version": modern, "Mcp-Method": "tools/call", "Mcp-Name": "m__raw"}, 400, "-32020"},
		{strings.Replace(good, `"id":1,`, "", 1), nil, 202, ""},
	} {
		if status, text := cl.post(bad.body, bad.headers); status != bad.status || !strings.Contains(text, bad.says) {
			t.Errorf("%.120s with %v: HTTP %d %s", bad.body, bad.headers, status, text)
		}
	}
	mustNotHold(t, j.String(), "tools/call")
	if status, text := cl.post(nested(256), nil); status != 200 || j.count("tools/call") != 1 {
		t.Fatalf("a request at the depth limit: HTTP %d %.200s", status, text)
	}
}

func TestBatchesOfTheRevisionThatHadThem(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"toolFilter": object{"exclude": []string{"crash"}}})}))
	_, text := c.client("2025-03-26").post(`[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"m__process"}},
		{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"m__crash"}}, {"jsonrpc":"2.0","method":"notifications/initialized"}]`, nil)
	if replies := fromJSON[[]mock.Message](t, text); len(replies) != 2 {
		t.Fatal(text)
	}
	mustHold(t, text, `"id":"a","result"`, `"id":"b","error"`)
}

func TestCallsInFlightAreLimitedBySession(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}), object{"limits": object{"callsPerSession": 3}}))
	cl := c.client(modern)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range 3 {
		cl.begin(ctx, "m__sleep", object{"ms": 60000})
	}
	j.await(t, `"sleep"`, 3)
	mustHold(t, cl.call("m__process", nil), "limit of 3 calls")
	mustHold(t, c.client(modern).call("m__process", nil), "pid=")
	hangUp()
	eventually(t, func() error { return lacks(cl.call("m__process", nil), "pid=") })
}

func TestStoppingLetsCallsFinish(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	call := c.client(legacy).begin(t.Context(), "m__sleep", object{"ms": 700})
	j.await(t, `"sleep"`, 1)
	c.stop()
	mustHold(t, <-call, "slept")
	mustHold(t, c.run("calls", "--outcome", "ok"), "m__sleep")
}
