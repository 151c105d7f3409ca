package endpoint

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

func (r *request) relayModern(ctx context.Context, relayed gateway.Request) {
	caller := relayed.Caller
	caller.Rounds, caller.Info = true, r.meta.Get(mcp.MetaKeyClientInfo)
	caller.Capabilities, caller.LogLevel = relayable(r.meta.Get(mcp.MetaKeyClientCapabilities)), r.meta.Text(mcp.MetaKeyLogLevel)
	switch state := r.Params.Text("requestState"); {
	case r.handler.isParked(state):
		r.resume(ctx, state)
	case canBeAsked(caller.Capabilities) && r.Method != wire.Complete:
		r.startParkable(ctx, relayed)
	default:
		caller.Peer = modernPeer{r}
		r.send(r.handler.gateway.Relay(ctx, r.session, relayed))
	}
}

func canBeAsked(capabilities wire.Raw) bool {
	declared := wire.Open(capabilities)
	for _, method := range []string{wire.Elicit, wire.CreateMessage, wire.ListRoots} {
		if declared.Get(wire.Capability(method)) != nil {
			return true
		}
	}
	return false
}

// modernPeer reaches a modern client on the response to its request.
type modernPeer struct{ *request }

func (p modernPeer) Notify(method string, params wire.Object) {
	level := p.meta.Text(mcp.MetaKeyLogLevel)
	if method == wire.Progress {
		// Each round of a call brings its own token, or none.
		token := p.meta.Get("progressToken")
		if token == nil {
			return
		}
		params = params.With("progressToken", token)
	}
	if wanted(level, method, params) && (level != "" || method != wire.LogMessage) {
		p.out.emit(wire.Request(nil, method, params))
	}
}

func (modernPeer) Ask(context.Context, wire.Object) wire.Reply {
	return wire.Fail(jsonrpc.CodeMethodNotFound, "The client cannot be asked for input during this request")
}

// sendModern adds what the modern revision requires and a legacy server leaves out.
func (r *request) sendModern(reply wire.Reply) {
	if reply.Code() == wire.CodeLegacyURLRequired {
		reply = r.askToVisit(reply)
	}
	if reply.Error != nil {
		status := http.StatusOK
		switch reply.Code() {
		case wire.CodeLegacyResourceNotFound:
			if r.Method == wire.ReadResource {
				reply = reply.WithCode(jsonrpc.CodeInvalidParams)
			}
		case jsonrpc.CodeMethodNotFound:
			status = http.StatusNotFound
		case mcp.CodeMissingRequiredClientCapabilities:
			status = http.StatusBadRequest
		}
		r.out.reply(r.ID, reply, status)
		return
	}
	var added []byte
	if reply.Fields.Get("resultType") == nil {
		added = append(added, `"resultType":"complete",`...)
	}
	if r.Method != wire.CallTool && r.Method != wire.GetPrompt && r.Method != wire.Complete && !reply.NeedsInput() {
		if reply.Fields.Get("ttlMs") == nil {
			added = append(added, `"ttlMs":0,`...)
		}
		// What passes the gate depends on the token, so no shared cache may keep it.
		if reply.Fields.Get("cacheScope") == nil {
			added = append(added, `"cacheScope":"private",`...)
		} else if reply.Fields.Text("cacheScope") != "private" {
			reply = wire.Result(reply.Fields.With("cacheScope", wire.Quote("private")))
		}
	}
	r.out.replyWith(r.ID, reply, added)
}

// askToVisit turns a legacy server's error, that a page must be visited first, into
// input_required. It stays an error for a client that cannot open pages, or would not.
func (r *request) askToVisit(refusal wire.Reply) wire.Reply {
	var requests wire.Object
	for i, page := range wire.Elements(wire.Open(refusal.Error).Open("data").Get("elicitations")) {
		if wire.Declares(r.meta.Get(mcp.MetaKeyClientCapabilities), wire.Elicit, wire.Open(page)) {
			request := wire.Object{{Name: "method", Value: wire.Quote(wire.Elicit)}, {Name: "params", Value: page}}
			requests = append(requests, wire.Member{Name: "page-" + strconv.Itoa(i), Value: request.Raw()})
		}
	}
	declined := slices.ContainsFunc(r.Params.Open("inputResponses"), func(answer wire.Member) bool { return wire.Open(answer.Value).Text("action") != "accept" })
	if requests == nil || declined || r.Method == wire.Complete {
		return refusal.WithCode(jsonrpc.CodeInternalError)
	}
	return wire.Result(wire.Object{{Name: "resultType", Value: wire.Quote("input_required")}, {Name: "inputRequests", Value: requests.Raw()}})
}
