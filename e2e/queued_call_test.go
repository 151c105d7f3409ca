package e2e

import (
	"context"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestAQueuedCallMeetsThePolicyOfWhenItsTurnComes(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"console", "node"} {
		t.Run("on the "+where, func(t *testing.T) {
			t.Parallel()
			j, document := newJournal(t), object{"limits": object{"callsPerSession": 1}}
			servers := object{"m": stdioMock(t, mock.Options{Journal: string(j)}, object{"supportsParallelToolCalls": false})}
			if where == "node" {
				c := startConsole(t, document)
				c.startNode("laptop", servers)
				c.await(onLaptop, "connected")
				decidesQueuedCallsAgain(t, c, j, "laptop_m__")
				return
			}
			c := startConsole(t, merged(withServers(servers), document))
			c.await("m", "connected")
			decidesQueuedCallsAgain(t, c, j, "m__")
		})
	}
}

func decidesQueuedCallsAgain(t *testing.T, c *console, j journal, prefix string) {
	for round, change := range []struct {
		session, method, route string
		body                   any
		want                   string
	}{
		{"switched", "POST", "/switches", object{"tool": prefix + "echo", "on": false}, "not available"},
		{"revoked", "DELETE", "", nil, "revoked"},
		{"spared", "POST", "/switches", object{"tool": prefix + "recall", "on": false}, "for-spared"},
	} {
		ctx, release := context.WithCancel(t.Context())
		ahead := c.client(legacy).begin(ctx, prefix+"sleep", object{"ms": 600_000})
		j.await(t, `"name":"sleep"`, round+1)
		// The session may have one call in flight, so once one of these is refused, the other is on its way.
		cl, arguments := c.connect(c.newToken(change.session), legacy), object{"word": "for-" + change.session}
		queued, other := cl.begin(t.Context(), prefix+"echo", arguments), cl.begin(t.Context(), prefix+"echo", arguments)
		select {
		case <-queued:
			queued = other
		case <-other:
		}
		c.api(change.method, "/sessions/"+change.session+change.route, change.body)
		release()
		<-ahead
		mustHold(t, <-queued, change.want)
	}
	mustNotHold(t, j.String(), "for-switched", "for-revoked")
	if calls := j.count("for-spared"); calls != 1 {
		t.Fatalf("the spared call arrived %d times", calls)
	}
}
