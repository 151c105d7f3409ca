//go:build linux

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/e2e/mock"
)

const aDay = 24 * time.Hour

// clockedMock starts a console whose one server, m, has connected at this very moment.
func clockedMock(t *testing.T, options mock.Options, more ...object) (*clocked, journal) {
	j := newJournal(t)
	options.Journal = string(j)
	c := startClocked(t, withServers(object{"m": memoryMock(t, options, more...)}))
	c.await("m", "connected")
	return c, j
}

func (c *clocked) is(status string) func() bool {
	return func() bool { return c.server("m").Status == status }
}

// dealing passes on the requests that dealWith has not dealt with.
func dealing(server http.Handler, dealWith func(w http.ResponseWriter, r *http.Request, body string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !dealWith(w, r, string(body)) {
			server.ServeHTTP(w, r)
		}
	})
}

// intercepting is the entry of such a server in memory.
func intercepting(t *testing.T, server http.Handler, dealWith func(w http.ResponseWriter, r *http.Request, body string) bool) object {
	return object{"url": serveInMemory(t, dealing(server, dealWith)) + "/mcp"}
}

func TestLimitsOfTimeForACall(t *testing.T) {
	t.Parallel()
	onTheClock(t, "a request has 60 s", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		cl := c.client(legacy)
		mustHold(t, cl.callUnhurried("m__sleep", object{"ms": 59_999}), "slept")
		mustHold(t, lasts(t, time.Minute, cl.calling("m__sleep", object{"ms": 60_001})), "timed out", "1m0s")
	})
	onTheClock(t, "progress gives it ten times that", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		cl := c.client(legacy)
		mustHold(t, cl.callUnhurried("m__sleep", object{"ms": 599_999, "progressMs": 59_000}), "slept")
		mustHold(t, lasts(t, 10*time.Minute, cl.calling("m__sleep", object{"ms": 600_001, "progressMs": 59_000})), "timed out", "10m0s")
	})
	question := object{"method": "elicitation/create", "params": `{"message":"m"}`}
	onTheClock(t, "a legacy client has 10 min to answer", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		for thinking, want := range map[time.Duration]string{10*time.Minute - time.Millisecond: "decline", 10*time.Minute + time.Millisecond: "did not answer"} {
			cl, outcome := c.client(legacy), make(chan string, 1)
			go func() { outcome <- cl.callUnhurried("m__ask", question) }()
			time.Sleep(thinking)
			asked, _, _ := strings.Cut(cl.heard.String(), "\n")
			cl.post(`{"jsonrpc":"2.0","id":`+string(fromJSON[mock.Message](t, asked).ID)+`,"result":{"action":"decline"}}`, nil)
			mustHold(t, <-outcome, want)
		}
	})
	onTheClock(t, "a modern client has 10 min to come back", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		cl := c.client(modern)
		for thinking, want := range map[time.Duration]string{10*time.Minute - time.Millisecond: "decline", 10*time.Minute + time.Millisecond: "expired"} {
			cl.answer = func(string) string { time.Sleep(thinking); return `{"action":"decline"}` }
			mustHold(t, cl.callUnhurried("m__ask", question), want)
		}
	})
	for sharing, doubt := range map[string]time.Duration{"user": time.Minute, "shared": 10 * time.Minute} {
		onTheClock(t, fmt.Sprint("a call that was given up leaves a doubt for ", doubt), func(t *testing.T) {
			c := startClocked(t, withServers(object{"m": object{"url": serveInMemory(t, mock.NewHTTP(mock.Options{})) + "/sse", "sharing": sharing}}))
			c.await("m", "connected")
			asker := c.client(legacy)
			asker.answer = func(string) string { return `{"action":"decline"}` }
			ctx, giveUp := context.WithCancel(t.Context())
			c.client(legacy).begin(ctx, "m__sleep", object{"ms": aDay.Milliseconds()})
			synctest.Wait()
			giveUp()
			happens(t, doubt, "another session is asked", func() bool { return strings.Contains(asker.call("m__ask", question), "decline") })
		})
	}
	onTheClock(t, "an approval has 120 s, with progress every 5 s", func(t *testing.T) {
		c, j := clockedMock(t, mock.Options{}, object{"approval": "prompt"})
		cl, outcome := c.client(legacy), make(chan string, 1)
		go func() { outcome <- cl.callUnhurried("m__echo", nil) }()
		happens(t, 5*time.Second, "progress is told again", func() bool { return strings.Count(cl.heard.String(), "notifications/progress") == 2 })
		time.Sleep(115*time.Second - 2*time.Millisecond)
		c.api("POST", "/approvals/"+c.waiting(1)[0].ID, object{"answer": "once"})
		mustHold(t, <-outcome, `"name":"echo"`)
		mustHold(t, lasts(t, 120*time.Second, cl.calling("m__echo", nil)), "error: ", "2m0s")
		if calls := j.count("tools/call"); calls != 1 {
			t.Fatalf("%d calls ran", calls)
		}
	})
	onTheClock(t, "a quiet stream has a comment every 20 s", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		stream, err := c.client(legacy).open(t.Context(), http.MethodGet, "", nil)
		must(t, err)
		heard := follow(t, stream)
		happens(t, 20*time.Second, "a second comment comes", func() bool { return heard.String() == ":\n\n:\n\n" })
	})
	onTheClock(t, "an ended session id is refused for 30 min", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{})
		cl := c.client(legacy)
		ended, err := cl.open(t.Context(), http.MethodDelete, "", nil)
		must(t, err)
		must(t, ended.Body.Close())
		happensBetween(t, 30*time.Minute, 31*time.Minute, "it is taken again", func() bool { status, _ := cl.post(cl.encode("ping", nil)); return status == http.StatusOK })
	})
	onTheClock(t, "a client with no stream is remembered for 30 min", func(t *testing.T) {
		c, j := clockedMock(t, mock.Options{Library: "lib"})
		c.client(legacy).result("resources/subscribe", object{"uri": "mock://lib"})
		happensBetween(t, 30*time.Minute, 31*time.Minute, "its subscription ends", func() bool { return j.count("resources/unsubscribe") == 1 })
	})
	onTheClock(t, "or until its session has 1,024 later ones", func(t *testing.T) {
		c, j := clockedMock(t, mock.Options{Library: "lib"})
		first := c.client(legacy)
		first.result("resources/subscribe", object{"uri": "mock://lib"})
		time.Sleep(time.Second)
		for ended, later := range []int{1023, 1} {
			for range later {
				c.connect(first.token, legacy)
			}
			synctest.Wait()
			mustCount(t, j.String(), "resources/unsubscribe", ended)
		}
	})
}

