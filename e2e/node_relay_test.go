package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestNodeRelaysUnchanged(t *testing.T) {
	t.Parallel()
	for _, server := range []struct {
		transport string
		modern    bool
	}{{"stdio", false}, {"streamable-http", true}} {
		for _, era := range eras {
			t.Run(fmt.Sprintf("%s client, %s server", era, server.transport), func(t *testing.T) {
				t.Parallel()
				c, j := startConsole(t, nil), newJournal(t)
				entry := transports[server.transport](t, mock.Options{Journal: string(j), Modern: server.modern, Library: "hosted"})
				runMachine(t, newNodeProxy(t, c).url, c.nodeToken("laptop"), withServers(object{"m": entry}))
				c.await(onLaptop, "connected")
				relaysUnchanged(t, c.client(era), j)
			})
		}
	}
}

func relaysUnchanged(t *testing.T, cl *client, j journal) {
	const members = `"n":` + "\t" + `9007199254740993, "n":1e400,"s":"\ud83d\u00e9","content":[ ]}`
	mustHold(t, cl.result("tools/call", toolCall("laptop_m__raw", object{"result": "{" + members})), members)
	const failure = `{"code":-31000,"message":"no", "data":{"n":1.10}}`
	mustHold(t, cl.refusal("tools/call", toolCall("laptop_m__raw", object{"error": failure})), failure)
	if got := cl.call("laptop_m__big", object{"bytes": 5 << 20}); got != strings.Repeat("x", 5<<20) {
		t.Fatalf("got %d bytes", len(got))
	}
	large := strings.Repeat("y", 1<<20)
	mustHold(t, cl.call("laptop_m__echo", object{"text": large}), large)

	const answer = `{"action":"accept","content":{"n":9007199254740993}}`
	cl.answer = func(string) string { return answer }
	if got := cl.call("laptop_m__ask", object{"method": "elicitation/create", "params": `{"message":"which one?"}`}); got != answer {
		t.Fatalf("the server got %s", got)
	}
	slow := merged(toolCall("laptop_m__sleep", object{"ms": 500, "progressMs": 20}), object{"_meta": object{"progressToken": "mine"}})
	mustHold(t, textOf(cl.request("tools/call", slow)), "slept")
	mustHold(t, cl.heard.String(), "which one?", `{"progressToken":"mine","progress":1}`)

	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	cl.begin(ctx, "laptop_m__sleep", object{"ms": 60000})
	j.await(t, `"sleep"`, 2)
	if cl.version == modern {
		hangUp()
	} else {
		cl.post(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, cl.ids.Load()), nil)
	}
	j.await(t, "gave up", 1)

	uri := fromJSON[struct{ Resources []struct{ URI string } }](t, cl.result("resources/list", nil)).Resources[0].URI
	mustHold(t, cl.result("resources/read", object{"uri": uri}), "hosted")
	prompt := fromJSON[struct{ Prompts []struct{ Name string } }](t, cl.result("prompts/list", nil)).Prompts[0].Name
	mustHold(t, prompt+cl.result("prompts/get", object{"name": prompt}), "laptop_m__", "hosted")
	cl.listen(uri)
	eventually(t, func() error {
		cl.call("laptop_m__broadcast", object{"method": "notifications/resources/updated", "params": toJSON(object{"uri": uri})})
		return lacks(cl.heard.String(), "resources/updated")
	})

	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			mark := fmt.Sprintf("mark-%d-", i)
			if err := lacks(<-cl.begin(t.Context(), "laptop_m__echo", object{"text": mark}), mark); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestCallInFlightWhenANodeDropsIsNotRepeated(t *testing.T) {
	t.Parallel()
	c, j := startConsole(t, nil), newJournal(t)
	proxy := newNodeProxy(t, c)
	m := runMachine(t, proxy.url, c.nodeToken("laptop"), withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	c.await(onLaptop, "connected")
	cl := c.client(legacy)
	cl.call("laptop_m__remember", object{"text": "kept"})
	answer := cl.begin(t.Context(), "laptop_m__sleep", object{"ms": 60000})
	j.await(t, `"sleep"`, 1)
	proxy.cut()
	mustHold(t, <-answer, "outcome unknown", "node laptop was lost", "not sent again")
	j.await(t, "gave up", 1)
	// The server keeps running while the node reconnects.
	eventually(t, func() error {
		return lacks(textOf(cl.request("tools/call", toolCall("laptop_m__recall", nil))), "kept")
	})
	if calls := j.count(`"sleep"`); calls != 1 {
		t.Fatalf("the call arrived %d times", calls)
	}

	answer = cl.begin(t.Context(), "laptop_m__sleep", object{"ms": 700})
	j.await(t, `"sleep"`, 2)
	m.stop()
	mustHold(t, <-answer, "slept")
}

func TestSharingHoldsOnANode(t *testing.T) {
	t.Parallel()
	c, j := startConsole(t, sharedWithTeam(object{})), newJournal(t)
	c.startNode("laptop", object{
		"m": stdioMock(t, mock.Options{}), "all": stdioMock(t, mock.Options{}, object{"sharing": "shared"}),
		"each": stdioMock(t, mock.Options{Journal: string(j)}, object{"sharing": "session"}),
	})
	for _, name := range []string{"m", "all", "each"} {
		c.await("node:laptop/"+name, "connected")
	}
	ada := c.invite("ada", "member")
	admin, hers, hersToo := c.client(legacy), c.connect(ada.session("one"), legacy), c.connect(ada.session("two"), modern)
	for server, want := range map[string][2]string{"m": {"", "private"}, "all": {"private", "private"}, "each": {"", ""}} {
		hers.call("laptop_"+server+"__remember", object{"text": "private"})
		if got := [2]string{admin.call("laptop_"+server+"__recall", nil), hersToo.call("laptop_"+server+"__recall", nil)}; got != want {
			t.Errorf("%s: the admin and her other session recall %q, want %q", server, got, want)
		}
	}
	mustHold(t, admin.call("laptop_m__process", nil), fmt.Sprintf("pid=%d\n", c.server(onLaptop).PID))

	hers.call("laptop_m__define", object{"tool": mock.Tool("hers")})
	mustHold(t, hers.call("laptop_m__hers", nil), "hers")
	mustNotHold(t, toJSON(admin.toolNames()), "laptop_m__hers")

	j.awaitRunning(t, 4)
	ada.run("session", "revoke", "one")
	j.awaitRunning(t, 3)
}
