package upstream

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/version"
	"mcpconsole/internal/wire"
)

// Request is one request to relay. Params has no member of wire.ProtocolMeta.
type Request struct {
	Method string
	Params wire.Object
	// Mirror lists the arguments that a modern HTTP server wants in headers too.
	Mirror []wire.ParamHeader
	// Caller is nil for the console's own requests.
	Caller *Caller
	// Permit, if set, is asked again once the request has waited for its turn or for a connection.
	Permit Permit
}

// Permit is the decision on which a request is sent.
type Permit interface {
	// Holds reports whether nothing has changed that the decision was made from.
	Holds() bool
}

// ErrPermitLapsed reports that a request was not sent, and has to be decided on again.
var ErrPermitLapsed = errors.New("policy changed while the request waited")

// Caller is the client behind a request.
type Caller struct {
	// Session tells callers apart, so that no message goes to another's client.
	Session string
	// Rounds is set if the client answers an input_required result itself.
	Rounds       bool
	Info         wire.Raw
	Capabilities wire.Raw
	// LogLevel is empty unless the client asked for log messages.
	LogLevel string
	// Roots changes whenever the client's roots may have.
	Roots int64
	// Peer may be nil, if the client hears and answers nothing.
	Peer Peer
	// Aside, if set, takes notifications between calls. It must not block.
	Aside func(method string, params wire.Object)
}

// Peer is the way back to a client while its request is in flight.
type Peer interface {
	// Notify is called in order, and before the request returns.
	Notify(method string, params wire.Object)
	// Ask puts requests, shaped and keyed as inputRequests, to the client. Its
	// result is shaped as inputResponses. It may run beside Notify and itself.
	Ask(ctx context.Context, requests wire.Object) wire.Reply
}

func (c *Caller) can(method string, params wire.Object) bool {
	return c != nil && c.Peer != nil && wire.Declares(c.Capabilities, method, params)
}

// maxRounds stops a modern server that asks for input for ever.
const maxRounds = 32

var consoleInfo = wire.Encode(map[string]string{"name": version.Name, "version": version.Number})

// call sends a request in the server's era, and returns its final reply.
func (c *conn) call(ctx context.Context, req Request, timeout time.Duration) (wire.Reply, error) {
	if !c.modern() {
		c.raiseLogLevel(ctx, req.Caller, timeout)
		return c.roundTrip(ctx, req, timeout)
	}
	req.Params = req.Params.With("_meta", c.modernMeta(req).Raw())
	for round := range maxRounds {
		reply, err := c.roundTrip(ctx, req, timeout)
		if f, failed := errors.AsType[*Failure](err); failed && round > 0 {
			err = f.sent() // the earlier rounds did arrive
		}
		if err != nil || !reply.NeedsInput() || req.Caller != nil && req.Caller.Rounds {
			return reply, err
		}
		req.Params = req.Params.Without("inputResponses", "requestState")
		if state := reply.Fields.Get("requestState"); state != nil {
			req.Params = req.Params.With("requestState", state)
		}
		if requests := reply.Fields.Open("inputRequests"); len(requests) > 0 {
			answers := ask(ctx, req.Caller, requests)
			if answers.Error != nil {
				return answers, ctx.Err()
			}
			req.Params = req.Params.With("inputResponses", answers.Result)
		} else if !sleep(ctx, 100*time.Millisecond) {
			return wire.Reply{}, ctx.Err()
		}
	}
	return wire.Reply{}, failf(ActionLogs, remedyLogs, "The server still wanted input after %d rounds", maxRounds).sent()
}

func (c *conn) modernMeta(req Request) wire.Object {
	caller := cmp.Or(req.Caller, &Caller{})
	info, capabilities := caller.Info, caller.Capabilities
	if info == nil {
		info = consoleInfo
	}
	if capabilities == nil {
		capabilities = wire.Raw("{}")
	}
	meta := append(req.Params.Open("_meta"),
		wire.Member{Name: mcp.MetaKeyProtocolVersion, Value: wire.Quote(c.protocol())},
		wire.Member{Name: mcp.MetaKeyClientInfo, Value: info},
		wire.Member{Name: mcp.MetaKeyClientCapabilities, Value: capabilities})
	if caller.LogLevel != "" {
		meta = append(meta, wire.Member{Name: mcp.MetaKeyLogLevel, Value: wire.Quote(caller.LogLevel)})
	}
	return meta
}

// raiseLogLevel makes a legacy server at least as verbose as the caller wants.
// Each client's own level is applied on the way out.
func (c *conn) raiseLogLevel(ctx context.Context, caller *Caller, timeout time.Duration) {
	if caller == nil || caller.LogLevel == "" || c.hello.Capabilities.Logging == nil {
		return
	}
	wanted := wire.Severity(caller.LogLevel)
	c.mu.Lock()
	enough := c.severity != 0 && c.severity <= wanted
	if !enough {
		c.severity = wanted
	}
	c.mu.Unlock()
	if !enough {
		// The call is worth more than its log messages, so it goes ahead whatever happens here.
		params := wire.Object{{Name: "level", Value: wire.Quote(caller.LogLevel)}}
		_, _ = c.roundTrip(ctx, Request{Method: wire.SetLevel, Params: params}, min(timeout, 2*time.Second))
	}
}

// inputTimeout is how long a person may take over a server's question.
const inputTimeout = 10 * time.Minute

func ask(ctx context.Context, caller *Caller, requests wire.Object) wire.Reply {
	for _, request := range requests {
		asked := wire.Open(request.Value)
		if method, params := asked.Text("method"), asked.Open("params"); !caller.can(method, params) {
			return wire.Fail(jsonrpc.CodeMethodNotFound, "The server needs %s, which this client does not support", strings.TrimSpace(method+" "+params.Text("mode")))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	return caller.Peer.Ask(ctx, requests)
}
