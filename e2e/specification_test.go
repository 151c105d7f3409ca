package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestServerThatHoldsRootsHearsOfOthers(t *testing.T) {
	t.Parallel()
	const changed = "notifications/roots/list_changed"
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	cl, other := c.client(legacy), c.client(legacy)
	cl.answer = func(string) string { return `{"roots":[{"uri":"file:///work"}]}` }
	expect := func(caller *client, notices int) {
		t.Helper()
		caller.call("m__echo", nil)
		caller.call("m__echo", nil)
		if j.await(t, changed, notices); j.count(changed) != notices {
			t.Fatalf("want %d notices in\n%s", notices, j)
		}
	}
	cl.post(`{"jsonrpc":"2.0","method":"`+changed+`"}`, nil)
	expect(cl, 0)
	cl.call("m__ask", object{"method": "roots/list", "params": "{}"})
	expect(cl, 0)
	cl.post(`{"jsonrpc":"2.0","method":"`+changed+`"}`, nil)
	expect(cl, 1)
	expect(other, 2)
}

func TestListFollowsAnAnnouncedChange(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	cl := c.client(legacy)
	for _, name := range []string{"first", "second", "third"} {
		cl.call("m__define", object{"tool": mock.Tool(name)})
		mustHold(t, strings.Join(cl.toolNames(), " "), "m__"+name)
	}
}

func TestURLElicitationAcrossTheEras(t *testing.T) {
	t.Parallel()
	const page = `{"mode":"url","url":"https://pay.test/1","message":"Pay"}`
	c := startConsole(t, withServers(object{"old": stdioMock(t, mock.Options{}), "new": stdioMock(t, mock.Options{Modern: true})}))
	opensPages, question := object{"elicitation": object{"url": object{}}}, object{"method": "elicitation/create", "params": page}

	cl := c.client(legacy)
	cl.answer = func(string) string { return `{"action":"accept"}` }
	for _, server := range []string{"old", "new"} {
		mustHold(t, cl.call(server+"__ask", question), "elicitation/create url, which this client does not support")
	}
	cl.session = ""
	cl.result("initialize", object{"protocolVersion": legacy, "capabilities": opensPages, "clientInfo": object{"name": "e2e", "version": "1"}})
	mustHold(t, cl.call("new__ask", question), "accept")
	mustHold(t, cl.heard.String(), "https://pay.test/1", `"elicitationId":"`)

	cl = c.client(modern)
	call := toolCall("old__raw", object{"error": `{"code":-32042,"message":"Pay first","data":{"elicitations":[` + page + `]}}`})
	mustHold(t, cl.refusal("tools/call", call), "-32603", "https://pay.test/1")
	call["_meta"] = object{"io.modelcontextprotocol/clientCapabilities": opensPages}
	mustHold(t, cl.result("tools/call", call), `"input_required"`, `"params":`+page)
	cl.answer = func(string) string { return `{"action":"decline"}` }
	mustHold(t, cl.refusal("tools/call", call), "-32603", "Pay first")
}

func TestUnknownLogLevelIsRefused(t *testing.T) {
	t.Parallel()
	cl := startConsole(t, withServers(object{})).client(modern)
	mustHold(t, cl.refusal("tools/list", object{"_meta": object{"io.modelcontextprotocol/logLevel": "loud"}}), "-32602", "not a log level")
}

func TestEmptyCursorOfAModernServerIsFollowed(t *testing.T) {
	t.Parallel()
	first := `{"tools":[` + mock.Tool("one") + `],"nextCursor":""}`
	paged := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m mock.Message
		_ = json.NewDecoder(r.Body).Decode(&m)
		page := first
		if strings.Contains(string(m.Params), `"cursor":""`) {
			page = `{"tools":[` + mock.Tool("two") + `]}`
		}
		w.Header().Set("Content-Type", "application/json")
		mock.New(mock.Options{Modern: true, Results: map[string]string{"tools/list": page}}).Handle(m, func(reply string) { _, _ = w.Write([]byte(reply)) }, nil)
	}))
	c := startConsole(t, withServers(object{
		"paged": object{"url": paged},
		"ended": stdioMock(t, mock.Options{Modern: true, Results: map[string]string{"tools/list": first}}),
	}))
	c.await("paged", "connected")
	c.await("ended", "connected")
	mustHold(t, strings.Join(c.client(modern).toolNames(), " "), "paged__one", "paged__two", "ended__one")
	mustNotHold(t, c.api("GET", "/servers/ended/log", nil), "twice")
}

func TestListenStreamThatItsServerCancelsIsOpenedAgain(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Modern: true, Journal: string(j), Tools: []string{mock.Tool("unlisten")}})}))
	cl := c.client(modern)
	eventually(t, func() error {
		cl.call("m__unlisten", nil)
		return lacks(strings.Replace(j.String(), "subscriptions/listen", "", 1), "subscriptions/listen")
	})
}

func TestMetaToolsAnswerAClientThatHasNotListedAgain(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"toolFilter": object{"exclude": []string{"crash"}}})}))
	cl := c.client(legacy)
	mustNotHold(t, strings.Join(cl.toolNames(), " "), "mcp__list_tools")
	cl.call("m__define", object{"tool": mock.Tool("latest")})
	found := cl.call("mcp__list_tools", nil)
	mustHold(t, found, "echo", "latest")
	mustNotHold(t, found, "crash")
}

func TestHeaderMismatchMakesTheConsoleListAgain(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Modern: true, Journal: string(j)})}))
	j.await(t, "tools/list", 2) // at the start, and once the listen stream is open
	mustHold(t, c.client(modern).call("m__raw", object{"error": `{"code":-32020,"message":"Mcp-Param-Region is missing"}`}), "-32020")
	j.await(t, "tools/list", 3)
}
