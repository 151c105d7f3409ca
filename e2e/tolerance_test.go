package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

// intercept serves a mock over HTTP, except for the requests that answer takes.
func intercept(t testing.TB, server http.Handler, answer func(w http.ResponseWriter, m mock.Message) bool) object {
	return object{"url": serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); len(body) == 0 || !answer(w, fromJSON[mock.Message](t, string(body))) {
			server.ServeHTTP(w, r)
		}
	})) + "/mcp"}
}

func refuseWith(w http.ResponseWriter, status int, m mock.Message, text string) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":%q}}`, m.ID, text)
	return true
}

func TestUntidyStdoutStillAnswers(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	cl := c.client(legacy)
	const reply = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"real"}]}}`
	for _, printed := range []string{
		`{"level":"info","id":$ID,"result":"ok"}` + "\n" + `{"id":$ID,"error":"cache miss"}` + "\n" + `{"level":30,"method":"GET"}` + "\n" + reply,
		`config {"a":1} loaded ` + reply + " done",
		`{"jsonrpc":"2.0","method":"notifications/other"}` + reply,
		"{\n  \"jsonrpc\": \"2.0\",\n  \"id\": $ID,\n  \"result\": {\n    \"content\": [{\"type\": \"text\", \"text\": \"real\"}]\n  }\n}",
		"{\nnot a message\n" + strings.Replace(reply, `"jsonrpc":"2.0","id":$ID`, `"id":"$ID"`, 1),
	} {
		if got := cl.call("m__raw", object{"text": printed + "\n"}); got != "real" {
			t.Errorf("%s\ngave %s", printed, got)
		}
	}
	mustNotHold(t, cl.heard.String(), "GET")
	mustHold(t, cl.refusal("tools/call", toolCall("m__raw", object{"error": `"only words"`})), `"message":"only words"`)
}

func TestServersThatTheConsolesOwnRequestsUpset(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]mock.Options{
		"freezes on discover":     {Discover: "freeze"},
		"exits on ping":           {ExitOn: []string{"ping"}},
		"exits on a cancellation": {Ignore: []string{"ping"}, ExitOn: []string{"notifications/cancelled"}},
		"greets oddly":            {Results: map[string]string{"initialize": `{"protocolVersion":"2024-10-07","capabilities":{"tools":[],"logging":null},"serverInfo":{"version":1}}`}},
		"never lists resources":   {Library: "l", Ignore: []string{"resources/list"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			options.Journal = string(j)
			c := startConsole(t, withServers(object{"m": stdioMock(t, options, object{"connectionTimeoutMs": 9000})}))
			j.await(t, "tools/list", 1+strings.Count(name, "exits"))
			c.await("m", "connected")
			if mustHold(t, c.client(legacy).call("m__sleep", object{"ms": 500}), "slept"); j.count("start ") > 2 {
				t.Fatalf("%d starts", j.count("start "))
			}
		})
	}
}

func TestErrorStatusOfACallThatRanIsNoLostSession(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 404} {
		var runs atomic.Int32
		c := startConsole(t, withServers(object{"m": intercept(t, mock.NewHTTP(mock.Options{}), func(w http.ResponseWriter, m mock.Message) bool {
			if m.Method == "tools/call" {
				runs.Add(1)
			}
			return slices.Contains([]string{"tools/call", "ping", "notifications/initialized"}, m.Method) && refuseWith(w, status, m, "customer not found")
		})}))
		c.await("m", "connected")
		if mustHold(t, c.client(legacy).call("m__echo", nil), "customer not found"); runs.Load() != 1 {
			t.Fatalf("after HTTP %d the call ran %d times", status, runs.Load())
		}
	}
}

func TestSessionLostInOtherWordsIsOpenedAgain(t *testing.T) {
	t.Parallel()
	for _, status := range []int{200, 410, 500} {
		var lost atomic.Bool
		j := newJournal(t)
		c := startConsole(t, withServers(object{"m": intercept(t, mock.NewHTTP(mock.Options{Journal: string(j)}), func(w http.ResponseWriter, m mock.Message) bool {
			if m.Method == "initialize" {
				lost.Store(false)
			}
			return lost.Load() && refuseWith(w, status, m, "Session not found")
		})}))
		cl := c.client(legacy)
		j.await(t, "ping", 1)
		lost.Store(true)
		eventually(t, func() error { return lacks(cl.call("m__process", nil), "pid=") })
	}
}

func TestStateSaysWhenOnlyCallsFail(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	c := startConsole(t, withServers(object{"m": intercept(t, mock.NewHTTP(mock.Options{}), func(w http.ResponseWriter, m mock.Message) bool {
		failing := m.Method == "tools/call" && status.Load() != 0
		if failing {
			w.WriteHeader(int(status.Load()))
		}
		return failing
	})}))
	cl := c.client(legacy)
	for code, state := range map[int32]string{403: "auth-failed", 500: "not-responding"} {
		c.await("m", "connected")
		status.Store(code)
		for range 3 {
			cl.call("m__echo", nil)
		}
		mustHold(t, c.await("m", state).Reason, fmt.Sprint("HTTP ", code))
		status.Store(0)
		mustHold(t, cl.call("m__process", nil), "pid=")
	}
}

func TestCallInFlightWhenItsConnectionIsGivenUp(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := &http.Server{Handler: mock.NewHTTP(mock.Options{Journal: string(j)})}
	server.SetKeepAlivesEnabled(false)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	entry := object{"url": "http://" + listener.Addr().String() + "/mcp"}
	c := startConsole(t, withServers(object{"m": entry}))
	cl := c.client(legacy)

	edited := cl.begin(t.Context(), "m__sleep", object{"ms": 60000})
	j.await(t, `"sleep"`, 1)
	c.writeDocument(withServers(object{"m": merged(entry, object{"headers": object{"X-Edit": "1"}})}))
	mustHold(t, <-edited, "outcome unknown")

	// The server is being replaced: it takes nothing new, and finishes what it has.
	draining := cl.begin(t.Context(), "m__sleep", object{"ms": 2000})
	j.await(t, `"sleep"`, 2)
	must(t, listener.Close())
	mustHold(t, cl.call("m__echo", nil), "did not run")
	mustHold(t, <-draining, "slept")
}

func TestQuestionOutlastsAnotherCallOfItsSession(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		j := newJournal(t)
		c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
		cl := c.client(era)
		cl.answer = func(string) string {
			j.await(t, "woke", 1)
			return `{"action":"accept"}`
		}
		asking := cl.begin(t.Context(), "m__ask", object{"ms": 500, "method": "elicitation/create", "params": `{"message":"m"}`})
		j.await(t, `"ask"`, 1)
		mustHold(t, cl.call("m__sleep", object{"ms": 1000}), "slept")
		mustHold(t, <-asking, "accept")
	}
}

func TestOwnConnectionsToolsAreItsCallersAlone(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"sharing": "session"})}))
	c.await("m", "connected")
	cl, other := c.client(legacy), c.client(legacy)
	cl.listen()
	cl.call("m__define", object{"tool": mock.Tool("mine")})
	// It was announced before that call returned, so there is no need to wait.
	mustHold(t, cl.call("m__mine", nil)+"!", "mine!")
	cl.awaitHeard("tools/list_changed")
	if mustHold(t, other.call("m__mine", nil), "Unknown tool"); !slices.Contains(cl.toolNames(), "m__mine") {
		t.Fatal("the tool is not listed")
	}
}

func TestSharedServersLateLogReachesNoOtherSession(t *testing.T) {
	t.Parallel()
	for _, sharing := range []string{"shared", "user"} {
		c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"sharing": sharing})}))
		first, second := c.client(legacy), c.client(legacy)
		first.call("m__echo", nil)
		second.call("m__notify", object{"method": "notifications/message", "params": `{"level":"error","data":"about the first"}`})
		mustNotHold(t, second.heard.String(), "about the first")
		mustHold(t, c.api("GET", "/servers/m/log", nil), "about the first")
	}
}
