package endpoint

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/version"
	"mcpconsole/internal/wire"
)

// capabilities is what the console relays. It is the same for every session, as
// a client learns it once and servers come and go.
var capabilities = &mcp.ServerCapabilities{
	Tools:       &mcp.ToolCapabilities{ListChanged: true},
	Prompts:     &mcp.PromptCapabilities{ListChanged: true},
	Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
	Completions: &mcp.CompletionCapabilities{},
	Logging:     &mcp.LoggingCapabilities{},
}

// greet answers initialize and server/discover.
func (r *request) greet(ctx context.Context) {
	reply := negotiate(ctx, r.handler.gateway.Instructions(ctx, r.session), r.Message)
	switch {
	case reply.Error != nil:
	case r.modern:
		r.introduce(r.meta.Get(mcp.MetaKeyClientInfo))
	default:
		greeting := readHello(r.Params)
		r.introduce(greeting.Info)
		if r.client == nil {
			id := greeting.newID()
			r.client = r.handler.clients.add(r.handler.newClient(r.session, id, greeting))
			r.out.setHeader(wire.SessionHeader, id)
		}
		r.client.hello.Store(greeting)
		r.client.feed.changes(r.handler.gateway.Stamps(r.session))
	}
	r.send(reply)
}

// negotiate has go-sdk answer one handshake request, with this session's instructions.
func negotiate(ctx context.Context, instructions string, m wire.Message) wire.Reply {
	server := mcp.NewServer(&mcp.Implementation{Name: version.Name, Title: "MCP Console", Version: version.Number},
		&mcp.ServerOptions{Instructions: instructions, Capabilities: capabilities})
	replies := make(chan wire.Reply, 1)
	port := wire.NewPort(func(_ context.Context, sent wire.Message) error {
		if sent.IsReply() {
			replies <- sent.Reply
		}
		return nil
	})
	defer port.Close()
	session, err := server.Connect(ctx, port, nil)
	if err == nil {
		defer session.Close()
		err = port.Deliver(wire.Request(wire.Raw("1"), m.Method, m.Params))
	}
	if err != nil {
		return wire.Fail(jsonrpc.CodeInternalError, "The handshake failed: %v", err)
	}
	select {
	case reply := <-replies:
		return reply
	case <-ctx.Done():
		return errNoAnswer
	}
}
