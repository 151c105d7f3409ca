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
