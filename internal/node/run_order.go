package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// relayed are the only methods that a console can have sent to a server.
var relayed = []string{wire.CallTool, wire.GetPrompt, wire.ReadResource, wire.Complete}

// declined explains an order that was not carried out.
func declined(format string, args ...any) error {
	return &upstream.Failure{Status: upstream.Status{State: upstream.Unreachable, Reason: fmt.Sprintf(format, args...)}}
}

// exchange is the node's end of one order's stream.
type exchange struct {
	*uplink
	*stream
	order
	server *local
	limit  int
	// answers holds, by id, a channel for each open question.
	answers      sync.Map
	lastQuestion atomic.Int64
}

// obey carries out one order. It is cancelled if the console ends the stream.
func (u *uplink) obey(ctx context.Context, s *stream) {
	u.calls.Add(1)
	counted := sync.OnceFunc(func() { u.calls.Add(-1) })
	defer counted()
	var listening sync.WaitGroup
	defer listening.Wait()
	defer s.end()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.endWith(ctx)()

	x := &exchange{uplink: u, stream: s, limit: u.hosting.Load().limits.MessageBytes}
	request, err := x.read()
	taken := err == nil
	if taken {
		listening.Go(func() { defer cancel(); x.listen() })
		if x.Verb == verbSubscribe {
			counted() // it is not waited for
		}
		err = x.carryOut(ctx, request)
	}
	if f, failed := errors.AsType[*upstream.Failure](err); failed {
		if x.server != nil {
			f = &upstream.Failure{Status: x.server.veil.status(f.Status), Sent: f.Sent}
		}
		_ = s.sendValue(kindFailure, failure{f.Status, f.Sent})
		if !taken {
			_, _ = io.Copy(io.Discard, s) // the console reads nothing until it has sent all
		}
	}
}

// read takes in the order, with its request if it has one, and finds its server.
func (x *exchange) read() (request wire.Message, err error) {
	_, body, err := x.receive(x.limit)
	if err == nil {
		x.order, err = decode[order](body)
	}
	if err == nil && x.Verb == verbCall {
		if _, body, err = x.receive(x.limit); err == nil {
			request, err = parse(body)
		}
	}
	switch x.server = x.hosting.Load().byName[strings.ToLower(x.Server)]; {
	case err != nil:
		return request, declined("The node did not take the request: %v", err)
	case x.stopping.Load():
		return request, declined("The node is stopping")
	case x.server == nil || x.server.Instance != x.Instance:
		return request, declined("The server has just been changed on the node")
	}
	return request, nil
}

// listen takes the answers to questions, until the stream ends.
func (x *exchange) listen() {
	for {
		_, body, err := x.receive(x.limit)
		if err != nil {
			return
		} else if m, err := parse(body); err != nil {
			return
		} else if answer, open := x.answers.LoadAndDelete(string(m.ID)); open {
			answer.(chan wire.Reply) <- m.Reply
		}
	}
}

func (x *exchange) carryOut(ctx context.Context, request wire.Message) (err error) {
	switch live := x.server.live; x.Verb {
	case verbCall:
		return x.call(ctx, request)
	case verbSubscribe:
		return x.follow(ctx)
	case verbProbe:
		return x.probe(ctx)
	case verbAwait:
		err = live.Await(ctx, x.Party)
	case verbDrop:
		if x.Subject != "" { // the status connection is nobody's to drop
			live.Drop(x.Subject)
		}
	case verbReconnect:
		x.repeat.Store(true)
		x.reload()
		live.Reconnect()
	default:
		err = declined("The node does not know the order %q", plain.Line(string(x.Verb), 40))
	}
	return x.replyUnless(err, wire.Result(wire.Object{}))
}

func (x *exchange) replyUnless(err error, reply wire.Reply) error {
	if err != nil {
		return err
	}
	return x.send(kindMessage, wire.Response(wire.Raw("0"), reply))
}

