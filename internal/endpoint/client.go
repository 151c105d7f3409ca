package endpoint

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// maxSubscriptions bounds the resources that one client or one stream follows.
const maxSubscriptions = 1000

var errTooManySubscriptions = wire.Fail(jsonrpc.CodeInvalidParams, "A client may follow at most %d resources", maxSubscriptions)

// client is what a legacy client has set up since it initialized. A call needs
// none of it to have been kept: it is made again from the Mcp-Session-Id.
type client struct {
	session *gateway.Session
	id      string
	hello   atomic.Pointer[hello]
	level   atomic.Pointer[string]
	// roots is new for each client, and after each change of its roots.
	roots atomic.Int64
	feed  feed
	// aside is notify, bound once.
	aside func(method string, params wire.Object)
	// tell passes a notification to the other replicas, if there can be any.
	tell func(clientNotice)
	// life ends when the client says goodbye or is forgotten.
	life   context.Context
	end    context.CancelFunc
	usedAt atomic.Int64
	// streams counts its open GET streams, and sse is the only one on the old SSE transport.
	streams atomic.Int32
	sse     *outlet

	mu            sync.Mutex
	calls         map[string]*context.CancelFunc
	questions     map[string]chan wire.Reply
	subscriptions map[string]context.CancelFunc
}

func (h *Handler) newClient(session *gateway.Session, id string, greeting *hello) *client {
	c := &client{
		session: session, id: id, tell: h.others.tell, feed: newFeed(), calls: map[string]*context.CancelFunc{},
		questions: map[string]chan wire.Reply{}, subscriptions: map[string]context.CancelFunc{},
	}
	c.life, c.end = context.WithCancel(h.life)
	c.aside = c.notify
	c.hello.Store(greeting)
	c.level.Store(new(""))
	c.rootsChanged()
	c.touch()
	return c
}

func (c *client) rootsChanged() { c.roots.Store(rand.Int64()) }

func (c *client) touch() { c.usedAt.Store(time.Now().UnixNano()) }

func (c *client) notify(method string, params wire.Object) {
	switch {
	case !wanted(*c.level.Load(), method, params):
	case c.tell != nil && c.streams.Load() == 0:
		c.tell(clientNotice{c.address(), method, params})
	default:
		c.feed.post(method, params)
	}
}

// track lets notifications/cancelled find a call, until the returned function is called.
func (c *client) track(id wire.Raw, cancel *context.CancelFunc) func() {
	key := string(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[key] = cancel
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.calls[key] == cancel {
			delete(c.calls, key)
		}
	}
}

func (c *client) cancel(id wire.Raw) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancel := c.calls[string(id)]
	if cancel != nil {
		(*cancel)()
	}
	return cancel != nil
}

func (c *client) expect(id wire.Raw) (answer <-chan wire.Reply, forget func()) {
	reply := make(chan wire.Reply, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.questions[string(id)] = reply
	return reply, func() { c.answered(id, errNoAnswer) }
}

func (c *client) answered(id wire.Raw, reply wire.Reply) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.questions[string(id)]
	if waiting != nil {
		delete(c.questions, string(id))
		waiting <- reply
	}
	return waiting != nil
}

// subscriber is the gateway's Subscribe or Resubscribe.
type subscriber func(ctx, life context.Context, s *gateway.Session, uri string, updated func(params wire.Object)) wire.Reply

func (c *client) subscribe(ctx context.Context, follow subscriber, uri string) wire.Reply {
	life, end := context.WithCancel(c.life)
	reply := follow(ctx, life, c.session, uri, func(params wire.Object) { c.feed.post(wire.ResourceUpdated, params) })
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case reply.Error != nil || c.subscriptions[uri] != nil:
		end()
	case len(c.subscriptions) >= maxSubscriptions:
		end()
		return errTooManySubscriptions
	default:
		c.subscriptions[uri] = end
	}
	return reply
}

func (c *client) unsubscribe(uri string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if end := c.subscriptions[uri]; end != nil {
		delete(c.subscriptions, uri)
		end()
	}
}

// unsubscribeAll returns what the client followed.
func (c *client) unsubscribeAll() (uris []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for uri, end := range c.subscriptions {
		uris = append(uris, uri)
		end()
	}
	clear(c.subscriptions)
	return uris
}

func (c *client) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.streams.Load() == 0 && len(c.calls) == 0
}
