//go:build linux

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/store/storetest"
)

// soak is a console under a long, mixed load, and the record of what it acknowledged.
type soak struct {
	t    *testing.T
	seed uint64
	// front takes every request. It leads to the one console, or to the balancer of two.
	front    *console
	consoles []*console
	database *storetest.Cluster
	node     machine
	nodeLink *nodeProxy
	remotes  []remoteMock
	journal  journal
	pages    visitor

	admin, scraper string
	clients        []*client
	bridges        []*bridged
	ids            atomic.Int64
	// The actor of that name owns each of these.
	edits, sessions, chats, revoked []kept

	mu     sync.Mutex
	counts map[string]int
	// answered has the calls whose server's answer reached the client, and denied those that a person refused.
	answered, denied []string
}

type remoteMock struct {
	*mock.HTTP
	server *httptest.Server
}

// soakTime is how long SOAK says to run. Without it the slow tests are skipped.
func soakTime(t *testing.T) time.Duration {
	if os.Getenv("SOAK") == "" {
		t.Skip("make soak runs this")
	}
	length, err := time.ParseDuration(os.Getenv("SOAK"))
	must(t, err)
	return length
}

func TestSoak(t *testing.T) {
	length := soakTime(t)
	s := newSoak(t)
	s.run("warm-up", length/10)
	before := s.rest(nil)
	s.run("restarts", length*5/10, actor{"restart", length / 20, s.restart})
	// A restart hides a leak, so the last stretch has none.
	s.run("steady", length*4/10)
	s.rest(before)
	s.checkCalls()
	for _, session := range s.revoked {
		mustBeUnauthorized(t, &client{t: t, url: s.front.url + "/mcp", token: session.value, version: modern})
	}
	for _, what := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("%7d %s", s.counts[what], what)
	}
	for _, what := range soakMustSee {
		if s.counts[what] == 0 {
			t.Errorf("the run never saw: %s", what)
		}
	}
}

func newSoak(t *testing.T) *soak {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SOAK_SEED"), "1"), 10, 64)
	must(t, err)
	s := &soak{t: t, seed: seed, journal: newJournal(t), counts: map[string]int{}}
	old, current, logged := mock.Options{Journal: string(s.journal)}, mock.Options{Journal: string(s.journal), Modern: true}, object{"logPayloads": true}
	document := merged(withServers(object{
		"stdio": stdioMock(t, old, logged), "stdio2": stdioMock(t, current, logged), "held": stdioMock(t, old, logged, object{"approval": "prompt"}),
		"own":  stdioMock(t, old, logged, object{"sharing": "session", "approval": "allow"}),
		"http": s.remote(old, "/mcp"), "http2": s.remote(current, "/mcp"), "sse": s.remote(old, "/sse"),
	}), object{"model": object{"baseUrl": serveHTTP(t, http.HandlerFunc(soakModel)), "name": "scripted-1"}})
	if os.Getenv("TEST_DATABASE") == "postgres" {
		s.database = storetest.NewCluster(t)
		r := startReplicasOn(t, s.database.URL(t), document)
		s.front, s.consoles = r.front, []*console{r.a, r.b}
	} else {
		c := startConsole(t, document)
		s.front, s.consoles = &console{t: t, home: c.home, userHome: c.userHome, url: c.url}, []*console{c}
	}
	s.admin, s.scraper, s.pages = s.front.adminToken(), s.front.metricsToken(), s.front.visit()
	s.nodeLink = newNodeProxy(t, s.consoles...)
	s.node = runMachine(t, s.nodeLink.url, s.front.nodeToken("far"), withServers(object{"m": stdioMock(t, old, logged)}))
	for _, era := range eras {
		s.clients = append(s.clients, s.front.client(era), s.front.client(era))
		s.bridges = append(s.bridges, &bridged{era: era, token: s.front.newToken("bridge-" + era)})
	}
	for _, cl := range s.clients {
		cl.answer = func(string) string { return `{"action":"decline"}` }
	}
	return s
}

// remote serves a mock that closes idle connections, so that only leaked ones outlast a rest.
func (s *soak) remote(options mock.Options, path string) object {
	r := remoteMock{HTTP: mock.NewHTTP(options)}
	r.server = httptest.NewUnstartedServer(r.HTTP)
	r.server.Config.IdleTimeout = 2 * time.Second
	r.server.Start()
	s.t.Cleanup(func() {
		_ = r.server.Listener.Close()
		r.server.CloseClientConnections()
	})
	s.remotes = append(s.remotes, r)
	return object{"url": r.server.URL + path, "logPayloads": true}
}

// actor does one kind of thing again and again, with pauses of the given mean.
type actor struct {
	name  string
	pause time.Duration
	step  func(*rand.Rand)
}

// run plays every actor for a time. The seed settles each one's choices, but not how they interleave.
func (s *soak) run(phase string, length time.Duration, more ...actor) {
	ctx, cancel := context.WithTimeout(s.t.Context(), length)
	defer cancel()
	// Held calls are answered until the last caller has finished.
	answering, finish := context.WithCancel(s.t.Context())
	var actors, approver sync.WaitGroup
	approver.Go(func() { s.play(answering, phase, actor{"approve", 100 * time.Millisecond, s.approve}) })
	for _, a := range append(s.actors(), more...) {
		actors.Go(func() { s.play(ctx, phase, a) })
	}
	actors.Wait()
	finish()
	if approver.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *soak) play(ctx context.Context, phase string, a actor) {
	stream := fnv.New64()
	fmt.Fprint(stream, phase, a.name)
	for random := rand.New(rand.NewPCG(s.seed, stream.Sum64())); !s.t.Failed() || a.name == "approve"; a.step(random) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(a.pause/2 + time.Duration(random.Int64N(int64(a.pause)))):
		}
	}
}

func (s *soak) count(words ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[strings.Join(words, " ")]++
}

func (s *soak) note(list *[]string, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, id)
}

func (s *soak) newID(kind string) string { return fmt.Sprintf("%s-%07d", kind, s.ids.Add(1)) }

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
