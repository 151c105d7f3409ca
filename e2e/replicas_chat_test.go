package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/store/storetest"
)

func TestAChatIsWatchedAndSteeredFromAnotherReplica(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	r := startReplicas(t, merged(withServers(object{"m": stdioMock(t, mock.Options{})}), model.section()))
	r.await("m", "connected")
	b := r.b.browseDirectly()
	here := r.a.talk()
	there := talk{r.b, here.id}
	b.open("/chat/" + here.id)
	start := fromJSON[struct {
		Next int64 `json:"next_cursor"`
	}](t, r.b.api("GET", "/chat-events", nil)).Next

	resume := make(chan struct{})
	question := toJSON(object{"method": "elicitation/create", "params": `{"message":"Seats?","requestedSchema":{"type":"object","properties":{"seats":{"type":"integer"}}}}`})
	model.will(callsTools("m__ask", question), pauses("Booked", resume, " for four."), pauses("Once upon", make(chan struct{}), ""))
	here.send("Book a table")
	b.clickText(".call .approval button", "Allow once")
	b.fill(".question input", "4")
	b.clickText(".question button", "Continue")
	b.waitText(".reply", "Booked")
	mustHold(t, model.lastRequest(), `\"seats\":4`)
	if status, text := r.b.apiAs(r.b.adminToken(), "POST", there.route("/messages"), object{"text": "Hurry"}); status != http.StatusConflict {
		t.Fatalf("a second turn got HTTP %d: %s", status, text)
	}
	close(resume)
	b.waitText(".reply", "Booked for four.")
	there.settled()
	for _, c := range []*console{r.a, r.b} {
		eventually(t, func() error {
			return lacks(c.api("GET", fmt.Sprint("/chat-events?after=", start), nil), "Book a table", "Booked for four.")
		})
		mustNotHold(t, c.api("GET", fmt.Sprint("/chat-events?after=", start), nil), "gap")
	}

	here.send("Tell a story")
	b.waitText("#thread", "Once upon")
	b.click("#stop")
	mustHold(t, here.settled(), "You stopped this reply")

	model.will(pauses("In the end", make(chan struct{}), ""))
	here.send("Go on")
	there.await("In the end", `"busy":true`)
	r.a.kill()
	b.waitText("#thread", "The console stopped before this reply was finished")
	b.look("chat-replica-killed")
	model.will(says("Still here."))
	mustHold(t, there.say("Hello?"), "Still here.")
}

func TestATurnOnAFrozenReplicaGivesWayToALaterOne(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	r := startReplicas(t, merged(withServers(object{}), model.section()))
	here, resume := r.a.talk(), make(chan struct{})
	there := talk{r.b, here.id}
	model.will(pauses("Once upon", resume, " a time."), says("Still here."))
	here.send("Tell a story")
	there.await("Once upon")
	thaw := r.a.freeze()
	// This is refused until the replica counts as gone and, if it froze in a write, has lost its lock.
	eventually(t, func() error {
		if status, text := r.b.apiAs(r.b.adminToken(), "POST", there.route("/messages"), object{"text": "Hello?"}); status != http.StatusOK {
			return fmt.Errorf("HTTP %d: %s", status, text)
		}
		return nil
	})
	mustHold(t, there.settled(), "Still here.")
	close(resume)
	thaw()
	eventually(t, func() error {
		_, text := r.a.apiAs(r.a.adminToken(), "GET", here.route(""), nil)
		return lacks(text, `"busy":false`)
	})
	text := there.settled()
	mustHold(t, text, "Hello?", "Still here.")
	mustNotHold(t, text, "a time.")
}

func TestAChatPageRidesOutALostDatabase(t *testing.T) {
	t.Parallel()
	database, model := storetest.NewCluster(t), newModel(t)
	r := startReplicasOn(t, database.URL(t), merged(withServers(object{}), model.section()))
	b, chat := r.b.browseDirectly(), r.a.talk()
	b.offline.Store(true)
	model.will(says("Once upon a time."), says("Still here."))
	chat.say("Tell a story")
	b.open("/chat/" + chat.id)
	b.waitFor("#retry")

	database.Stop(t)
	b.waitText("ui-toast", "The database cannot be reached")
	evaluate[bool](b, `() => (performance.clearResourceTimings(), true)`)
	b.until(`() => performance.getEntriesByType('resource').length >= 2`)
	b.waitFor("#lost")
	if toasts := evaluate[int](b, `() => document.querySelectorAll('ui-toast').length`); toasts > 1 {
		t.Errorf("one outage has %d toasts: %s", toasts, b.text("#toasts"))
	}
	b.look("chat-database-lost")
	database.Start(t)
	b.waitGone("#lost")
	mustNotHold(t, b.text("#toasts"), "cannot be reached")

	database.Stop(t)
	b.say("Hello?")
	b.waitText("ui-toast", "database")
	b.open("/chat/" + chat.id)
	b.waitText(".empty", "The database cannot be reached")
	b.look("chat-database-lost-reloaded")
	database.Start(t)
	eventually(t, func() error { return lacks(browseTo(t, r.b.url+"/readyz"), "HTTP 200") })
	b.clickText("a", "Try again")
	b.waitText("#thread", "Once upon a time.")
	mustHold(t, b.value("#prompt"), "Hello?")
	b.click("#send")
	b.waitText("#thread", "Still here.")
}
