package e2e

import (
	"database/sql"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"mcpconsole/e2e/mock"
)

// inDatabase runs SQL on the console's own database.
func (c *console) inDatabase(query string, args ...any) {
	c.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(c.home, "console.db")+"?_pragma=busy_timeout(10000)")
	must(c.t, err)
	defer db.Close()
	_, err = db.Exec(query, args...)
	must(c.t, err)
}

// backfill logs calls, evenly spread over a time up to now, in a console that is stopped.
func (c *console) backfill(calls int, over time.Duration) {
	c.inDatabase(`UPDATE call_totals_mark SET id = 0; DELETE FROM call_totals; DELETE FROM call_names`)
	c.inDatabase(`
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO calls SELECT $2 - i * $3, 900 + (i * 7919) % 40000 + (i / 97 % 5) * 9000, 's_' || (i % 3), 'laptop ' || (i % 3), 'u_gone', server, 'tools/call', server || '__read_' || (i % 7),
			CASE WHEN i % 41 = 0 THEN 'error' WHEN i % 67 = 0 THEN 'denied' ELSE 'ok' END, '', '', ''
		FROM (SELECT i, CASE WHEN i * i % 1009 < 150 THEN 'tracker' WHEN (i / 50) * i % 13 < 4 THEN 'search' ELSE 'files' END AS server FROM n)`,
		calls, time.Now().UnixMicro(), over.Microseconds()/int64(calls))
}

func (c *console) countCalls(flags ...string) int {
	c.t.Helper()
	return fromJSON[struct{ Total int }](c.t, c.run(append([]string{"calls", "--json"}, flags...)...)).Total
}

func TestNothingIsDispatchedWhileTheLogCannotBeWritten(t *testing.T) {
	t.Parallel()
	journal := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(journal), Library: "m"})}))
	c.await("m", "connected")
	cl := c.client(modern)
	c.inDatabase(`CREATE TRIGGER full BEFORE INSERT ON calls BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	mustHold(t, cl.call("m__first", nil)+cl.call("m__echo", nil), "Unknown tool", "cannot write its call log")
	mustHold(t, cl.refusal("resources/read", object{"uri": "mock://m"})+cl.refusal("prompts/get", object{"name": "m__greet"}), "cannot write its call log")
	mustNotHold(t, journal.String(), "tools/call", "resources/read", "prompts/get")

	c.inDatabase(`DROP TRIGGER full`)
	mustHold(t, cl.call("m__echo", nil), `"echo"`)
	c.inDatabase(`CREATE TRIGGER full BEFORE INSERT ON calls BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	mustHold(t, cl.call("m__remember", object{"text": "it ran"}), "it ran")
	c.inDatabase(`DROP TRIGGER full`)
	mustHold(t, cl.call("m__recall", nil), "it ran")
	mustHold(t, c.run("calls"), "m__first", "m__echo", "m__remember", "m__recall")
}

func TestAnsweredCallsSurviveAKill(t *testing.T) {
	t.Parallel()
	const clients, enough, most = 8, 600, 5000
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"logPayloads": true})}))
	c.await("m", "connected")
	cl := c.client(modern)
	var sent, count atomic.Int64
	var answered sync.Map
	var load sync.WaitGroup
	reached := make(chan string, 1)
	for range clients {
		load.Go(func() {
			for n := sent.Add(1); n <= most; n = sent.Add(1) {
				if _, err := cl.round(t.Context(), "tools/call", toolCall("m__echo", object{"n": n})); err != nil {
					return
				}
				if answered.Store(n, true); count.Add(1) == enough {
					reached <- ""
				}
			}
		})
	}
	select {
	case <-reached:
	case <-time.After(patience):
		t.Error("too few calls were answered")
	}
	c.kill()
	load.Wait()
	c.start()
	logged := c.run("calls", "--csv")
	for n := range answered.Range {
		mustHold(t, logged, fmt.Sprintf(`"{""n"":%d}"`, n))
	}
}

func TestExportFiltersAndRetention(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	c.run("calls")
	c.backfill(1200, 10*24*time.Hour)
	c.start()
	c.connect(c.newToken(`@"ci", =1`), legacy).call("=SUM(1,2);-3", nil)
	rows, err := csv.NewReader(strings.NewReader(c.run("calls", "--csv"))).ReadAll()
	if err != nil || len(rows) != 1202 || rows[1][1] != `'@"ci", =1` || rows[1][6] != "'=SUM(1,2);'-3" {
		t.Fatalf("%v: %d rows, the first of them %q", err, len(rows), rows[1])
	}
	if day, errors := c.countCalls("--since", "1d", "--tool", "read_"), c.countCalls("--outcome", "error"); day != 119 || errors != 29 {
		t.Errorf("%d calls in a day and %d errors, want 119 and 29", day, errors)
	}
	mustHold(t, c.refused("calls", "--outcome", "fine")+c.refused("calls", "--since", "x", "--csv")+c.refused("calls", "keep", "0"), "ok, error", "an age", "from 1 to")
	c.run("calls", "keep", "2")
	if kept := c.countCalls(); kept != 240 {
		t.Errorf("%d calls are left, want 240", kept)
	}
	mustHold(t, c.run("events", "--csv", "--search", "keep"), "admin,Set the call log to keep 2 days")
}
