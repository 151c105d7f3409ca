package upstream

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// How long a server may go on with a call that was given up. The doubt lasts
// longer where the other sessions may be other people's.
const (
	abandonedFor       = time.Minute
	abandonedSharedFor = inputTimeout
)

type abandoned struct {
	session string
	until   time.Time
}

// attribution works out whom a server's message is for, when the transport does
// not say. In doubt it is for nobody. It is guarded by conn.mu.
type attribution struct {
	// first is the first session to use the connection, and aside reaches it between calls.
	first  string
	aside  func(method string, params wire.Object)
	shared bool
	// abandoned holds, by id, the calls that were given up and have had no reply.
	abandoned map[int64]abandoned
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

func (a *attribution) abandon(ex *exchange, sharing config.Sharing) {
	if a.abandoned == nil {
		a.abandoned = map[int64]abandoned{}
	}
	lasts := abandonedFor
	if sharing == config.ShareAll {
		lasts = abandonedSharedFor
	}
	// One of a session's calls stands for the rest once there are many.
	maps.DeleteFunc(a.abandoned, func(_ int64, old abandoned) bool {
		return time.Now().After(old.until) || len(a.abandoned) > 64 && old.session == ex.caller.Session
	})
	a.abandoned[ex.id] = abandoned{ex.caller.Session, time.Now().Add(lasts)}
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

// causes returns the calls that a message may belong to, oldest first, or none if
// it could be another session's.
func (c *conn) causes(m *wire.Message, origin *exchange) []*exchange {
	if origin != nil {
		return slices.DeleteFunc([]*exchange{origin}, func(ex *exchange) bool { return ex.caller == nil })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	open := c.callers()
	// A server logs about a call after it has ended, and that call may have been another session's.
	if len(open) == 0 || m.ID == nil && c.audience.shared {
		return nil
	}
	session := open[0].caller.Session
	if slices.ContainsFunc(open, func(ex *exchange) bool { return ex.caller.Session != session }) {
		return nil
	}
	for _, given := range c.audience.abandoned {
		if given.session != session && time.Now().Before(given.until) {
			return nil
		}
	}
	slices.SortFunc(open, func(a, b *exchange) int { return cmp.Compare(a.id, b.id) })
	return open
}

// soleListener reaches the only session that has ever used the connection.
func (c *conn) soleListener() func(string, wire.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.audience.aside
}
