//go:build linux

package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/config"
	"mcpconsole/internal/node"
	"mcpconsole/internal/redact"
)

// clockedNode is the node "far" on the test's clock.
type clockedNode struct {
	*console
	token string
	// stop returns once it has stopped, until run.
	stop func()
}

func (c *clocked) startNode(t *testing.T, servers object) *clockedNode {
	n := &clockedNode{console: &console{t: t, home: t.TempDir(), url: c.url}, token: fromJSON[struct{ Token string }](t, c.api("POST", "/nodes", object{"name": "far"})).Token}
	n.writeDocument(withServers(servers))
	n.run()
	for name := range servers {
		c.await("node:far/"+name, "connected")
	}
	return n
}

func (n *clockedNode) run() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := node.Run(ctx, node.Options{
			URL: n.url, Token: n.token, File: config.File{Path: n.documentPath()}, Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{}, Dial: dialMemory,
		}); err != nil {
			n.t.Error(err)
		}
	})
	n.stop = func() { cancel(); running.Wait() }
	n.t.Cleanup(n.stop)
}

// linkedOnTheClock is onTheClock for one test at a time. yamux keeps its timers in a
// sync.Pool, and one from another test's clock is fatal. Two collections empty the pool.
func linkedOnTheClock(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		runtime.GC()
		runtime.GC()
		inABubble(t, test)
	})
}

func startLinked(t *testing.T) (*clocked, *clockedNode) {
	c := startClocked(t, "{}")
	return c, c.startNode(t, object{"m": memoryMock(t, mock.Options{})})
}

func TestLimitsOfTimeForANode(t *testing.T) {
	t.Parallel()
	linkedOnTheClock(t, "a silent link is given up within 25 s", func(t *testing.T) {
		c, _ := startLinked(t)
		c.host.silenceOpenConnections()
		happensBetween(t, 24*time.Second, 25*time.Second-time.Millisecond, "it is given up", func() bool { return strings.Contains(c.log.String(), "a node has gone") })
	})
	linkedOnTheClock(t, "it dials again with pauses from 50 ms to 10 s", func(t *testing.T) {
		c, _ := startLinked(t)
		time.Sleep(4 * time.Second)
		before := len(c.host.gaps())
		c.shut()
		time.Sleep(10 * time.Minute)
		gaps := c.host.gaps()[before+1:]
		if first, last := gaps[0], gaps[len(gaps)-1]; first > 50*time.Millisecond || slices.Min(gaps) < 25*time.Millisecond || last < 5*time.Second || slices.Max(gaps) > 10*time.Second {
			t.Fatalf("the pauses are %v", gaps)
		}
	})
	linkedOnTheClock(t, "a stop gives calls 5 s", func(t *testing.T) {
		c, n := startLinked(t)
		cl := c.client(legacy)
		inTime, late := cl.begin(t.Context(), "far_m__sleep", object{"ms": 4999}), cl.begin(t.Context(), "far_m__sleep", object{"ms": 5001})
		synctest.Wait()
		n.stop()
		mustHold(t, <-inTime, "slept")
		mustHold(t, <-late, "error: ", "unknown")
	})
	for name, test := range map[string]struct{ away, sinceStart, waits time.Duration }{
		"a list waits 5 s for a node seen in the last two minutes": {2*time.Minute - time.Second, 0, 5 * time.Second},
		"and not for one seen before that":                         {2*time.Minute + time.Second, 0, 0},
		"it waits until two minutes after the start":               {0, 2*time.Minute - time.Second, time.Second},
		"and not after that":                                       {0, 2*time.Minute + time.Second, 0},
	} {
		linkedOnTheClock(t, name, func(t *testing.T) {
			c, n := startLinked(t)
			token := c.newToken("laptop")
			n.stop()
			synctest.Wait()
			c.skipTo(time.Now().Add(test.away))
			time.Sleep(test.sinceStart)
			began := time.Now()
			c.connect(token, modern).toolNames()
			if took := time.Since(began); took.Truncate(20*time.Millisecond) != test.waits {
				t.Fatalf("it waited %s", took)
			}
		})
	}
	linkedOnTheClock(t, "what it offered is remembered for 30 days", func(t *testing.T) {
		c, n := startLinked(t)
		cl := c.client(modern)
		n.stop()
		synctest.Wait()
		c.skipTo(time.Now().Add(30*aDay - time.Minute))
		happensBetween(t, time.Minute, time.Minute+time.Hour, "it is forgotten", func() bool { return !strings.Contains(cl.call("far_m__echo", nil), "offline") })
	})
}

// This is not parallel, so no other node is on a clock meanwhile.
func TestHeavyLimitOfANodesServers(t *testing.T) {
	soakTime(t)
	linkedOnTheClock(t, "it may have 1,000 servers, and 2,000 names in 30 days", func(t *testing.T) {
		c, n := startLinked(t)
		declare := func(from, count int) string {
			servers := object{}
			for i := range count {
				servers[fmt.Sprint("s", from+i)] = object{"url": "http://" + inMemory + "0.0/mcp", "enabled": false}
			}
			n.stop()
			n.writeDocument(merged(withServers(servers), object{"limits": object{"servers": 2000}}))
			n.run()
			time.Sleep(500 * time.Millisecond)
			return c.api("GET", "/nodes", nil)
		}
		mustHold(t, declare(0, 1001), "the limit is 1000 (limits.servers)")
		mustHold(t, declare(0, 1000), `"node:far/s999"`)
		mustHold(t, declare(1000, 999), `"node:far/s1998"`)
		mustHold(t, declare(2000, 1), "more than 2000 server names in 30 days")
		n.stop()
		synctest.Wait()
		for wait, want := range []string{"more than 2000 server names", `"node:far/s2000"`} {
			c.skipTo(time.Now().Add([]time.Duration{30*aDay - time.Minute, time.Minute}[wait]))
			time.Sleep(10 * time.Second)
			mustHold(t, declare(2000, 1), want)
			n.stop()
		}
	})
}
