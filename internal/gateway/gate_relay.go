package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// Request is a tools/call, prompts/get, resources/read or completion/complete,
// with exposed names. Params has no member of wire.ProtocolMeta.
type Request struct {
	Method string
	Params wire.Object
	Caller *Caller
	// send, if set, takes the place of a plain call to the server.
	send func(ctx context.Context, v *view, r route) (wire.Reply, error)
}

// maxLoggedPayload cuts the arguments and results of a server with logPayloads.
const maxLoggedPayload = 64 << 10

// Relay takes one request through the gate to its server, and returns once it
// is in the call log. It is the only way to a server's tools.
func (g *Gateway) Relay(ctx context.Context, s *Session, req Request) wire.Reply {
	g.inFlight.Add(1)
	defer g.inFlight.Add(-1)
	if g.stopping.Load() {
		return wire.Fail(jsonrpc.CodeInternalError, Stopping)
	}
	began := time.Now()
	settings := s.settings.Load()
	name, named := wire.Subject(req.Method, req.Params)
	if !named {
		name = req.Params.Text("uri") + req.Params.Open("ref").Text("name") + req.Params.Open("ref").Text("uri")
	}
	c := relayed{
		gateway: g, session: s, req: req,
		row: store.Call{SessionID: s.ID, Session: settings.row.Name, UserID: settings.row.OwnerID, Method: req.Method, Name: plain.Cut(name, maxQuotedName)},
	}
	if refusal := g.unable(ctx); refusal != "" {
		return wire.Fail(jsonrpc.CodeInternalError, "%s", refusal)
	}
	g.store.CountInFlight(1)
	defer g.store.CountInFlight(-1)
	reply := c.open(ctx)
	c.row.DurationUs = time.Since(began).Microseconds()
	if c.row.Detail != "" {
		c.row.Detail = plain.Line(g.options.Redactor.Text(c.row.Detail), 500)
	}
	g.count(&c.row)
	// A call that ran returns its result even if its row has to wait.
	g.report("write the call log", g.store.LogCall(&c.row))
	g.activity.Notify()
	return reply
}

// unable says why no call at all may run now.
func (g *Gateway) unable(ctx context.Context) string {
	if err := g.cluster.Current(ctx); err != nil {
		return err.Error()
	}
	if err := g.store.CallLogWritable(); err != nil {
		g.report("write the call log", err)
		return "The console cannot write its call log, so it runs no calls. Nothing was sent."
	}
	return ""
}

// relayed is one request on its way through the gate.
type relayed struct {
	gateway *Gateway
	session *Session
	req     Request
	row     store.Call
	// view and grants are what the request was decided from.
	view   *view
	grants *grantTable
}

// Holds is upstream.Permit's.
func (c *relayed) Holds() bool {
	g, s := c.gateway, c.session
	return g.cluster.IsCurrent() && !s.Revoked() && g.viewOf(s) == c.view && g.grants.Load() == c.grants
}

func (c *relayed) run(ctx context.Context) wire.Reply {
	g, s := c.gateway, c.session
	defer s.inFlight.Add(-1)
	if limit := g.Limits().CallsPerSession; int(s.inFlight.Add(1)) > limit {
		return c.refuse(wire.Fail(jsonrpc.CodeInvalidRequest, "This session is at its limit of %d calls in flight (limits.callsPerSession). Nothing was sent.", limit))
	}
	var approved *upstream.Tool
	for {
		v, r, err := g.findRoute(ctx, s, c.req)
		if r.offer != nil {
			c.row.Server = r.offer.Key()
		}
		if err != nil {
			return c.fail(ctx, r.offer, err)
		} else if r.gate == nil {
			return c.refuse(r.refusal)
		}
		if !g.cluster.IsCurrent() { // finding the route may have waited for a server
			if refusal := g.unable(ctx); refusal != "" {
				return c.stop(store.Failed, refusal)
			}
			continue
		}
		c.view, c.grants = v, g.grants.Load()
		decision := v.decide(r.gate)
		switch {
		case s.Revoked():
			return c.refuse(wire.Fail(jsonrpc.CodeInvalidRequest, "This session has been revoked."))
		case decision.Verdict == policy.Deny:
			return c.refuse(wire.Fail(jsonrpc.CodeInvalidParams, "%s is not available to this session. %s", plain.Line(c.row.Name, maxQuotedName),
				decisionFor(s.settings.Load().owner, *decision).Reason))
		case r.offer.absent:
			return c.stop(store.Failed, fmt.Sprintf("Server %s is down. %s The call did not run.", r.offer.Name, r.offer.offline()))
		case approved != nil && approved.Hash() != r.tool.Hash():
			return c.stop(store.Denied, "The tool changed while the call waited for approval, so it was not run.")
		// A completion or a subscription only prepares for a request that will be asked about itself.
		case approved != nil || decision.Verdict == policy.Allow || c.req.Method == wire.Complete || c.req.Method == wire.Subscribe ||
			!decision.EveryTime && g.granted(s, v, r):
			if reply, settled := c.dispatch(ctx, v, r); settled {
				return reply
			}
			continue
		case r.offer.live != nil && r.offer.live.OpenOwnAccount(ctx, s.party(v)):
			continue // an approval is of the tool as the caller's own account has it
		}
		if refusal := g.hold(ctx, s, c.req, v, r); ctx.Err() != nil {
			return c.stop(store.Cancelled, "The call was cancelled while it waited for approval. It was not run.")
		} else if refusal != "" {
			return c.stop(store.Denied, refusal)
		}
		// Policy is checked again, as it may have changed during the wait. The
		// approval covers the rounds of input that the call may go on to need.
		if approved = r.tool; c.req.Caller != nil {
			caller := *c.req.Caller
			caller.Rounds, c.req.Caller = false, &caller
		}
	}
}

