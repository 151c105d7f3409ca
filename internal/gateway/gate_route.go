package gateway

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// route is where a client's request leads. It has a refusal, or else a gate.
type route struct {
	refusal wire.Reply
	// unknown is set if the refusal is only that nothing has this name.
	unknown bool

	offer *offer
	gate  *gate
	// tool is the definition that an approval is given for.
	tool *upstream.Tool
	// method and params are the request to send, unless the console has the answer itself.
	method string
	params wire.Object
	answer wire.Object
	// finish, if set, turns the server's reply into the client's.
	finish func(wire.Reply) wire.Reply
}

const maxQuotedName = 200

func unknown(kind, name string) route {
	return route{unknown: true, refusal: wire.Fail(jsonrpc.CodeInvalidParams, "Unknown %s: %s", kind, plain.Line(name, maxQuotedName))}
}

func (v *view) route(s *Session, method string, params wire.Object) route {
	switch method {
	case wire.CallTool:
		it := v.tools.byName[params.Text("name")]
		switch {
		case it == nil:
			return unknown("tool", params.Text("name"))
		case it.utility:
			return v.routeUtility(it, params)
		case it.skill != nil:
			return routeSkillFile(it, method, params)
		}
		return route{offer: it.offer, gate: it.gate, tool: it.tool, method: method, params: params.With("name", it.definition.Get("name"))}
	case wire.GetPrompt:
		return v.routePrompt(method, params)
	case wire.Complete:
		return v.routeCompletion(s, params)
	}
	return v.routeResource(s, method, params)
}

func (v *view) routePrompt(method string, params wire.Object) route {
	it := v.prompts.byName[params.Text("name")]
	if it == nil {
		return unknown("prompt", params.Text("name"))
	} else if it.skill != nil {
		return routeSkillFile(it, method, params)
	}
	return route{offer: it.offer, gate: it.gate, tool: utilityNamed(promptsGet), method: method, params: params.With("name", wire.Quote(it.key))}
}

func (v *view) routeCompletion(s *Session, params wire.Object) route {
	var r route
	switch ref := params.Open("ref"); {
	case ref.Ambiguous():
		return route{refusal: wire.Fail(jsonrpc.CodeInvalidParams, "ref has more than the limit of 64 members, or some that differ only by case")}
	case ref.Text("type") == "ref/prompt":
		r = v.routePrompt(wire.Complete, ref)
	case ref.Text("type") == "ref/resource":
		r = v.routeResource(s, wire.Complete, ref)
	default:
		return route{refusal: wire.Fail(jsonrpc.CodeInvalidParams, "ref.type must be ref/prompt or ref/resource")}
	}
	if r.gate != nil {
		switch r.params, r.finish = params.With("ref", r.params.Raw()), nil; {
		case r.offer.catalog.HasCompletions:
		case r.offer.catalog.Protocol == wire.Oldest: // it has completions, but no capability that says so
			r.finish = noCompletionsIfUnknown
		default:
			r.answer = noCompletions
		}
	}
	return r
}

var noCompletions = wire.Object{{Name: "completion", Value: wire.Raw(`{"values":[]}`)}}

func noCompletionsIfUnknown(reply wire.Reply) wire.Reply {
	if reply.Code() == jsonrpc.CodeMethodNotFound {
		return wire.Result(noCompletions)
	}
	return reply
}

// findRoute routes a request. A name that is not known may belong to a server
// that has not been listed yet, in which case that server's state is the answer.
func (g *Gateway) findRoute(ctx context.Context, s *Session, req Request) (*view, route, error) {
	v := g.viewOf(s)
	r := v.route(s, req.Method, req.Params)
	if !r.unknown {
		return v, r, nil
	}
	v = g.relistedView(ctx, s)
	for _, o := range v.offers {
		at := o.unlistedAs(req.Params.Text("name"))
		if at == nil {
			continue
		}
		if r.offer = o; !v.permits(at) {
			return v, route{offer: o, gate: at}, nil
		} else if err := o.live.Await(ctx, s.party(v)); err != nil {
			return v, r, err
		}
		g.awaitIndexed(ctx, o.Key())
	}
	v = g.viewOf(s)
	if r = v.route(s, req.Method, req.Params); r.unknown {
		if full, absent, found := g.routeAbsent(ctx, s, req); found {
			return full, absent, nil
		}
	}
	return v, r, nil
}

// unlistedAs is the gate of an exposed name that may be the server's, if it has not been listed yet.
func (o *offer) unlistedAs(exposed string) *gate {
	if name, prefixed := strings.CutPrefix(exposed, o.Prefix+policy.Separator); prefixed && !o.known {
		return o.unlisted(name)
	}
	return nil
}

// awaitIndexed waits for a catalog that another connection was the first to
// list. That one stores its definitions before it has the index rebuilt.
func (g *Gateway) awaitIndexed(ctx context.Context, key string) {
	changed, stop := g.WatchOffers()
	defer stop()
	for ctx.Err() == nil {
		if o := g.currentIndex().offerOf[key]; o == nil || o.known || o.live.Catalog() == nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Mirror lists the arguments of a tool that a modern client must repeat in headers.
func (g *Gateway) Mirror(s *Session, tool string) []wire.ParamHeader {
	if it := g.viewOf(s).tools.byName[tool]; it != nil {
		return it.tool.Mirror
	}
	return nil
}

func utilityNamed(name string) *upstream.Tool {
	for _, tool := range utilityTools {
		if tool.Name == name {
			return tool
		}
	}
	return nil
}
