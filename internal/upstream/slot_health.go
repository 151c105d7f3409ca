package upstream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/wire"
)

// health watches one live connection. Its methods run on the slot's owner.
type health struct {
	slot               *slot
	conn               *conn
	catalog            *Catalog
	refreshed, checked time.Time
	// stale is set while the last listing failed.
	stale  bool
	missed int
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
			sleep(ctx, refreshGap-time.Since(h.checked))
			err = h.check(ctx)
		case <-ticks.C:
			if time.Since(h.refreshed) > refreshEvery-checkEvery/2 { // the nearest tick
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

// check asks for a sign of life. Some servers ignore a ping, refuse it or die of
// it, but every one must list its tools, so a listing has the last word.
func (h *health) check(ctx context.Context) error {
	sl, c := h.slot, h.conn
	if h.checked = time.Now(); !c.alive() {
		return h.judge(errNotSent)
	} else if h.stale || sl.answersPings != nil && !*sl.answersPings {
		return h.refresh(ctx)
	}
	method, known, timeout := wire.Ping, sl.answersPings != nil, min(checkTimeout, sl.server.spec().RequestTimeout)
	if c.modern() {
		method = wire.Discover
	}
	if !known {
		timeout = min(timeout, firstPingTimeout)
	}
	reply, err := c.call(ctx, Request{Method: method}, timeout)
	switch kind := kindOf(err); {
	case err == nil && (reply.Error == nil || reply.Code() == jsonrpc.CodeMethodNotFound):
		if sl.answersPings = new(true); reply.Error == nil {
			c.proven.Store(&method)
		}
		sl.server.observeLatency(time.Since(h.checked))
		return h.judge(nil)
	case !c.alive() && !known:
		sl.answersPings = new(false)
		return h.judge(errNotSent)
	case ctx.Err() != nil, kind != kindOther && kind != kindTimeout, kind == kindTimeout && (known || h.busy()):
		return h.judge(err)
	}
	if err = h.refresh(ctx); !known && !h.stale {
		sl.answersPings = new(false)
	} else if known && h.stale && reply.Error != nil {
		// It is there, and refuses what it used to answer: it has forgotten the session.
		return cmp.Or[error](err, errSessionLost)
	}
	return err
}

func (h *health) refresh(ctx context.Context) error {
	began := time.Now()
	defer h.conn.listed.Store(h.conn.announced.Load())
	catalog, err := h.conn.list(ctx, h.catalog, h.slot.server.manager.limits().ToolsPerServer)
	if h.refreshed, h.stale = time.Now(), err != nil; err == nil {
		if h.catalog = catalog; h.slot.answersPings == nil || !*h.slot.answersPings {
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
	case errors.Is(err, context.Canceled), errors.Is(err, errRestarted):
		return err
	case err == nil:
		// A server may answer pings while it refuses calls or listings.
		sl.stalled.Store(false)
		if h.missed = 0; sl.state() == NotResponding && !h.stale && sl.failedCalls.Load() < maxFailedCalls {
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