func TestLimitsOfTimeForAConnection(t *testing.T) {
	t.Parallel()
	slow := func(t *testing.T, method string, delay time.Duration) object {
		return intercepting(t, mock.NewHTTP(mock.Options{}), func(_ http.ResponseWriter, _ *http.Request, body string) bool {
			if strings.Contains(body, `"`+method+`"`) {
				time.Sleep(delay)
			}
			return false
		})
	}
	for _, method := range []string{"initialize", "tools/list"} {
		onTheClock(t, method+" has 30 s", func(t *testing.T) {
			c := startClocked(t, withServers(object{"in-time": slow(t, method, 30*time.Second-time.Millisecond), "m": slow(t, method, 30*time.Second+time.Millisecond)}))
			happens(t, 30*time.Second, "it is given up", c.is("unreachable"))
			mustHold(t, toJSON(c.server("m")), "30s", "connectionTimeoutMs")
			mustHold(t, c.server("in-time").Status, "connected")
		})
	}
	onTheClock(t, "a client's list waits 750 ms for a server that is starting", func(t *testing.T) {
		c := startClocked(t, withServers(object{"in-time": slow(t, "initialize", 749*time.Millisecond), "late": slow(t, "initialize", 751*time.Millisecond)}))
		names := toJSON(c.connect(c.newToken("laptop"), modern).toolNames())
		mustHold(t, names, "in-time__echo")
		mustNotHold(t, names, "late__echo")
	})
	onTheClock(t, "a check comes every 15 s, and a listing every 5 min", func(t *testing.T) {
		_, j := clockedMock(t, mock.Options{})
		happens(t, 15*time.Second, "it is checked again", func() bool { return j.count("ping") == 2 })
		happens(t, 5*time.Minute-15*time.Second-time.Millisecond, "it is listed again", func() bool { return j.count("tools/list") == 2 })
	})
	onTheClock(t, "a check has 5 s, and three misses end the connection", func(t *testing.T) {
		var silent atomic.Bool
		j := newJournal(t)
		c := startClocked(t, withServers(object{"m": intercepting(t, mock.NewHTTP(mock.Options{Journal: string(j)}), func(_ http.ResponseWriter, r *http.Request, body string) bool {
			if ignored := silent.Load() && strings.Contains(body, `"ping"`); !ignored {
				return false
			}
			<-r.Context().Done()
			return true
		})}))
		silent.Store(true)
		happens(t, 20*time.Second, "one miss shows", c.is("not-responding"))
		happens(t, 30*time.Second-time.Millisecond, "it connects anew", func() bool { return j.count("initialize {") == 2 })
	})
	onTheClock(t, "three failed calls show in the state", func(t *testing.T) {
		c, _ := clockedMock(t, mock.Options{Ignore: []string{"tools/call"}})
		cl := c.client(legacy)
		for _, want := range []string{"connected", "connected", "not-responding"} {
			mustHold(t, cl.callUnhurried("m__echo", nil), "timed out")
			mustHold(t, c.server("m").Status, want)
		}
	})
	for name, test := range map[string]struct {
		life   time.Duration
		atOnce int
	}{"five restarts that lasted under 10 s come at once": {10*time.Second - time.Millisecond, 5}, "and any number that lasted longer": {10*time.Second + time.Millisecond, 9}} {
		onTheClock(t, name, func(t *testing.T) {
			server := mock.NewHTTP(mock.Options{})
			c := startClocked(t, withServers(object{"m": object{"transport": "sse", "url": serveInMemory(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				ctx, cancel := context.WithTimeout(r.Context(), test.life)
				defer cancel()
				server.ServeHTTP(w, r.WithContext(ctx))
			})) + "/sse"}}))
			atOnce := -1
			for ; atOnce < 9 && c.is("connected")(); atOnce++ {
				time.Sleep(test.life)
				synctest.Wait()
			}
			if atOnce != test.atOnce {
				t.Fatalf("%d restarts came at once", atOnce)
			}
		})
	}
	onTheClock(t, "retries back off from 1 s to 10 min", func(t *testing.T) {
		closed := newMemoryHost()
		startClocked(t, withServers(object{"m": object{"url": closed.url() + "/mcp"}}))
		time.Sleep(38 * time.Minute)
		gaps := closed.gaps()
		for i := range 12 {
			if most := min(time.Second<<i, 10*time.Minute); i >= len(gaps) || gaps[i] > most || gaps[i] < most*4/5 {
				t.Fatalf("pause %d is wrong among %v", i, gaps)
			}
		}
	})
	onTheClock(t, "an unused connection closes after 30 min", func(t *testing.T) {
		var closed atomic.Bool
		entry := intercepting(t, mock.NewHTTP(mock.Options{}), func(_ http.ResponseWriter, r *http.Request, _ string) bool {
			closed.CompareAndSwap(false, r.Method == http.MethodDelete)
			return false
		})
		c := startClocked(t, withServers(object{"m": merged(entry, object{"sharing": "session"})}))
		mustHold(t, c.client(legacy).call("m__echo", nil), "arguments")
		happens(t, 30*time.Minute, "it closes", closed.Load)
	})
}
