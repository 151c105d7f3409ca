package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestAnOlderClientGetsNewerContentUnchanged(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	for _, revision := range []string{"2024-11-05", "2025-03-26"} {
		cl := c.client(revision)
		for _, result := range []string{
			`{"content":[{"type":"resource_link","uri":"mock://a","name":"a"},{"type":"audio","data":"AAAA","mimeType":"audio/wav"}]}`,
			`{"content":[],"structuredContent":{}}`,
		} {
			if got := cl.result("tools/call", toolCall("m__raw", object{"result": result})); got != result {
				t.Errorf("%s:\n got %s\nwant %s", revision, got, result)
			}
		}
	}
}

func TestABatchFailsAsItsMessagesDo(t *testing.T) {
	t.Parallel()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	cl := startConsole(t, withServers(object{})).client("2025-03-26")
	expect := func(batch string, want int) {
		t.Helper()
		if status, text := cl.post(batch, nil); status != want {
			t.Errorf("%s: HTTP %d %s", batch, status, text)
		}
	}
	expect(`[`+ping+`,7]`, http.StatusOK)
	expect(`[7]`, http.StatusBadRequest)
	response, err := cl.open(t.Context(), http.MethodDelete, "", nil)
	must(t, err)
	must(t, response.Body.Close())
	expect(`[`+ping+`]`, http.StatusNotFound)
}

func TestConnectAnswersAndCancelsEachRequestOfABatch(t *testing.T) {
	t.Parallel()
	j, out := newJournal(t), &output{}
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	c.await("m", "connected")
	bridge := c.command(t.Context(), "connect", "--token", c.newToken("bridge"))
	in, err := bridge.StdinPipe()
	must(t, err)
	bridge.Stdout = out
	must(t, bridge.Start())
	const sleep = `{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":"m__sleep","arguments":{"ms":600000}}}`
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}}`)
	fmt.Fprintf(in, "["+sleep+","+sleep+`,{"jsonrpc":"2.0","id":"quick","method":"tools/call","params":{"name":"m__echo"}}]`+"\n", "cancelled", "broken")
	j.await(t, `"sleep"`, 2)
	fmt.Fprintln(in, `[{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"cancelled"}}]`)
	j.await(t, "gave up", 1)
	c.kill()
	must(t, in.Close())
	must(t, bridge.Wait())
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	replies := fromJSON[[]mock.Message](t, lines[len(lines)-1])
	if len(replies) != 2 || string(replies[0].ID) != `"broken"` || string(replies[1].ID) != `"quick"` {
		t.Fatal(out)
	}
	mustHold(t, string(replies[0].Error), "outcome unknown")
}

func TestOneCursorMayStandForManyPages(t *testing.T) {
	t.Parallel()
	server := mock.NewHTTP(mock.Options{})
	var turn atomic.Int64
	scrolling := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var m mock.Message
		if _ = json.Unmarshal(body, &m); m.Method != "tools/list" {
			r.Body = io.NopCloser(bytes.NewReader(body))
			server.ServeHTTP(w, r)
			return
		} else if !strings.Contains(string(m.Params), "scroll") {
			turn.Store(0)
		}
		// The last page comes again and again.
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s],"nextCursor":"scroll"}}`, m.ID, mock.Tool(fmt.Sprint("t", min(turn.Add(1), 4))))
	}))
	c := startConsole(t, withServers(object{"m": object{"url": scrolling + "/mcp"}}))
	c.await("m", "connected")
	if got := strings.Join(c.client(legacy).toolNames(), " "); got != "m__t1 m__t2 m__t3 m__t4" {
		t.Fatal(got)
	}
}

func TestQuestionOnACallsStreamReachesItsCallerAmongOthers(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": transports["streamable-http"](t, mock.Options{Journal: string(j)}, object{"sharing": "shared"})}))
	other := c.client(legacy)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	other.begin(ctx, "m__sleep", object{"ms": 600000})
	j.await(t, `"sleep"`, 1)
	for _, era := range eras {
		asker := c.client(era)
		asker.answer = func(string) string { return `{"action":"accept"}` }
		for _, method := range []string{"elicitation/create", "sampling/createMessage"} {
			mustHold(t, asker.call("m__ask", object{"method": method, "params": `{"message":"private"}`}), "accept")
		}
	}
	mustNotHold(t, other.heard.String(), "private")
}

func TestQuestionThatItsServerCancelsGetsNoAnswer(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	cl := c.client(legacy)
	const question = `{"jsonrpc":"2.0","id":%q,"method":"elicitation/create","params":{"message":"m"}}` + "\n"
	const reply = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}` + "\n"
	cl.call("m__raw", object{"text": fmt.Sprintf(question, "a") + mock.Notification("notifications/cancelled", `{"requestId":"a"}`) + "\n" + reply})
	mustHold(t, cl.heard.String(), "notifications/cancelled")
	// One that the server only left behind is still answered.
	cl.call("m__raw", object{"text": fmt.Sprintf(question, "b") + reply})
	j.await(t, "did not answer", 1)
	if cl.call("m__echo", nil); j.count("did not answer") != 1 {
		t.Fatal(j)
	}
}

func TestANullProgressTokenAsksForNoProgress(t *testing.T) {
	t.Parallel()
	cl := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})})).client(legacy)
	mustHold(t, textOf(cl.request("tools/call", object{"name": "m__echo", "_meta": object{"progressToken": nil}})), `"progressToken":null`)
}
