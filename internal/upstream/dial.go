package upstream

import (
	"cmp"
	"context"

	"mcpconsole/internal/config"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/wire"
)

// The steps of connecting, in order.
const (
	StepResolve   = "resolve"
	StepStart     = "start"
	StepDial      = "dial"
	StepHandshake = "handshake"
	StepList      = "list"
)

// dialer makes connections to one server.
type dialer struct {
	manager *Manager
	spec    *config.Resolved
	// user is whose login to use, if each user has their own.
	user    string
	log     *Log
	updated func(wire.Object)
	// legacy is set once server/discover is known to be of no use.
	legacy bool
	// begin is told as each step starts, with what the one before it found.
	begin func(step, found string)
}

// connect returns a live connection and what the server offers.
func (d *dialer) connect(ctx context.Context) (*conn, *Catalog, error) {
	timedOut := failf(ActionLogs, "Check that this is an MCP server. If it needs longer to start, raise connectionTimeoutMs.",
		"The server timed out, with no answer to the handshake in %s", d.spec.ConnectTimeout).as(kindTimeout)
	handshakeCtx, cancel := context.WithTimeoutCause(ctx, d.spec.ConnectTimeout, timedOut)
	defer cancel()
	dial := d.dialURL
	if d.spec.Command != "" {
		dial = d.startCommand
	}
	c, err := dial(handshakeCtx)
	if kindOf(err) == kindTimeout {
		f := *timedOut
		f.Detail = asFailure(err).Detail
		return nil, nil, &f
	} else if err != nil {
		return nil, nil, err
	}
	d.legacy = !c.modern()
	d.begin(StepList, c.describe())
	c.link.ready()
	// Listing also settles what a server asks straight after the handshake, such as
	// its roots, before any client's call is in flight to be taken for the cause.
	catalog, err := c.list(ctx, nil, d.manager.limits().ToolsPerServer)
	if err != nil {
		c.close()
		return nil, nil, err
	}
	c.listenForChanges()
	return c, catalog, nil
}

func (d *dialer) startCommand(ctx context.Context) (*conn, error) {
	cmd, err := findCommand(&d.spec.Entry, d.manager.options.Home)
	if err != nil {
		return nil, err
	}
	d.begin(StepStart, cmd.path)
	start := func(c *conn) (link, error) {
		l, err := startStdio(c, cmd, d.manager)
		if err != nil {
			return nil, err
		}
		d.begin(StepHandshake, l.describe())
		return l, nil
	}
	wasLegacy := d.legacy
	c, err := d.open(ctx, config.Stdio, start)
	if err != nil && d.legacy && !wasLegacy && ctx.Err() == nil {
		// It ended or froze on server/discover, as some older servers do.
		c, err = d.open(ctx, config.Stdio, start)
	}
	return c, err
}

func (d *dialer) dialURL(ctx context.Context) (*conn, error) {
	client, err := newHTTPClient(d.spec)
	if err != nil {
		return nil, err
	}
	if dial := d.manager.options.Dial; dial != nil {
		client.transport.DialContext = dial
	}
	if logins := d.manager.options.Logins; logins != nil {
		client.client.Transport = logins.Transport(oauth.AccountOf(d.spec, d.user), client.transport)
	}
	d.begin(StepDial, client.url.Host)
	client.onFirstConnection(func(address string) { d.begin(StepHandshake, address) })
	openLegacy := func(c *conn) (link, error) {
		l, err := openSSE(ctx, c, client)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		return l, nil
	}
	if d.spec.Transport == config.SSE {
		return d.open(ctx, config.SSE, openLegacy)
	}
	c, err := d.open(ctx, config.StreamableHTTP, func(c *conn) (link, error) { return &httpLink{conn: c, http: client}, nil })
	if err == nil || d.spec.Transport != "" || kindOf(err) != kindOther {
		return c, err
	}
	c, legacyErr := d.open(ctx, config.SSE, openLegacy)
	if legacyErr != nil && kindOf(legacyErr) != kindRejected {
		return nil, err // the usual transport's failure says more
	}
	return c, legacyErr
}

// open makes one attempt over one transport.
func (d *dialer) open(ctx context.Context, transport config.Transport, start func(*conn) (link, error)) (*conn, error) {
	c := newConn(d.spec, d.log, func() int { return d.manager.limits().MessageBytes }, d.updated)
	c.transport = transport
	offer := d.spec.ProtocolVersion
	if offer == "" && (d.legacy || transport == config.SSE) {
		offer = wire.LastLegacy
	}
	l, err := start(c)
	if err == nil {
		c.attach(l)
		// After a failure the other way is tried next, in case the server has changed.
		d.legacy, err = c.handshake(ctx, offer)
	}
	if err == nil {
		return c, nil
	}
	f := *asFailure(err)
	if child, ok := l.(*stdioLink); ok && f.Detail == "" {
		f.Detail = child.lastOutput()
	}
	c.close()
	return nil, &f
}
