package upstream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/notify"
	"mcpconsole/internal/wire"
)

// conn is one MCP session with a server. It matches replies to requests, and
// is safe for concurrent use.
type conn struct {
	spec       *config.Resolved
	log        *Log
	maxMessage func() int
	transport  config.Transport
	// link is set once, and attached is closed then. A server may speak sooner.
	link     link
	attached chan struct{}
	// hello is the outcome of the handshake.
	hello   *mcp.InitializeResult
	version atomic.Pointer[string]
	// proven is a harmless method that has worked on this connection.
	proven atomic.Pointer[string]
	// updated is told of each change to a subscribed resource.
	updated func(params wire.Object)

	// ctx ends with the connection, and its cause is a *Failure.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// ending is set a moment before, when nothing more should be sent.
	ending atomic.Bool
	// listChanged and doubted wake the owner to list again or to check health.
	listChanged, doubted chan struct{}
	// announced counts the server's list changes, and listed those that a listing has followed.
	announced, listed atomic.Int64
	workers           sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	lastID    int64
	exchanges map[int64]*exchange
	audience  attribution
	roots     heldRoots
	questions []*question
	// severity is the most verbose log level asked of a legacy server.
	severity int
}

// exchange is a request that awaits its reply. Its fields are guarded by conn.mu.
type exchange struct {
	id int64
	// caller is nil for the console's own requests.
	caller *Caller
	wake   chan struct{}
	// otherRoots is set, from the start, if the server holds roots that are not the caller's.
	otherRoots bool
	// inbox holds what has arrived for the request, in order.
	inbox   []wire.Message
	done    bool
	err     error
	onReply func()
	// started and active are when the wait began, and when the server last showed progress.
	started, active time.Time
	timeout         time.Duration
	timer           *time.Timer
}

// firstID is far from the ids that servers give their own requests, so that the
// answer to one of those, logged on stdout, is not taken for a reply.
const firstID = 1_000_000

func newConn(spec *config.Resolved, log *Log, maxMessage func() int, updated func(wire.Object)) *conn {
	c := &conn{
		spec: spec, log: log, maxMessage: maxMessage, updated: updated, exchanges: map[int64]*exchange{}, lastID: firstID,
		attached: make(chan struct{}), listChanged: make(chan struct{}, 1), doubted: make(chan struct{}, 1),
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c
}

func (c *conn) attach(l link) {
	c.link = l
	close(c.attached)
}

// protocol returns the agreed revision, or "" during the handshake.
func (c *conn) protocol() string {
	if version := c.version.Load(); version != nil {
		return *version
	}
	return ""
}

func (c *conn) modern() bool { return c.protocol() >= wire.Modern }

func (c *conn) alive() bool { return !c.ending.Load() }

func (c *conn) suspect() { notify.Wake(c.doubted) }

// spawn runs work that ends with c.ctx, and that close waits for.
func (c *conn) spawn(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		go work() // it finds its context ended, and only cleans up
		return
	}
	c.workers.Go(work)
}

var errNotSent = failf(ActionReconnect, remedyReconnect, "The connection ended").as(kindStale)

// open begins an exchange. expire is called if it times out.
func (c *conn) open(caller *Caller, timeout time.Duration, expire context.CancelCauseFunc) (*exchange, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil || !c.alive() {
		return nil, errNotSent
	}
	c.lastID++
	now := time.Now()
	ex := &exchange{id: c.lastID, caller: caller, wake: make(chan struct{}, 1), started: now, active: now, timeout: timeout}
	if timeout > 0 {
		ex.timer = time.AfterFunc(timeout, func() { c.checkTime(ex, expire) })
	}
	c.exchanges[ex.id] = ex
	c.audience.begin(caller)
	ex.otherRoots = c.roots.outdated(caller)
	return ex, nil
}

func (c *conn) inFlight() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.exchanges)
}

func (c *conn) forget(ex *exchange) {
	c.mu.Lock()
	delete(c.exchanges, ex.id)
	if !ex.done && ex.caller != nil {
		c.audience.abandon(ex, c.spec.Sharing)
	}
	if ex.done = true; ex.timer != nil {
		ex.timer.Stop()
	}
	c.withdrawNeedless()
	unread := ex.inbox
	c.mu.Unlock()
	for _, m := range unread {
		if m.Method != "" && m.ID != nil {
			c.decline(m.ID)
		}
	}
}

// maxInbox bounds the notifications held for a caller that is slow to take them.
const maxInbox = 4096

// deliver queues a message for the goroutine that waits on ex, and reports whether it could. It never blocks.
func (c *conn) deliver(ex *exchange, m wire.Message) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ex.done || len(ex.inbox) >= maxInbox && !m.IsReply() {
		return false
	} else if m.Method == wire.Progress {
		ex.active = time.Now()
	}
	if ex.inbox, ex.done = append(ex.inbox, m), m.IsReply(); ex.done && ex.onReply != nil {
		ex.onReply()
	}
	notify.Wake(ex.wake)
	return true
}

// abort ends an exchange that will get no reply.
func (c *conn) abort(ex *exchange, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ex.abort(err)
}

func (ex *exchange) abort(err error) {
	if !ex.done {
		ex.done, ex.err = true, err
		notify.Wake(ex.wake)
	}
}

func (c *conn) take(ex *exchange) (inbox []wire.Message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inbox, ex.inbox = ex.inbox, nil
	return inbox, ex.err
}

func (c *conn) answered(ex *exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return ex.done
}

func (c *conn) beforeReply(ex *exchange, hook func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ex.onReply = hook
}

// fail ends the connection, and with it every request in flight.
func (c *conn) fail(f *Failure) {
	c.ending.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel(f)
	for _, ex := range c.exchanges {
		ex.abort(c.failure().sent())
	}
}

// failure says why the connection ended.
func (c *conn) failure() *Failure {
	f, _ := errors.AsType[*Failure](context.Cause(c.ctx))
	return f
}

func (c *conn) announce() {
	c.announced.Add(1)
	notify.Wake(c.listChanged)
}

// drain waits for the calls in flight, which a server that takes no more may still answer.
func (c *conn) drain(ctx context.Context) {
	for busy := true; busy && sleep(ctx, 50*time.Millisecond); {
		c.mu.Lock()
		busy = len(c.callers()) > 0
		c.mu.Unlock()
	}
}

var errClosed = failf("", "", "The console closed the connection")

func (c *conn) close() {
	c.fail(errClosed)
	if c.link != nil {
		c.link.close()
	}
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.workers.Wait()
}
