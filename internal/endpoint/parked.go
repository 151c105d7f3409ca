package endpoint

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

const (
	// statePrefix tells the console's requestState from a modern server's, which is passed through.
	statePrefix = "mcp-console:"
	parkedFor   = 10 * time.Minute
)

// isParked reports whether a requestState is this console's. A server may be a
// console too, so each ends its own with a mark that its replicas share.
func (h *Handler) isParked(state string) bool {
	_, mark, marked := strings.Cut(state, "@")
	return strings.HasPrefix(state, statePrefix) && (!marked || mark == h.gateway.Mark())
}

// parkable is a modern client's call that can outlive its HTTP request. When a
// legacy server asks something, the call stays open here while the client gets
// input_required, and goes on when the client comes back with the answers.
type parkable struct {
	// identity is what the request that resumes it must have in common with the first.
	identity [3]string
	cancel   context.CancelFunc
	// open ends when the console begins to stop.
	open context.Context
	// attending is the request that now waits for the call, if any.
	attending atomic.Pointer[request]
	questions chan question
	done      chan wire.Reply
}

type question struct {
	requests wire.Object
	answers  chan wire.Reply
}

// parking is a call while the client works on a question.
type parking struct {
	call *parkable
	question
	expiry *time.Timer
}

func (r *request) identity() [3]string {
	subject, _ := wire.Subject(r.Method, r.Params)
	return [3]string{r.session.ID, r.Method, subject}
}

func (r *request) startParkable(ctx context.Context, relayed gateway.Request) {
	life, cancel := context.WithCancel(r.handler.life)
	call := &parkable{identity: r.identity(), cancel: cancel, open: r.handler.open, questions: make(chan question), done: make(chan wire.Reply, 1)}
	call.attending.Store(r)
	relayed.Caller.Peer = call
	go func() {
		defer cancel()
		call.done <- r.handler.gateway.Relay(life, r.session, relayed)
	}()
	r.attend(ctx, call)
}

func (r *request) attend(ctx context.Context, call *parkable) {
	defer call.attending.CompareAndSwap(r, nil)
	select {
	case reply := <-call.done:
		r.send(reply)
	case q := <-call.questions:
		r.park(call, q)
	case <-ctx.Done():
		call.cancel()
		r.send(<-call.done)
	}
}

func (r *request) park(call *parkable, q question) {
	state, parked := statePrefix+r.handler.newHandle()+"@"+r.handler.gateway.Mark(), &r.handler.parked
	parked.Store(state, &parking{call, q, time.AfterFunc(parkedFor, func() {
		parked.Delete(state)
		call.cancel()
	})})
	r.send(wire.Result(wire.Object{
		{Name: "resultType", Value: wire.Quote("input_required")},
		{Name: "inputRequests", Value: q.requests.Raw()},
		{Name: "requestState", Value: wire.Quote(state)},
	}))
}

func (r *request) resume(ctx context.Context, state string) {
	if r.forward(ctx, strings.TrimPrefix(state, statePrefix), forwarded{Body: wire.Request(r.ID, r.Method, r.Params)}) {
		return
	}
	found, _ := r.handler.parked.Load(state)
	p, ok := found.(*parking)
	if !ok || p.call.identity != r.identity() || !r.handler.parked.CompareAndDelete(state, p) || !p.expiry.Stop() {
		r.send(wire.Fail(jsonrpc.CodeInvalidParams, "That requestState has expired, was already used, belongs to another request, or was held by a console that has stopped"))
		return
	}
	responses := r.Params.Open("inputResponses")
	if slices.ContainsFunc(p.requests, func(asked wire.Member) bool { return responses.Get(asked.Name).Kind() != '{' }) {
		r.park(p.call, p.question)
		return
	}
	p.call.attending.Store(r)
	p.answers <- wire.Result(responses)
	r.attend(ctx, p.call)
}

func (call *parkable) Notify(method string, params wire.Object) {
	if r := call.attending.Load(); r != nil {
		modernPeer{r}.Notify(method, params)
	}
}

func (call *parkable) Ask(ctx context.Context, requests wire.Object) wire.Reply {
	defer context.AfterFunc(call.open, call.cancel)()
	q := question{requests, make(chan wire.Reply, 1)}
	select {
	case call.questions <- q:
	case <-ctx.Done():
		return errNoAnswer
	}
	select {
	case answers := <-q.answers:
		return answers
	case <-ctx.Done():
		return errNoAnswer
	}
}

var errNoAnswer = wire.Fail(jsonrpc.CodeInternalError, "The client did not answer")
