//go:build linux

package e2e

import (
	"fmt"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func TestHeavyLimitOfTheWaitForALockedTable(t *testing.T) {
	soakTime(t)
	db, log := newDatabase(t, -1), newJournal(t)
	c := db.startConsole(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log)})}))
	c.await("m", "connected")
	cl := c.client(modern)
	const below, above = time.Second, 3500 * time.Millisecond
	held := func(table string, wait time.Duration, begin func() <-chan string) string {
		lock := db.lock(table, "ACCESS EXCLUSIVE")
		answer := begin()
		lock.releaseAt(lock.awaitWaiter().Add(wait))
		return <-answer
	}

	read := func() <-chan string { return c.ask("GET", "/events", nil) }
	mustHold(t, held("events", below, read), "HTTP 200")
	mustHold(t, held("events", above, read), "HTTP 503", "lock timeout")

	write := func(name string) func() <-chan string {
		return func() <-chan string { return c.ask("POST", "/nodes", object{"name": name}) }
	}
	mustHold(t, held("nodes", below, write("patient")), "HTTP 200")
	mustHold(t, held("nodes", above, write("refused")), "HTTP 503", "lock timeout")
	nodes := c.api("GET", "/nodes", nil)
	mustHold(t, nodes, "patient")
	mustNotHold(t, nodes, "refused")

	// A call that ran has its result either way. Only past the limit does that come before its row.
	for i, wait := range []time.Duration{below, above} {
		call := func() <-chan string { return cl.begin(t.Context(), "m__echo", object{"word": "ran"}) }
		mustHold(t, held("calls", wait, call), `"ran"`)
		if rows := db.number(`SELECT count(*) FROM calls`); rows != 1 {
			t.Fatalf("%d calls have %d rows", i+1, rows)
		}
	}
	mustHold(t, cl.call("m__echo", object{"word": "again"}), "again")
	if rows, ran := db.number(`SELECT count(*) FROM calls`), log.count("tools/call"); rows != 3 || ran != 3 {
		t.Fatalf("%d calls ran, and the log has %d", ran, rows)
	}
}

// changeLock finds the server process that holds the lock of a change, or 0.
const changeLock = `SELECT coalesce(min(pid), 0) FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE datname = current_database() AND locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted AND objid = 0`

func TestHeavyLimitOfAHungReplicasLock(t *testing.T) {
	soakTime(t)
	// hang freezes replica a in a change that has read a session and is yet to write it. Then b is asked to change that too.
	hang := func(t *testing.T) (db *database, r replicas, first, second <-chan string, thaw func()) {
		db = newDatabase(t, -1)
		r = startReplicasOn(t, db.roleURL, nil)
		r.a.newToken("laptop")
		lock := db.lock("revisions", "ACCESS EXCLUSIVE")
		first = r.a.ask("PATCH", "/sessions/laptop", object{"disclosure": "progressive"})
		since := lock.awaitWaiter()
		thaw = r.a.freeze()
		lock.releaseAt(since)
		return db, r, first, r.b.ask("PATCH", "/sessions/laptop", object{"posture": "read-only"}), thaw
	}
	mustHaveBoth := func(t *testing.T, r replicas) {
		for _, c := range []*console{r.a, r.b} {
			mustHold(t, c.api("GET", "/sessions/laptop", nil), `"disclosure":"progressive"`, `"posture":"read-only"`)
		}
	}

	t.Run("below", func(t *testing.T) {
		db, r, first, second, thaw := hang(t)
		holder := db.number(changeLock)
		db.exec(fmt.Sprintf(`SELECT pg_sleep_until(state_change + '12 s') FROM pg_stat_activity WHERE pid = %d`, holder))
		if now := db.number(changeLock); holder == 0 || now != holder || len(second) > 0 {
			t.Fatalf("the lock has gone from %d to %d, and %d changes got past it", holder, now, len(second))
		}
		thaw()
		mustHold(t, <-first, "HTTP 200")
		mustHold(t, <-second, "HTTP 200")
		mustHaveBoth(t, r)
	})
	t.Run("above", func(t *testing.T) {
		db, r, first, second, thaw := hang(t)
		holder := db.number(changeLock)
		db.exec(fmt.Sprintf(`SELECT pg_sleep_until(state_change + '18 s') FROM pg_stat_activity WHERE pid = %d`, holder))
		if holder == 0 || db.number(changeLock) == holder {
			t.Fatalf("the lock is still with %d", holder)
		}
		mustHold(t, <-second, "HTTP 200")
		thaw()
		answer := <-first
		if db.number(`SELECT count(*) FROM sessions WHERE name = 'laptop' AND posture = 'read-only'`) != 1 {
			t.Fatalf("the change that lost its lock has undone the other: %s", answer)
		}
		mustHold(t, answer, "HTTP 503")
		eventually(t, func() error {
			return lacks(<-r.a.ask("PATCH", "/sessions/laptop", object{"disclosure": "progressive"}), "HTTP 200")
		})
		mustHaveBoth(t, r)
	})
}