func (x *exchange) call(ctx context.Context, m wire.Message) error {
	live, req := x.server.live, upstream.Request{Method: m.Method, Params: m.Params}
	if !slices.Contains(relayed, m.Method) || m.Params.Ambiguous() {
		return declined("The node does not relay this request")
	}
	if name := m.Params.Text("name"); m.Method == wire.CallTool {
		if policy.Filter(x.server.Entry.ToolFilter, name).Verdict != policy.Allow {
			return declined("The server's toolFilter on the node leaves this tool out")
		}
		if catalog := cmp.Or(live.OwnCatalog(x.Party), live.Catalog()); catalog != nil {
			if i := slices.IndexFunc(catalog.Tools, func(t *upstream.Tool) bool { return t.Name == name }); i >= 0 {
				req.Mirror = catalog.Tools[i].Mirror
			}
		}
	}
	if c := x.Caller; c != nil {
		req.Caller = &upstream.Caller{Session: c.Session, Rounds: c.Rounds, Info: c.Info, Capabilities: c.Capabilities, LogLevel: c.LogLevel, Roots: c.Roots}
		if c.HasPeer {
			req.Caller.Peer = x
		}
		if c.HasAside {
			req.Caller.Aside = x.aside(asideAddress{x.Server, c.Session})
		}
	}
	if x.HasPermit {
		req.Permit = permit(func() bool { return x.put(ctx, methodPermit, wire.Object{}).Error == nil })
	}
	reply, err := live.Call(ctx, x.Party, req)
	if live.Relisting(x.Party) != nil {
		// The client may ask for a new tool as soon as it has this reply.
		number := x.relistings.Add(1)
		_ = x.sendValue(kindRelisting, number)
		defer x.awaitListing(context.WithoutCancel(ctx), number)
	}
	return x.replyUnless(err, reply)
}

// permit is an upstream.Permit.
type permit func() bool

func (p permit) Holds() bool { return p() }

func (x *exchange) awaitListing(ctx context.Context, number int64) {
	ctx, cancel := context.WithTimeout(ctx, relistPatience)
	defer cancel()
	x.server.live.AwaitListing(ctx, x.Party)
	x.relisted.Store(number)
	x.manager.Changed.Notify()
}

// Notify is upstream.Peer's. If the stream has failed, the call is cancelled.
func (x *exchange) Notify(method string, params wire.Object) {
	_ = x.send(kindMessage, wire.Request(nil, method, params))
}

// Ask is upstream.Peer's.
func (x *exchange) Ask(ctx context.Context, requests wire.Object) wire.Reply {
	return x.put(ctx, methodAsk, requests)
}

// put asks the console, and waits for its answer.
func (x *exchange) put(ctx context.Context, method string, params wire.Object) wire.Reply {
	id, answer := strconv.FormatInt(x.lastQuestion.Add(1), 10), make(chan wire.Reply, 1)
	x.answers.Store(id, answer)
	defer x.answers.Delete(id)
	_ = x.send(kindMessage, wire.Request(wire.Raw(id), method, params))
	select {
	case reply := <-answer:
		return reply
	case <-ctx.Done():
		_ = x.send(kindWithdrawn, []byte(id))
		return wire.Fail(jsonrpc.CodeInternalError, "The client gave no answer")
	}
}

func (x *exchange) follow(ctx context.Context) error {
	updates := make(chan wire.Object, maxAsides)
	stop, refusal, err := x.server.live.Subscribe(ctx, x.Party, x.Subject, func(params wire.Object) {
		select {
		case updates <- params:
		default:
		}
	})
	if stop == nil {
		return x.replyUnless(err, refusal)
	}
	defer stop()
	for err = x.replyUnless(nil, wire.Result(wire.Object{})); err == nil; {
		select {
		case params := <-updates:
			x.Notify(wire.ResourceUpdated, params)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// probe starts nothing that the node's own file holds back.
func (x *exchange) probe(ctx context.Context) error {
	if x.server.spec == nil {
		return &upstream.Failure{Status: x.server.live.Status()}
	}
	found := x.manager.Probe(ctx, x.server.spec, "", func([]upstream.Step) {})
	result := probed{Status: x.server.veil.status(found.Status), Steps: found.Steps}
	for i, step := range result.Steps {
		if step.Name != upstream.StepHandshake && step.Name != upstream.StepList {
			result.Steps[i].Found = "" // a path, a host or an address
		}
	}
	if found.Catalog != nil {
		result.Listings = upstream.Offers{"": found.Catalog}.Listings()
	}
	return x.sendValue(kindProbed, result)
}
