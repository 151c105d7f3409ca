package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

func TestAnApprovalGivenOnAnotherReplica(t *testing.T) {
	t.Parallel()
	log := newJournal(t)
	r := startReplicas(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{Journal: string(log)}, object{"approval": "ask"})}))
	r.await("m", "connected")
	cl, large := r.a.client(legacy), strings.Repeat("long ", 100_000)

	done := cl.begin(t.Context(), "m__echo", object{"word": large})
	id := r.b.waiting(1)[0].ID
	mustHold(t, r.b.api("GET", "/approvals", nil), large)
	if status, _ := r.b.apiAs(r.b.invite("sam", "member").token, "POST", "/approvals/"+id, object{"answer": "once"}); status != http.StatusNotFound {
		t.Fatalf("another user's answer got HTTP %d", status)
	}
	r.b.api("POST", "/approvals/"+id, object{"answer": "deny"})
	mustNotHold(t, r.b.api("GET", "/approvals", nil), id)
	mustHold(t, <-done, "denied by admin")

	done = cl.begin(t.Context(), "m__echo", object{"word": "second"})
	r.b.api("POST", "/approvals/"+r.b.waiting(1)[0].ID, object{"answer": "session"})
	mustHold(t, <-done, "second")
	mustHold(t, cl.at(r.b).call("m__echo", object{"word": "third"}), "third")
	if log.count("tools/call") != 2 {
		t.Fatalf("the servers have:\n%s", log)
	}

	done = cl.begin(t.Context(), "m__recall", nil)
	r.b.waiting(1)
	r.a.kill()
	mustHold(t, <-done, "broken")
	r.b.waiting(0)
}

