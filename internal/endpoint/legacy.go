package endpoint

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

func (r *request) relayLegacy(ctx context.Context, relayed gateway.Request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer r.client.track(r.ID, &cancel)()
	caller, hello := relayed.Caller, r.client.hello.Load()
	caller.Info, caller.Capabilities, caller.LogLevel = hello.Info, hello.Capabilities, *r.client.level.Load()
	caller.Peer, caller.Aside, caller.Roots = legacyPeer{r}, r.client.aside, r.client.roots.Load()
	if reply := r.handler.gateway.Relay(ctx, r.session, relayed); ctx.Err() == nil || r.handler.draining() {
		r.send(forLegacyClient(reply))
	} else {
		r.out.keepAlive() // a cancelled request gets no response, which only a stream can express
	}
}

// forLegacyClient leaves out a modern server's structured content unless it is an object, since
// legacy clients reject the whole result over it. If the server gave no text beside it, it becomes that.
func forLegacyClient(reply wire.Reply) wire.Reply {
	structured := reply.Fields.Get("structuredContent")
	if structured == nil || structured.Kind() == '{' || reply.Fields.Get("resultType") == nil {
		return reply
	}
	fields, content := reply.Fields.Without("structuredContent"), wire.Elements(reply.Fields.Get("content"))
	if !slices.ContainsFunc(content, func(block wire.Raw) bool { return wire.Open(block).Text("type") == "text" }) {
		fields = fields.With("content", wire.Array(append(content, wire.TextBlock(string(structured)))))
	}
	return wire.Result(fields)
}

// legacyPeer reaches a legacy client on the response to its request.
type legacyPeer struct{ *request }

func (p legacyPeer) Notify(method string, params wire.Object) {
	if wanted(*p.client.level.Load(), method, params) {
		p.out.emit(wire.Request(nil, method, params))
	}
}

func (p legacyPeer) Ask(ctx context.Context, requests wire.Object) wire.Reply {
	responses := wire.Object{}
	for _, request := range requests {
		reply := p.askOne(ctx, wire.Open(request.Value))
		if reply.Error != nil {
			return reply
		}
		responses = append(responses, wire.Member{Name: request.Name, Value: reply.Result})
	}
	return wire.Result(responses)
}

func (p legacyPeer) askOne(ctx context.Context, request wire.Object) wire.Reply {
	id := wire.Quote("console-" + rand.Text())
	answer, forget := p.client.expect(id)
	defer forget()
	defer context.AfterFunc(p.handler.open, func() { p.client.cancel(p.ID) })()
	params := request.Open("params")
	if params.Text("mode") == "url" && params.Get("elicitationId") == nil {
		params = params.With("elicitationId", id) // which the modern revision dropped, and this client requires
	}
	if !p.out.emit(wire.Request(id, request.Text("method"), params)) {
		return wire.Fail(jsonrpc.CodeInternalError, "The client takes no event stream, so it cannot be asked")
	}
	select {
	case reply := <-answer:
		return reply
	case <-ctx.Done():
		p.out.emit(wire.Request(nil, wire.Cancelled, wire.Object{{Name: "requestId", Value: id}}))
		return errNoAnswer
	}
}
