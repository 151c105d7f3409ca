package node

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// maxQuestions bounds those that one call may have open.
const maxQuestions = 64

var errNobodyToAsk = wire.Fail(jsonrpc.CodeInvalidRequest, "The console puts no more questions to this client")

// Call sends a request once. From then on, only the node can say that it did not run.
func (h *host) Call(ctx context.Context, party upstream.Party, req upstream.Request) (wire.Reply, error) {
	o := order{Verb: verbCall, Party: party, HasPermit: req.Permit != nil}
	var peer upstream.Peer
	if c := req.Caller; c != nil {
		peer, o.Caller = c.Peer, &caller{c.Session, c.Rounds, c.Info, c.Capabilities, c.LogLevel, c.Roots, c.Peer != nil, c.Aside != nil}
		if c.Aside != nil {
			h.asides.Store(c.Session, c.Aside)
		}
	}
	s, err := h.begin(ctx, o, h.obeyed.Load())
	if err != nil {
		return wire.Reply{}, err
	}
	defer s.end()
	defer s.endWith(ctx)()
	if err := s.send(kindMessage, wire.Request(nil, req.Method, req.Params)); err != nil {
		return wire.Reply{}, h.broke(ctx, err, true)
	}
	return h.converse(ctx, s, peer, req.Permit)
}

// converse passes on what comes before a reply, in order, and returns that reply. peer and permit may be nil.
func (h *host) converse(ctx context.Context, s *stream, peer upstream.Peer, permit upstream.Permit) (wire.Reply, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var open sync.Map
	places := make(chan struct{}, maxQuestions)
	for {
		k, body, err := h.next(ctx, s)
		if err != nil {
			return wire.Reply{}, err
		}
		switch k {
		case kindRelisting:
			number, _ := decode[int64](body)
			h.link.relisting.Store(&relisting{number, time.Now()})
			continue
		case kindWithdrawn:
			if withdraw, ok := open.Load(string(body)); ok {
				withdraw.(context.CancelFunc)()
			}
			continue
		}
		switch m, err := parse(body); {
		case err != nil:
			return wire.Reply{}, h.broke(ctx, err, true)
		case m.IsReply():
			return m.Reply, nil
		case m.ID == nil:
			if peer != nil {
				peer.Notify(m.Method, m.Params)
			}
		case m.Method == methodPermit && permit != nil:
			if !permit.Holds() {
				return wire.Reply{}, upstream.ErrPermitLapsed
			}
			permit = nil // the call may run from here on, and so must never be sent again
			_ = s.send(kindMessage, wire.Response(m.ID, wire.Result(wire.Object{})))
		case len(places) == maxQuestions:
			_ = s.send(kindMessage, wire.Response(m.ID, wire.Fail(jsonrpc.CodeInvalidRequest, "The call is at the limit of %d open questions", maxQuestions)))
		case peer == nil:
			_ = s.send(kindMessage, wire.Response(m.ID, errNobodyToAsk)) // a stream that fails shows in the next read
		default:
			question, withdraw := context.WithCancel(ctx)
			open.Store(string(m.ID), withdraw)
			places <- struct{}{}
			asking.Go(func() {
				defer func() { withdraw(); open.Delete(string(m.ID)); <-places }()
				if answer := peer.Ask(question, m.Params); question.Err() == nil {
					defer s.endWith(ctx)() // a node that has replied may never read this
					_ = s.send(kindMessage, wire.Response(m.ID, answer))
				}
			})
		}
	}
}

// follower is the peer of a subscription.
type follower func(params wire.Object)

func (f follower) Notify(_ string, params wire.Object) { f(params) }

func (follower) Ask(context.Context, wire.Object) wire.Reply { return errNobodyToAsk }