func TestWhatBelongsToACallReachesItsReplica(t *testing.T) {
	t.Parallel()
	log := newJournal(t)
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log)})}))
	r.await("m", "connected")
	question := object{"method": "elicitation/create", "params": `{"message":"Name?","requestedSchema":{"type":"object"}}`}
	answer := `{"action":"accept","content":{"name":"` + strings.Repeat("n", 300_000) + `"}}`

	// Behind the balancer, the answer to a request always goes to the other replica.
	for _, era := range eras {
		cl := r.front.client(era)
		cl.answer = func(string) string { return answer }
		for range 2 {
			mustHold(t, cl.call("m__ask", question), answer)
			cl.toolNames()
		}
	}

	cl := r.a.client(modern)
	state := fromJSON[struct{ RequestState string }](t, cl.result("tools/call", toolCall("m__ask", question))).RequestState
	resumed := merged(toolCall("m__ask", question), object{"requestState": state})
	mustHold(t, r.b.client(modern).refusal("tools/call", resumed), "belongs to another request")
	mustHold(t, cl.at(r.b).result("tools/call", resumed), "input_required")

	cl = r.b.client(legacy)
	done := cl.begin(t.Context(), "m__sleep", object{"ms": 600000})
	log.await(t, `"sleep"`, 1)
	cl.at(r.a).post(toJSON(object{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": object{"requestId": cl.ids.Load()}}), nil)
	log.await(t, "gave up", 1)
	<-done
}

func TestALegacyClientIsOneClientOnEveryReplica(t *testing.T) {
	t.Parallel()
	log := newJournal(t)
	r := startReplicas(t, withServers(object{"m": transports["streamable-http"](t, mock.Options{Journal: string(log), Library: "lib"})}))
	r.await("m", "connected")
	a := r.a.client(legacy)
	b := a.at(r.b)
	updated := object{"method": "notifications/resources/updated", "params": `{"uri":"mock://lib"}`}

	a.result("resources/subscribe", object{"uri": "mock://lib"})
	ended := b.listen()
	eventually(t, func() error {
		a.call("m__broadcast", updated)
		return lacks(b.heard.String(), "resources/updated")
	})
	before := log.count("resources/unsubscribe")
	a.result("resources/unsubscribe", object{"uri": "mock://lib"})
	log.await(t, "resources/unsubscribe", before+1)
	a.result("resources/subscribe", object{"uri": "mock://later"})
	a.call("m__broadcast", merged(updated, object{"params": `{"uri":"mock://later"}`}))
	b.awaitHeard("mock://later")

	a.result("logging/setLevel", object{"level": "error"})
	b.call("m__notify", object{"method": "notifications/message", "params": `{"level":"info","data":"chatter"}`})
	b.call("m__notify", object{"method": "notifications/message", "params": `{"level":"error","data":"trouble"}`})
	b.awaitHeard("trouble")
	mustNotHold(t, b.heard.String(), "chatter")

	response, err := a.open(t.Context(), http.MethodDelete, "", nil)
	must(t, err)
	response.Body.Close()
	<-ended
	if status, _ := b.post(b.encode("tools/list", nil)); status != http.StatusNotFound {
		t.Fatalf("the ended client got HTTP %d", status)
	}
}

func TestALinkFromOneReplicaIsFollowedOnAnother(t *testing.T) {
	t.Parallel()
	read := map[string]string{"resources/read": `{"contents":[{"uri":"other://x","text":"from the second"}]}`}
	r := startReplicas(t, withServers(object{
		"first": stdioMock(t, mock.Options{Library: "first"}), "second": stdioMock(t, mock.Options{Library: "second", Results: read}),
	}))
	r.await("first", "connected")
	r.await("second", "connected")
	cl := r.a.client(modern)
	cl.at(r.b).refusal("resources/read", object{"uri": "other://x"})
	cl.call("second__raw", object{"result": `{"content":[{"type":"resource_link","uri":"other://x","name":"x"}]}`})
	mustHold(t, cl.at(r.b).result("resources/read", object{"uri": "other://x"}), "from the second")
}

// splitSSEClient has its stream at one replica, and posts to the other.
func splitSSEClient(t *testing.T, r replicas) (cl *client, events *bufio.Reader) {
	cl = &client{t: t, url: r.a.url + "/mcp", token: r.a.newToken("old"), heard: &output{}}
	stream, err := cl.open(t.Context(), http.MethodGet, "", nil)
	must(t, err)
	t.Cleanup(func() { _ = stream.Body.Close() })
	events = bufio.NewReader(stream.Body)
	for cl.url = ""; cl.url == ""; {
		line, err := events.ReadString('\n')
		must(t, err)
		if path, isData := strings.CutPrefix(strings.TrimSpace(line), "data: "); isData {
			cl.url = r.b.url + path
		}
	}
	return cl, events
}

func TestAReplicaThatIsBehindServesNothingForAnother(t *testing.T) {
	t.Parallel()
	database := storetest.URL(t)
	r := startReplicasOn(t, database, withServers(object{"m": stdioMock(t, mock.Options{})}))
	// After a rotation behind their backs to a key that only b has, a still hears everything but cannot read it.
	key := strings.Repeat("ab", 32)
	r.b.env = append(r.b.env, "CONSOLE_SECRET_KEY="+key+","+storetest.Key)
	r.b.restart()
	cl, _ := splitSSEClient(t, r)
	outside, err := store.Open(t.Context(), store.Options{DatabaseURL: database, Key: key + "," + storetest.Key})
	must(t, err)
	must(t, errors.Join(outside.RotateKey(t.Context(), key), outside.Close()))
	r.b.api("POST", "/sessions/old/switches", object{"tool": "m__echo", "on": false})
	if status, body := cl.post(cl.encode("tools/list", nil)); status != http.StatusServiceUnavailable {
		t.Fatalf("HTTP %d: %s", status, body)
	}
}

func TestAnApprovalKeepsItsHintsOnAnotherReplica(t *testing.T) {
	t.Parallel()
	tool := `{"name":"mild","inputSchema":{"type":"object"},"annotations":{"destructiveHint":false}}`
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{Tools: []string{tool}}, object{"approval": "ask"})}))
	r.await("m", "connected")
	done := r.a.client(legacy).begin(t.Context(), "m__mild", nil)
	id := r.b.waiting(1)[0].ID
	mustHold(t, strings.Join(strings.Fields(r.b.api("GET", "/approvals", nil)), ""), `"hints":{"destructive":false}`)
	r.b.api("POST", "/approvals/"+id, object{"answer": "deny"})
	<-done
}

func TestTheOldSSETransportAcrossReplicas(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	r.await("m", "connected")
	cl, events := splitSSEClient(t, r)
	if status, body := cl.post(cl.encode("tools/call", toolCall("m__echo", object{"id": json.Number("12345678901234567890")}))); status != http.StatusAccepted {
		t.Fatalf("HTTP %d: %s", status, body)
	}
	reply, err := cl.readEvents(t.Context(), events)
	must(t, err)
	mustHold(t, textOf(reply), "12345678901234567890")
	cl.token = r.a.newToken("another")
	if status, _ := cl.post(cl.encode("tools/list", nil)); status != http.StatusNotFound {
		t.Fatalf("another session's token got HTTP %d on the stream", status)
	}
}
