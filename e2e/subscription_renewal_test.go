package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

// reluctant is a server that refuses as many subscriptions as it is told to.
type reluctant struct {
	*mock.HTTP
	url      string
	log      journal
	refusals atomic.Int64
}

func newReluctant(t *testing.T) *reluctant {
	s := &reluctant{log: newJournal(t)}
	s.HTTP = mock.NewHTTP(mock.Options{Library: "lib", Journal: string(s.log)})
	s.url = serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(`"resources/subscribe"`)) || s.refusals.Add(-1) < 0 {
			s.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"still starting"}}`, fromJSON[mock.Message](t, string(body)).ID)
	})) + "/mcp"
	return s
}

// mustRenew waits for a second subscription to get through, and for the client to hear of an update.
func (s *reluctant) mustRenew(t *testing.T, cl *client) {
	t.Helper()
	s.log.await(t, "resources/subscribe", 2)
	eventually(t, func() error {
		s.Broadcast(mock.Notification("notifications/resources/updated", `{"uri":"mock://lib"}`))
		return lacks(cl.heard.String(), "resources/updated")
	})
	if count := s.log.count("resources/subscribe"); count != 2 || s.refusals.Load() >= 0 {
		t.Fatalf("the server took %d subscriptions, with %d refusals left", count, s.refusals.Load())
	}
}

func TestASubscriptionThatIsNotRenewedIsTriedAgain(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]func(*console, *reluctant){
		"reconnect": func(c *console, _ *reluctant) { c.run("mcp", "reconnect", "m") },
		"edit":      func(c *console, s *reluctant) { c.replaceServer("m", object{"url": s.url + "?edited"}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newReluctant(t)
			c := startConsole(t, withServers(object{"m": object{"url": s.url}}))
			c.await("m", "connected")
			cl := c.client(modern)
			cl.listen("mock://lib")
			s.refusals.Store(2)
			replace(c, s)
			s.mustRenew(t, cl)
		})
	}
}

func TestASubscriptionThatFailsToMoveBetweenReplicasIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := newReluctant(t)
	r := startReplicas(t, withServers(object{"m": object{"url": s.url}}))
	r.await("m", "connected")
	cl := r.a.client(legacy)
	cl.result("resources/subscribe", object{"uri": "mock://lib"})
	s.refusals.Store(2)
	cl.at(r.b).listen()
	s.mustRenew(t, cl)
}
