package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/version"
	"mcpconsole/internal/wire"
)

const (
	// discoverPatience is how long server/discover gets before initialize is
	// tried too: some older servers never answer a method that they do not know.
	discoverPatience = time.Second
	// remotePatience takes its place over HTTP, where the wait may include a token refresh.
	remotePatience = 5 * time.Second
)

// sdkClient negotiates with every server. A legacy server learns capabilities
// once for all its callers, so they are all that the console can relay.
var sdkClient = mcp.NewClient(&mcp.Implementation{Name: version.Name, Version: version.Number}, &mcp.ClientOptions{
	Capabilities: &mcp.ClientCapabilities{
		RootsV2:     &mcp.RootCapabilities{ListChanged: true},
		Sampling:    &mcp.SamplingCapabilities{},
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
	},
})

func offeredVersion(meta wire.Object) string { return meta.Text(mcp.MetaKeyProtocolVersion) }

// negotiation is one run of the SDK's handshake over a conn.
type negotiation struct {
	conn     *conn
	port     *wire.Port
	patience time.Duration
	// unanswered is set if server/discover got no reply of any kind.
	unanswered bool
	// failure is the transport's own account of what went wrong.
	failure error
}

// handshake agrees on a revision, the offered one at most. It also reports
// whether server/discover went unanswered, which may have been what broke the server.
func (c *conn) handshake(ctx context.Context, offer string) (unanswered bool, err error) {
	n := &negotiation{conn: c, patience: discoverPatience}
	if offer != "" {
		n.patience = 0
	} else if c.transport != config.Stdio {
		n.patience = min(remotePatience, c.spec.ConnectTimeout/2)
	}
	err = n.run(ctx, offer)
	if err != nil && n.unanswered && n.failure == nil && ctx.Err() == nil {
		// It is up now and refuses initialize: a modern server that was slow to start.
		n = &negotiation{conn: c}
		err = n.run(ctx, offer)
	}
	return n.unanswered, err
}

func (n *negotiation) run(ctx context.Context, offer string) error {
	n.port = wire.NewPort(func(_ context.Context, m wire.Message) error {
		if n.failure != nil || ctx.Err() != nil {
			return errors.New("the handshake is over")
		}
		n.failure = n.forward(ctx, m)
		return n.failure
	})
	defer n.port.Close()
	// forward returns when ctx ends. The SDK is not told, as it would answer with messages of its own.
	session, err := sdkClient.Connect(context.WithoutCancel(ctx), n.port, &mcp.ClientSessionOptions{ProtocolVersion: offer})
	if n.failure != nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), n.failure)
	} else if err != nil {
		return failf(ActionLogs, "Check that this is an MCP server, and read its log.", "The MCP handshake failed: %v", err)
	}
	hello := *session.InitializeResult()
	hello.Capabilities = cmp.Or(hello.Capabilities, &mcp.ServerCapabilities{})
	hello.ServerInfo = cmp.Or(hello.ServerInfo, &mcp.Implementation{})
	n.conn.hello = &hello
	n.conn.version.Store(&hello.ProtocolVersion)
	return session.Close()
}

// forward sends one of the SDK's messages, and hands it the reply.
func (n *negotiation) forward(ctx context.Context, m wire.Message) error {
	c := n.conn
	if m.ID == nil {
		// A server that balks at notifications/initialized may work all the same, which the listing will show.
		_ = c.link.send(ctx, &outgoing{data: wire.Request(nil, m.Method, m.Params), version: c.protocol(), method: m.Method})
		return ctx.Err()
	}
	var timeout time.Duration
	if m.Method == wire.Discover {
		timeout = n.patience
	} else if deadline, bounded := ctx.Deadline(); bounded && n.unanswered && c.transport == config.Stdio {
		// server/discover may have wedged it. Some time is kept for a process that is spared that.
		timeout = time.Until(deadline) * 2 / 3
	}
	reply, err := c.roundTrip(ctx, Request{Method: m.Method, Params: m.Params}, timeout)
	if kind := kindOf(err); m.Method == wire.Discover && err != nil && kind != kindDown && kind != kindRejected {
		n.unanswered = kind == kindTimeout || !c.alive() || ctx.Err() != nil
		if c.alive() && ctx.Err() == nil {
			reply, err = wire.Fail(jsonrpc.CodeMethodNotFound, "%v", err), nil
		}
	}
	if err != nil {
		if !c.alive() {
			<-c.ctx.Done()
			return c.failure()
		}
		return err
	}
	if m.Method == wire.Initialize && reply.Fields != nil {
		reply = wire.Result(tidyHello(reply.Fields))
		c.version.Store(new(reply.Fields.Text("protocolVersion"))) // the notification that follows already needs it in its header
	}
	return n.port.Deliver(wire.Response(m.ID, reply))
}

// tidyHello keeps of a legacy server's greeting what the console uses, in the types that the SDK insists on.
func tidyHello(hello wire.Object) wire.Object {
	agreed, info, capabilities := hello.Text("protocolVersion"), hello.Open("serverInfo"), wire.Object{}
	if !slices.Contains(mcp.SupportedProtocolVersions(), agreed) && agreed < wire.LastLegacy {
		agreed = wire.Oldest
	}
	for _, declared := range hello.Open("capabilities") {
		if slices.Contains([]string{"tools", "prompts", "resources", "logging", "completions"}, declared.Name) && !wire.IsNull(declared.Value) && declared.Value.Kind() != 'f' {
			details := conform(wire.Open(declared.Value), map[string]rule{"listChanged": aBoolean, "subscribe": aBoolean})
			capabilities = append(capabilities, wire.Member{Name: declared.Name, Value: details.Raw()})
		}
	}
	return wire.Object{
		{Name: "protocolVersion", Value: wire.Quote(agreed)},
		{Name: "capabilities", Value: capabilities.Raw()},
		{Name: "instructions", Value: wire.Quote(hello.Text("instructions"))},
		{Name: "serverInfo", Value: wire.Encode(map[string]string{"name": info.Text("name"), "version": strings.Trim(string(info.Get("version")), `"`)})},
	}
}
