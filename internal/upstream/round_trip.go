package upstream

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// progressFactor caps how far progress can stretch a request's timeout.
const progressFactor = 10

var errTimedOut = errors.New("timed out")

// trip is one request on its way, as seen by the goroutine that waits for it.
type trip struct {
	conn   *conn
	caller *Caller
	// token is the caller's progress token. The server gets the request's id in its place.
	token   wire.Raw
	timeout time.Duration
	timer   *time.Timer
	asks    sync.WaitGroup

	mu      sync.Mutex
	started time.Time
	// open cancels each question that the client has yet to answer, by the server's id.
	open map[string]context.CancelFunc
}

// roundTrip sends a request exactly once and waits for its reply. A timeout of
// zero never expires.
func (c *conn) roundTrip(ctx context.Context, req Request, timeout time.Duration) (wire.Reply, error) {
	ex, err := c.open(req.Caller)
	if err != nil {
		return wire.Reply{}, err
	}
	defer c.forget(ex)
	t := &trip{conn: c, caller: req.Caller, timeout: timeout, started: time.Now()}
	defer t.asks.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if timeout > 0 {
		t.timer = time.AfterFunc(timeout, func() { cancel(errTimedOut) })
		defer t.timer.Stop()
	}

	id := wire.Raw(strconv.AppendInt(nil, ex.id, 10))
	meta := req.Params.Open("_meta")
	if t.token = meta.Get("progressToken"); t.token != nil {
		req.Params = req.Params.With("_meta", meta.With("progressToken", id).Raw())
	}
	version := c.protocol()
	if version == "" {
		version = offeredVersion(meta)
	}
	err = c.link.send(ctx, &outgoing{
		data: wire.Request(id, req.Method, req.Params), version: version,
		method: req.Method, params: req.Params, mirror: req.Mirror, exchange: ex,
	})
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-ex.wake:
			var inbox []wire.Message
			inbox, err = c.take(ex)
			for _, m := range inbox {
				if m.IsReply() {
					return m.Reply, nil
				}
				t.handle(ctx, m)
			}
		}
	}
	if ctx.Err() == nil {
		c.abort(ex, err)
		return wire.Reply{}, err
	}
	return wire.Reply{}, t.giveUp(id, context.Cause(ctx))
}

// giveUp tells the server to stop, and says why.
func (t *trip) giveUp(id wire.Raw, cause error) error {
	c := t.conn
	// A handshake cannot be cancelled, and in modern HTTP the closed stream says it all.
	if c.protocol() != "" && (!c.modern() || c.transport != config.StreamableHTTP) {
		c.tell(wire.Request(nil, wire.Cancelled, wire.Object{{Name: "requestId", Value: id}, {Name: "reason", Value: wire.Quote(cause.Error())}}))
	}
	if !errors.Is(cause, errTimedOut) {
		return cause
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	waited := max(t.timeout, time.Since(t.started).Truncate(t.timeout))
	return failf(ActionLogs, "If the server needs longer, raise its requestTimeoutMs.", "The server timed out, with no answer in %s", waited).as(kindTimeout).sent()
}

func (t *trip) handle(ctx context.Context, m wire.Message) {
	switch {
	case m.ID != nil:
		t.relayQuestion(ctx, m)
		return
	case m.Method == wire.Cancelled:
		t.closeQuestion(m.Params.Get("requestId"))
		return
	case m.Method == wire.Progress:
		if t.extend(); t.token == nil {
			return
		}
		m.Params = m.Params.With("progressToken", t.token)
	}
	if t.caller != nil && t.caller.Peer != nil {
		t.caller.Peer.Notify(m.Method, m.Params)
	}
}

// extend restarts the timeout, which stands still while the client is being asked.
func (t *trip) extend() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil && len(t.open) == 0 {
		t.timer.Reset(min(t.timeout, time.Until(t.started.Add(progressFactor*t.timeout))))
	}
}

// relayQuestion puts a legacy server's request to the client that caused it.
func (t *trip) relayQuestion(ctx context.Context, m wire.Message) {
	if m.Method == wire.ListRoots && !t.caller.can(m.Method) {
		// The console declared roots on behalf of all clients. This one has none.
		t.conn.tell(wire.Response(m.ID, wire.Reply{Result: wire.Raw(`{"roots":[]}`)}))
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	t.mu.Lock()
	if t.open == nil {
		t.open = map[string]context.CancelFunc{}
	}
	t.open[string(m.ID)] = cancel
	if t.timer != nil {
		t.timer.Stop()
	}
	t.mu.Unlock()
	t.asks.Go(func() {
		defer cancel()
		key := wire.Capability(m.Method)
		request := wire.Object{{Name: "method", Value: wire.Quote(m.Method)}, {Name: "params", Value: m.Params.Raw()}}
		reply := ask(ctx, t.caller, wire.Object{{Name: key, Value: request.Raw()}})
		if reply.Error == nil {
			reply = wire.Reply{Result: reply.Fields.Get(key)}
		}
		if t.closeQuestion(m.ID) {
			t.conn.tell(wire.Response(m.ID, reply))
		}
	})
}

// closeQuestion reports whether the question was still open.
func (t *trip) closeQuestion(id wire.Raw) bool {
	t.mu.Lock()
	cancel, open := t.open[string(id)]
	if open {
		delete(t.open, string(id))
		t.started = time.Now()
	}
	t.mu.Unlock()
	if open {
		cancel()
		t.extend()
	}
	return open
}
