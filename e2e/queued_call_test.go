package e2e

import (
	"context"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestAQueuedCallMeetsThePolicyOfWhenItsTurnComes(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	server := stdioMock(t, mock.Options{Journal: string(j)}, object{"supportsParallelToolCalls": false})
	c := startConsole(t, merged(withServers(object{"m": server}), object{"limits": object{"callsPerSession": 1}}))
	c.await("m", "connected")
	for round, change := range []struct {
		session, method, route string
		body                   any
		want                   string
	}{
		{"switched", "POST", "/switches", object{"tool": "m__echo", "on": false}, "not available"},
		{"revoked", "DELETE", "", nil, "revoked"},
		{"spared", "POST", "/switches", object{"tool": "m__recall", "on": false}, "for-spared"},
	} {
		ctx, release := context.WithCancel(t.Context())
		ahead := c.client(legacy).begin(ctx, "m__sleep", object{"ms": 600_000})
		j.await(t, `"name":"sleep"`, round+1)
		// The session may have one call in flight, so once one of these is refused, the other is on its way.
		cl, arguments := c.connect(c.newToken(change.session), legacy), object{"word": "for-" + change.session}
		queued, other := cl.begin(t.Context(), "m__echo", arguments), cl.begin(t.Context(), "m__echo", arguments)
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
}