// dispatch sends the request. settled is false if it had to wait, and was held back as policy changed meanwhile.
func (c *relayed) dispatch(ctx context.Context, v *view, r route) (reply wire.Reply, settled bool) {
	var err error
	switch {
	case r.answer != nil:
		reply = wire.Result(r.answer)
	case c.req.send != nil:
		reply, err = c.req.send(ctx, v, r)
	default:
		reply, err = r.offer.live.Call(ctx, c.session.party(v), upstream.Request{
			Method: r.method, Params: r.params, Mirror: r.tool.Mirror, Caller: c.req.Caller, Permit: c,
		})
	}
	if errors.Is(err, upstream.ErrPermitLapsed) {
		return reply, false
	}
	if r.offer.Entry.LogPayloads {
		c.row.Arguments = c.gateway.loggable(c.req.Params.Get("arguments"))
		c.row.Result = c.gateway.loggable(reply.Result) + c.gateway.loggable(reply.Error)
	}
	if err != nil {
		return c.fail(ctx, r.offer, err), true
	}
	// A server's error text may quote the arguments, so only its code is logged.
	if c.row.Outcome = store.OK; reply.Error != nil {
		c.row.Outcome, c.row.Detail = store.Errored, fmt.Sprintf("JSON-RPC error %d", reply.Code())
	} else if wire.IsTrue(reply.Fields.Get("isError")) {
		c.row.Outcome = store.Errored
	}
	if c.gateway.learnLinks(ctx, c.session, r.offer, reply); r.finish != nil {
		return r.finish(reply), true
	}
	return reply, true
}

func (g *Gateway) loggable(payload wire.Raw) string {
	return plain.Cut(g.options.Redactor.Text(plain.Cut(string(payload), 2*maxLoggedPayload)), maxLoggedPayload)
}

func (c *relayed) refuse(reply wire.Reply) wire.Reply {
	c.row.Outcome, c.row.Detail = store.Denied, reply.ErrorMessage()
	return reply
}

// stop ends a request with an explanation. For a tool that is a result, which
// clients pass on to the model.
func (c *relayed) stop(outcome Outcome, message string) wire.Reply {
	if c.row.Outcome, c.row.Detail = outcome, message; c.req.Method == wire.CallTool {
		return wire.ToolText(message, true)
	}
	return wire.Fail(jsonrpc.CodeInternalError, "%s", message)
}

func (c *relayed) fail(ctx context.Context, o *offer, err error) wire.Reply {
	f, failed := errors.AsType[*upstream.Failure](err)
	if ctx.Err() != nil && c.gateway.stopping.Load() {
		return c.stop(store.Cancelled, stoppedRunning)
	} else if !failed || ctx.Err() != nil {
		return c.stop(store.Cancelled, "The call was cancelled before it was answered. If it had reached the server, its outcome is unknown.")
	}
	reason := strings.TrimSuffix(reasonFor(c.session.settings.Load().owner, f.Status), ".")
	if f.Action == ActionSignIn {
		return c.stop(store.Failed, c.gateway.signInAdvice(o.server, reason))
	}
	if f.Sent {
		return c.stop(store.Failed, fmt.Sprintf("Server %s gave no answer, outcome unknown: %s. The call may have run, and was not sent again.", o.Name, reason))
	}
	return c.stop(store.Failed, fmt.Sprintf("Server %s is down (%s): %s. The call did not run.", o.Name, f.State, reason))
}
