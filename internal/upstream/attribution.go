package upstream

import (
	"maps"
	"time"

	"mcpconsole/internal/wire"
)

// abandonedFor is how long a server may go on with a call that was given up.
const abandonedFor = 10 * time.Second

// attribution works out whom a server's message is for, when the transport does
// not say. In doubt it is for nobody. It is guarded by conn.mu.
type attribution struct {
	// first is the first session to use the connection, and aside reaches it between calls.
	first  string
	aside  func(method string, params wire.Object)
	shared bool
	// abandoned holds when each session last gave up on a call.
	abandoned map[string]time.Time
}

func (a *attribution) begin(caller *Caller) {
	switch {
	case caller == nil || a.shared:
	case a.first == "" || a.first == caller.Session:
		a.first, a.aside = caller.Session, caller.Aside
	default:
		a.shared, a.aside = true, nil
	}
}

func (a *attribution) abandon(caller *Caller) {
	if a.abandoned == nil {
		a.abandoned = map[string]time.Time{}
	}
	maps.DeleteFunc(a.abandoned, func(_ string, at time.Time) bool { return time.Since(at) > abandonedFor })
	a.abandoned[caller.Session] = time.Now()
}

// callers lists the relayed requests in flight. The caller holds c.mu.
func (c *conn) callers() (open []*exchange) {
	for _, ex := range c.exchanges {
		if ex.caller != nil && !ex.done {
			open = append(open, ex)
		}
	}
	return open
}

// cause returns the call that a message belongs to, or nil if it could be
// another session's.
func (c *conn) cause(origin *exchange) *exchange {
	if origin != nil {
		if origin.caller == nil {
			return nil
		}
		return origin
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var newest *exchange
	for _, ex := range c.callers() {
		if newest != nil && newest.caller.Session != ex.caller.Session {
			return nil
		}
		if newest == nil || ex.id > newest.id {
			newest = ex
		}
	}
	for session, at := range c.audience.abandoned {
		if newest != nil && session != newest.caller.Session && time.Since(at) < abandonedFor {
			return nil
		}
	}
	return newest
}

// soleListener reaches the only session that has ever used the connection.
func (c *conn) soleListener() func(string, wire.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.audience.aside
}
