package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/store/storetest"
)

func TestKillingAReplicaFailsOnlyTheCallsInIt(t *testing.T) {
	t.Parallel()
	const callers = 8
	log := newJournal(t)
	r := startReplicas(t, withServers(object{"m": transports["streamable-http"](t, mock.Options{Journal: string(log)})}))
	r.await("m", "connected")
	cl := r.front.client(legacy)
	var answered, failed atomic.Int64
	var stop atomic.Bool
	var load sync.WaitGroup
	defer load.Wait()
	defer stop.Store(true)
	for caller := range callers {
		load.Go(func() {
			for i := 0; !stop.Load(); i++ {
				word := fmt.Sprintf("call-%d-%d!", caller, i)
				if text := <-cl.begin(t.Context(), "m__echo", object{"word": word}); strings.Contains(text, word) {
					answered.Add(1)
				} else if failed.Add(1); !strings.HasPrefix(text, "broken") {
					t.Errorf("a live replica answered: %s", text)
				}
			}
		})
	}
	more := func(count int64) {
		goal := answered.Load() + count
		eventually(t, func() error { return lacks(fmt.Sprint(answered.Load() >= goal), "true") })
	}
	more(200)
	r.a.kill()
	more(200)
	r.b.newToken("a change while the other is still thought alive")
	r.a.start()
	more(200)
	stop.Store(true)
	load.Wait()

	// A connection that the dying process had yet to accept counts as in it, so a caller can lose two.
	logged := fromJSON[struct{ Total int64 }](t, r.b.api("GET", "/calls", nil)).Total
	ran := int64(log.count("tools/call"))
	if failed.Load() > 2*callers || logged < answered.Load() || ran > answered.Load()+failed.Load() {
		t.Fatalf("%d answered, %d failed, %d logged, %d ran", answered.Load(), failed.Load(), logged, ran)
	}
	t.Logf("%d answered, %d failed", answered.Load(), failed.Load())
}

func TestAFrozenReplicaDecidesNothingOnOldPolicy(t *testing.T) {
	t.Parallel()
	log := newJournal(t)
	r := startReplicas(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log)})}))
	r.await("m", "connected")
	cl := r.b.connect(r.a.newToken("laptop"), modern)
	thaw := r.b.freeze()
	r.a.api("POST", "/sessions/laptop/switches", object{"tool": "m__echo", "on": false})
	var calls []<-chan string
	for range 8 {
		calls = append(calls, cl.begin(t.Context(), "m__echo", nil))
	}
	thaw()
	for _, call := range calls {
		mustHold(t, <-call, "error: ")
	}
	eventually(t, func() error { return lacks(cl.call("m__echo", nil), "not available") })
	mustNotHold(t, log.String(), "tools/call")
}

func TestCallsFailWhileTheDatabaseIsAwayAndThenRecover(t *testing.T) {
	t.Parallel()
	database, log := storetest.NewCluster(t), newJournal(t)
	r := startReplicasOn(t, database.URL(t), withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log)})}))
	r.await("m", "connected")
	cl := r.a.connect(r.a.newToken("laptop"), modern)
	for _, outage := range []struct{ begin, end func(testing.TB) }{{database.Stop, database.Start}, {database.Freeze, database.Thaw}} {
		outage.begin(t)
		eventually(t, func() error { return lacks(browseTo(t, r.a.url+"/readyz"), "HTTP 503") })
		eventually(t, func() error { return lacks(cl.call("m__echo", nil), "out of touch with its database") })
		ran := log.count("tools/call")
		mustHold(t, cl.call("m__echo", nil), "out of touch with its database")
		mustHold(t, r.a.refused("session", "create", "during"), "database")
		if status, text := r.a.apiAs(r.a.adminToken(), "GET", "/calls", nil); status != 503 {
			t.Fatalf("the API answers HTTP %d: %s", status, text)
		}
		mustHold(t, browseTo(t, r.a.url+"/healthz"), "HTTP 200")
		if log.count("tools/call") != ran {
			t.Fatal("a call ran without the database")
		}
		outage.end(t)
		eventually(t, func() error { return lacks(cl.call("m__echo", object{"word": "back"}), "back") })
		eventually(t, func() error { return lacks(browseTo(t, r.b.url+"/readyz"), "HTTP 200") })
	}

	// What changed while a replica could not listen is read after the gap.
	thaw := r.a.freeze()
	database.Stop(t)
	database.Start(t)
	eventually(t, func() error {
		_, text := r.b.apiAs(r.b.adminToken(), "POST", "/sessions/laptop/switches", object{"tool": "m__echo", "on": false})
		return lacks(text, "m/echo")
	})
	ran := log.count("tools/call")
	thaw()
	eventually(t, func() error { return lacks(cl.call("m__echo", nil), "not available") })
	if log.count("tools/call") != ran {
		t.Fatal("a call ran on the policy from before the gap")
	}
}
