package endpoint

import (
	"bytes"
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// request is one message from a client.
type request struct {
	inbound
	wire.Message
	meta   wire.Object
	modern bool
}

// hear takes a notification, or a legacy client's answer to a server's question.
func (r *request) hear(ctx context.Context) {
	var err error
	switch {
	case r.client == nil:
	case r.IsReply():
		err = r.handler.act(ctx, r.client, clientAct{ID: r.ID, Answer: r.Reply})
	case r.Method == wire.Cancelled, r.Method == wire.RootsChanged:
		err = r.handler.act(ctx, r.client, clientAct{Method: r.Method, ID: r.Params.Get("requestId")})
	}
	if err != nil {
		r.out.unavailable(err)
	}
}

// answer serves a request. Each method is served in one place.
func (r *request) answer(ctx context.Context) {
	if r.modern && r.Method == wire.Listen {
		r.listen(ctx)
		return
	}
	r.handler.busy.Add(1)
	defer r.handler.busy.Add(-1)
	if r.handler.draining() {
		r.out.setHeader("Retry-After", "1")
		r.out.reply(r.ID, wire.Fail(jsonrpc.CodeInternalError, gateway.Stopping), http.StatusServiceUnavailable)
		return
	}
	switch r.Method {
	case wire.CallTool, wire.GetPrompt, wire.ReadResource, wire.Complete:
		r.relay(ctx)
	case wire.ListTools, wire.ListPrompts, wire.ListResources, wire.ListTemplates:
		r.list(ctx)
	case wire.Initialize, wire.Discover:
		if r.modern == (r.Method == wire.Discover) {
			r.greet(ctx)
			return
		}
		fallthrough
	default:
		r.send(r.answerLegacy(ctx))
	}
}

// answerLegacy serves the methods that the modern revision dropped.
func (r *request) answerLegacy(ctx context.Context) wire.Reply {
	done := wire.Result(wire.Object{})
	act := func(value string) wire.Reply {
		if err := r.handler.act(ctx, r.client, clientAct{Method: r.Method, Value: value}); err != nil {
			return wire.Fail(jsonrpc.CodeInternalError, "%v", err)
		}
		return done
	}
	switch {
	case r.modern:
	case r.Method == wire.Ping:
		return done
	case r.Method == wire.SetLevel && wire.Severity(r.Params.Text("level")) == 0:
		return wire.Fail(jsonrpc.CodeInvalidParams, "That is not a log level")
	case r.Method == wire.SetLevel:
		return act(r.Params.Text("level"))
	case r.Method == wire.Subscribe:
		return r.handler.subscribe(ctx, r.client, r.Params.Text("uri"))
	case r.Method == wire.Unsubscribe:
		return act(r.Params.Text("uri"))
	}
	return wire.Fail(jsonrpc.CodeMethodNotFound, "Method not found")
}

func (r *request) list(ctx context.Context) {
	if cursor := r.Params.Get("cursor"); !wire.IsNull(cursor) && string(cursor) != `""` {
		r.send(wire.Fail(jsonrpc.CodeInvalidParams, "Unknown cursor: the console's lists come in one page"))
		return
	}
	if r.modern {
		r.introduce(r.meta.Get(mcp.MetaKeyClientInfo))
	}
	r.send(wire.Result(wire.Object{r.handler.gateway.List(ctx, r.session, r.Method, r.modern)}))
}

func (r *request) introduce(info wire.Raw) {
	client := wire.Open(info)
	r.session.Introduce(client.Text("name") + " " + client.Text("version"))
}

func (r *request) relay(ctx context.Context) {
	if refusal := r.checkParams(); refusal != "" {
		r.send(wire.Fail(jsonrpc.CodeInvalidParams, "%s", refusal))
		return
	}
	defer r.out.heartbeat(keepAliveEvery).Stop()
	relayed := gateway.Request{Method: r.Method, Params: r.ownParams(), Caller: &gateway.Caller{Session: r.session.ID}}
	if r.modern {
		r.relayModern(ctx, relayed)
	} else {
		r.relayLegacy(ctx, relayed)
	}
}

func (r *request) checkParams() string {
	subject, named := wire.Subject(r.Method, r.Params)
	switch arguments := r.Params.Get("arguments"); {
	case named && subject == "":
		return "params must name what is wanted, as a string"
	case !wire.IsNull(arguments) && arguments.Kind() != '{':
		return "arguments must be an object"
	}
	return ""
}

// ownParams leaves out what describes this hop, and the ask for a task, which is not relayed.
func (r *request) ownParams() wire.Object {
	params := r.Params
	if params.Get("task") != nil {
		params = params.Without("task")
	}
	if r.meta == nil {
		return params
	}
	switch meta := r.meta.Without(wire.ProtocolMeta...); len(meta) {
	case len(r.meta):
		return params
	case 0:
		return params.Without("_meta")
	default:
		return params.With("_meta", meta.Raw())
	}
}

// relayable leaves tasks out of a client's capabilities, so that no server starts one.
func relayable(capabilities wire.Raw) wire.Raw {
	if !bytes.Contains(capabilities, []byte(`tasks"`)) {
		return capabilities
	}
	declared := wire.Open(capabilities).Without("tasks")
	if extensions := declared.Open("extensions"); extensions != nil {
		declared = declared.With("extensions", extensions.Without("io.modelcontextprotocol/tasks").Raw())
	}
	return declared.Raw()
}

// wanted applies a client's log level to a notification.
func wanted(level, method string, params wire.Object) bool {
	return method != wire.LogMessage || wire.Severity(params.Text("level")) >= wire.Severity(level)
}

func (r *request) send(reply wire.Reply) {
	if r.modern {
		r.sendModern(reply)
	} else {
		r.out.reply(r.ID, reply, http.StatusOK)
	}
}
