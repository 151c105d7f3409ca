//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/cluster"
	"mcpconsole/store/storetest"
)

// crowd puts every kind of load on a replica that has a role of its own, beside a second replica that has not.
type crowd struct {
	db  *database
	c   *console
	cl  *client
	log journal
	// calls and sessions count what was acknowledged, and refusals holds all else.
	calls, sessions, names atomic.Int64
	refusals               output
}

func newCrowd(t *testing.T, connections int) *crowd {
	w := &crowd{db: newDatabase(t, connections), log: newJournal(t)}
	w.db.moveAway(10 * time.Millisecond)
	w.c = w.db.startConsole(withServers(object{"m": transports["streamable-http"](t, mock.Options{Journal: string(w.log)})}))
	startConsole(t, nil, "CONSOLE_DATABASE_URL="+w.db.url, "CONSOLE_SECRET_KEY="+storetest.Key)
	w.c.await("m", "connected")
	w.cl = w.c.client(modern)
	return w
}

func (w *crowd) note(answer, wanted string, count *atomic.Int64) {
	if !strings.Contains(answer, wanted) {
		fmt.Fprintln(&w.refusals, strings.TrimSpace(answer))
	} else if count != nil {
		count.Add(1)
	}
}

// call uses the call log's connection.
func (w *crowd) call() {
	w.note(<-w.cl.begin(w.db.t.Context(), "m__echo", object{"word": "ran"}), `"ran"`, &w.calls)
}

// change takes the replicas' lock, and writes.
func (w *crowd) change() {
	w.note(<-w.c.ask("POST", "/sessions", object{"name": fmt.Sprint("crowd-", w.names.Add(1))}), "HTTP 200", &w.sessions)
}

func (w *crowd) read() { w.note(<-w.c.ask("GET", "/events", nil), "HTTP 200", nil) }

// askOthers has the replica look for an approval at the other one.
func (w *crowd) askOthers() {
	w.note(<-w.c.ask("POST", "/approvals/absent", object{"answer": "deny"}), "HTTP 404", nil)
}

// surge has reads pile up behind a lock, for long enough that the replica checks on the database, amid all other work.
func (w *crowd) surge() {
	var load sync.WaitGroup
	defer load.Wait()
	for range 24 {
		load.Go(w.askOthers)
		load.Go(w.call)
	}
	load.Go(w.change)
	load.Wait()
	lock := w.db.lock("events", "ACCESS EXCLUSIVE")
	for range 24 {
		load.Go(w.read)
		load.Go(w.call)
	}
	load.Go(w.change)
	lock.releaseAt(time.Now().Add(time.Second))
}

// mustHaveLostNothing also shows that the replica works again once the load is over.
func (w *crowd) mustHaveLostNothing() {
	t := w.db.t
	eventually(t, func() error { return lacks(w.cl.call("m__echo", object{"word": "after"}), "after") })
	eventually(t, func() error { return lacks(<-w.c.ask("POST", "/sessions", object{"name": "after"}), "HTTP 200") })
	rows, ran := w.db.number(`SELECT count(*) FROM calls WHERE outcome = 'ok'`), w.log.count("tools/call")
	sessions := w.db.number(`SELECT count(*) FROM sessions WHERE name LIKE 'crowd-%'`)
	if answered := int(w.calls.Load()) + 1; rows != answered || ran != answered || sessions != int(w.sessions.Load()) {
		t.Fatalf("%d calls were answered, %d ran and %d are logged; %d sessions were made and %d are there", answered, ran, rows, w.sessions.Load(), sessions)
	}
}

// watchConnections keeps the most that the role has had at one time.
func (d *database) watchConnections() (most *atomic.Int64) {
	most, conn := new(atomic.Int64), d.connect()
	var watching sync.WaitGroup
	d.t.Cleanup(watching.Wait)
	watching.Go(func() {
		for now := int64(0); d.t.Context().Err() == nil; most.Store(max(most.Load(), now)) {
			if err := conn.QueryRow(d.t.Context(), `SELECT count(*) FROM pg_stat_activity WHERE usename = $1`, d.role).Scan(&now); err != nil && d.t.Context().Err() == nil {
				d.t.Error(err)
				return
			}
		}
	})
	return most
}

func TestHeavyLimitOfAReplicasConnections(t *testing.T) {
	soakTime(t)
	for name, limit := range map[string]int{"no limit": -1, "a limit of 14": 14} {
		t.Run(name, func(t *testing.T) {
			w := newCrowd(t, limit)
			most := w.db.watchConnections()
			for round := 0; round < 10 || round < 40 && most.Load() < 14; round++ {
				w.surge()
			}
			if most.Load() != 14 || w.refusals.String() != "" {
				t.Fatalf("the replica had up to %d connections, and refused: %.2000s", most.Load(), &w.refusals)
			}
			w.mustHaveLostNothing()
		})
	}
	for _, limit := range []int{10, 7} {
		t.Run(fmt.Sprint("a limit of ", limit), func(t *testing.T) {
			w := newCrowd(t, limit)
			for range 3 {
				w.surge()
			}
			mustHold(t, w.refusals.String(), "too many connections")
			for refusal := range strings.Lines(w.refusals.String()) {
				if !strings.Contains(refusal, cluster.ErrStale.Error()) { // which follows if it is the beats that are refused
					mustHold(t, refusal, "HTTP 503", "too many connections", "up to 14")
				}
			}
			w.mustHaveLostNothing()
		})
	}
	for _, limit := range []int{0, 1, 2, 3, 4} {
		t.Run(fmt.Sprint("a limit of ", limit), func(t *testing.T) {
			c := newConsole(t, nil, "CONSOLE_DATABASE_URL="+newDatabase(t, limit).roleURL, "CONSOLE_SECRET_KEY="+storetest.Key)
			mustHold(t, c.refused("serve", "--no-browser", "--listen", "127.0.0.1:0"), "too many connections", "up to 14")
		})
	}
}
