package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// progressFactor caps how far progress can stretch a request's timeout.
const progressFactor = 10

var errTimedOut = errors.New("timed out")

// roundTrip sends a request exactly once and waits for its reply. A timeout of
// zero never expires.
func (c *conn) roundTrip(callerCtx context.Context, req Request, timeout time.Duration) (wire.Reply, error) {
	ctx, cancel := context.WithCancelCause(callerCtx)
	defer cancel(nil)
	ex, err := c.open(req.Caller, timeout, cancel)
	if err != nil {
		return wire.Reply{}, err
	}
	// A question that went out on this call's stream may be another call's, and is seen through.
	var questions sync.WaitGroup
	defer questions.Wait()
	defer c.forget(ex)

	id, meta := wire.Raw(strconv.AppendInt(nil, ex.id, 10)), req.Params.Open("_meta")
	token := meta.Get("progressToken")
	if !wire.IsNull(token) {
		req.Params = req.Params.With("_meta", meta.With("progressToken", id).Raw())
	}
	version := c.protocol()
	if version == "" {
		version = offeredVersion(meta)
	}
	if ex.otherRoots {
		// The server can be answered only during a call. If this fails, so will the request.
		_ = c.link.send(ctx, &outgoing{data: wire.Request(nil, wire.RootsChanged, nil), version: version})
	}
	if err := c.link.send(ctx, &outgoing{
		data: wire.Request(id, req.Method, req.Params), version: version,
		method: req.Method, params: req.Params, mirror: req.Mirror, exchange: ex,
	}); err != nil && ctx.Err() == nil {
		// If the connection ended first, that is the cause, and the request may have arrived.
		c.abort(ex, err)
	}
	for {
		select {
		case <-ctx.Done():
			return wire.Reply{}, c.giveUp(ex, req, context.Cause(ctx))
		case <-ex.wake:
		}
		inbox, err := c.take(ex)
		for _, m := range inbox {
			switch {
			case m.IsReply():
				return m.Reply, nil
			case m.ID != nil:
				questions.Go(func() { c.relay(callerCtx, req.Caller, m) })
			case req.Caller == nil || req.Caller.Peer == nil:
			case m.Method != wire.Progress:
				req.Caller.Peer.Notify(m.Method, m.Params)
			case !wire.IsNull(token):
				req.Caller.Peer.Notify(m.Method, m.Params.With("progressToken", token))
			}
		}
		if err != nil {
			return wire.Reply{}, err
		}
	}
}

// checkTime runs when an exchange's timer fires. Progress restarts the timeout,
// up to a cap, and it stands still while the client is being asked.
func (c *conn) checkTime(ex *exchange, cancel context.CancelCauseFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := min(time.Until(ex.active.Add(ex.timeout)), time.Until(ex.started.Add(progressFactor*ex.timeout)))
	if slices.ContainsFunc(c.questions, func(q *question) bool { return slices.Contains(q.causes, ex) }) {
		left = ex.timeout
	}
	if left <= 0 {
		cancel(errTimedOut)
	} else if !ex.done {
		ex.timer.Reset(left)
	}
}

// giveUp tells the server to stop, and says why.
func (c *conn) giveUp(ex *exchange, req Request, cause error) error {
	// The console's own checks are not worth a message that some servers choke on,
	// and in modern HTTP the closed stream says it all.
	if (req.Caller != nil || req.Method == wire.Listen) && (!c.modern() || c.transport != config.StreamableHTTP) {
		c.tell(wire.Request(nil, wire.Cancelled, wire.Object{
			{Name: "requestId", Value: strconv.AppendInt(nil, ex.id, 10)}, {Name: "reason", Value: wire.Quote(cause.Error())},
		}))
	}
	if !errors.Is(cause, errTimedOut) {
		return cause
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	waited := cmp.Or(time.Since(ex.started).Truncate(ex.timeout), ex.timeout)
	return failf(ActionLogs, "If the server needs longer, raise its requestTimeoutMs.", "The server timed out, with no answer in %s", waited.Round(time.Millisecond)).as(kindTimeout).sent()
}
