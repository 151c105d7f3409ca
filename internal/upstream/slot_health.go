package upstream

import (
	"context"
	"time"

	"mcpconsole/internal/wire"
)

// health watches one live connection. Its methods run on the slot's owner.
type health struct {
	slot      *slot
	conn      *conn
	catalog   *Catalog
	refreshed time.Time
	// stale is set while the last listing failed.
	stale  bool
	missed int
	// answersPings is nil until that is known.
	answersPings *bool
}

// serve keeps the catalog and the state true until the connection ends, and says why it did.
func (sl *slot) serve(ctx context.Context, c *conn, catalog *Catalog) error {
	h := &health{slot: sl, conn: c, catalog: catalog, refreshed: time.Now()}
	if sl.lazy() && sl.users.Load() == 0 && !sl.server.everUsed.Load() {
		return errIdle // it was started only to learn its tools
	}
	ticks := time.NewTicker(checkEvery)
	defer ticks.Stop()
	err := h.check(ctx)
	for err == nil {
		var expiry <-chan time.Time
		idleTimeout := sl.server.manager.settings.Load().IdleTimeout
		if sl.lazy() {
			expiry = time.After(idleTimeout - sl.idleFor())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.ctx.Done():
			return c.failure()
		case <-expiry:
			if sl.closeIfIdle(c, idleTimeout) {
				return errIdle
			}
		case <-c.listChanged:
			sleep(ctx, refreshGap-time.Since(h.refreshed))
			err = h.refresh(ctx)
		case <-c.doubted:
			err = h.check(ctx)
		case <-ticks.C:
			if time.Since(h.refreshed) > refreshEvery {
				err = h.refresh(ctx)
			} else {
				err = h.check(ctx)
			}
		}
	}
	return err
}

// closeIfIdle takes the connection out of use, unless a call has just come for it.
func (sl *slot) closeIfIdle(c *conn, timeout time.Duration) bool {
	sl.server.mu.Lock()
	defer sl.server.mu.Unlock()
	if sl.idleFor() < timeout {
		return false
	}
	c.ending.Store(true)
	return true
}

// check asks for a sign of life. Any reply is one, an error too.
func (h *health) check(ctx context.Context) error {
	if !h.conn.alive() {
		return h.judge(errNotSent)
	}
	if h.stale || h.answersPings != nil && !*h.answersPings {
		return h.refresh(ctx)
	}
	method := wire.Ping
	if h.conn.modern() {
		method = wire.Discover
	}
	began := time.Now()
	_, err := h.conn.call(ctx, Request{Method: method}, min(checkTimeout, h.slot.server.spec().RequestTimeout))
	if err == nil {
		h.answersPings = new(true)
		h.slot.server.observeLatency(time.Since(began))
	} else if kind := kindOf(err); ctx.Err() == nil && (kind == kindOther || kind == kindTimeout && h.answersPings == nil) && !h.busy() {
		// Some servers ignore a ping, or choke on it. Every one must list its tools.
		if err = h.refresh(ctx); !h.stale && h.answersPings == nil {
			h.answersPings = new(false)
		}
		return err
	}
	return h.judge(err)
}

func (h *health) refresh(ctx context.Context) error {
	began := time.Now()
	catalog, err := h.conn.list(ctx, h.catalog, h.slot.server.manager.limits().ToolsPerServer)
	if h.refreshed, h.stale = time.Now(), err != nil; err == nil {
		if h.catalog = catalog; h.answersPings == nil || !*h.answersPings {
			h.slot.server.observeLatency(time.Since(began))
		}
		h.slot.server.publish(h.slot, catalog)
	}
	return h.judge(err)
}

// busy reports whether calls in flight may explain a silence. They do not once one has timed out.
func (h *health) busy() bool {
	return h.slot.users.Load() > h.slot.following.Load() && !h.slot.stalled.Load()
}

// judge turns the outcome of a check into a state, or into the end of the connection.
func (h *health) judge(err error) error {
	sl, kind := h.slot, kindOf(err)
	switch {
	case h.conn.ctx.Err() != nil:
		return h.conn.failure()
	case err == nil:
		// A server may answer pings while it refuses calls or listings.
		sl.stalled.Store(false)
		if h.missed = 0; sl.state() == NotResponding && !h.stale {
			sl.reportConnected(h.conn)
		}
		sl.server.manager.Changed.Notify() // for the latency
		return nil
	case kind == kindStale:
		if _, child := h.conn.link.(*stdioLink); child {
			<-h.conn.ctx.Done() // which brings the exit code
			return h.conn.failure()
		}
		return errSessionLost
	case kind == kindDown || kind == kindRejected:
		return err
	case kind == kindTimeout && h.busy():
		return nil // a server with one thread is silent while it works
	}
	f := asFailure(err)
	if h.missed++; h.missed >= maxMissedChecks && !h.busy() {
		return f
	}
	sl.report(Status{
		State: NotResponding, Reason: f.Reason, Detail: f.Detail, Transport: h.conn.transport,
		Remedy: "The tools shown are the last that it listed. Read its log, or reconnect.", Action: ActionReconnect,
	})
	return nil
}
