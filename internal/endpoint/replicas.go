package endpoint

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/cluster"
	"mcpconsole/internal/wire"
)

// others reaches what other replicas hold of a client: its calls, their
// questions, and its stream, with which its subscriptions are kept.
type others struct {
	act       cluster.Operation[clientAct, struct{}]
	subscribe cluster.Operation[clientAct, wire.Reply]
	handOver  cluster.Operation[clientAddress, []string]
	// tell is nil if there can be no other replica.
	tell func(clientNotice)

	forward cluster.Operation[forwarded, struct{}]
	write   cluster.Operation[responsePart, struct{}]
	// awaiting has the *outlet of each forwarded request, by its key.
	awaiting sync.Map
}

type clientAddress struct{ Session, Client string }

func (c *client) address() clientAddress { return clientAddress{c.session.ID, c.id} }

// clientAct is a legacy client's message that bears on what some replica holds. Without a Method it is an answer.
type clientAct struct {
	To            clientAddress
	Method, Value string
	ID            wire.Raw
	Answer        wire.Reply
}

type clientNotice struct {
	To     clientAddress
	Method string
	Params wire.Object
}

func (h *Handler) joinReplicas(c *cluster.Cluster) {
	if c.Shared() {
		h.others.tell = cluster.Hear(c, "client notice", func(n clientNotice) {
			if c := h.streaming(n.To); c != nil {
				c.feed.post(n.Method, n.Params)
			}
		})
	}
	h.others.act = cluster.Handle(c, "client act", func(_ context.Context, act clientAct) (struct{}, error) {
		if session := h.gateway.SessionByID(act.To.Session); session != nil {
			if c := h.findClient(session, act.To.Client); c != nil {
				c.do(act)
			}
		}
		return struct{}{}, nil
	})
	h.others.subscribe = cluster.Handle(c, "client subscribe", func(ctx context.Context, act clientAct) (wire.Reply, error) {
		if c := h.streaming(act.To); c != nil {
			return c.subscribe(ctx, h.gateway.Subscribe, act.Value), nil
		}
		return wire.Reply{}, nil
	})
	h.others.handOver = cluster.Handle(c, "client hand over", func(_ context.Context, of clientAddress) ([]string, error) {
		if c := h.known(of); c != nil {
			return c.unsubscribeAll(), nil
		}
		return nil, nil
	})
	h.others.write = cluster.Handle(c, "response part", h.takePart)
	h.others.forward = cluster.Handle(c, "forward", h.serveForwarded)
}

func (h *Handler) known(at clientAddress) *client {
	return h.clients.get(h.gateway.SessionByID(at.Session), at.Client)
}

func (h *Handler) streaming(at clientAddress) *client {
	if c := h.known(at); c != nil && c.streams.Load() > 0 {
		return c
	}
	return nil
}

// act does what a client asks, here and on every other replica that it may concern.
func (h *Handler) act(ctx context.Context, c *client, act clientAct) error {
	if c.do(act) || c.sse != nil {
		return nil
	}
	act.To = c.address()
	_, err := h.others.act.AskAll(ctx, act)
	return err
}

// do reports whether that was all, as it is for a call or question that was found.
func (c *client) do(act clientAct) bool {
	switch act.Method {
	case "":
		return c.answered(act.ID, act.Answer)
	case wire.Cancelled:
		return c.cancel(act.ID)
	case wire.RootsChanged:
		c.rootsChanged()
	case wire.SetLevel:
		c.level.Store(&act.Value)
	case wire.Unsubscribe:
		c.unsubscribe(act.Value)
	case http.MethodDelete:
		c.end()
	}
	return false
}

// subscribe follows a resource on the replica that has the client's stream, or here until one has.
func (h *Handler) subscribe(ctx context.Context, c *client, uri string) wire.Reply {
	if c.streams.Load() == 0 {
		replies, err := h.others.subscribe.AskAll(ctx, clientAct{To: c.address(), Value: uri})
		if err != nil {
			return wire.Fail(jsonrpc.CodeInternalError, "%v", err)
		}
		if at := slices.IndexFunc(replies, func(r wire.Reply) bool { return r.Result != nil || r.Error != nil }); at >= 0 {
			return replies[at]
		}
	}
	return c.subscribe(ctx, h.gateway.Subscribe, uri)
}

// gatherSubscriptions moves a client's subscriptions to its new stream.
func (h *Handler) gatherSubscriptions(ctx context.Context, c *client) {
	ctx = context.WithoutCancel(ctx)                          // what was handed over is nowhere else
	followed, _ := h.others.handOver.AskAll(ctx, c.address()) // without the database, the stream still carries list changes
	for _, uri := range slices.Concat(followed...) {
		c.subscribe(ctx, h.gateway.Resubscribe, uri)
	}
}
