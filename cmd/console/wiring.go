package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/cli"
	"mcpconsole/internal/endpoint"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/home"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/socket"
	"mcpconsole/store"
	"mcpconsole/web"
)

// console is all the parts, joined.
type console struct {
	logger   *slog.Logger
	store    *store.Store
	auth     *auth.Service
	gateway  *gateway.Gateway
	endpoint *endpoint.Handler
	chat     *chat.Service
	handler  http.Handler
}

// place is where a console is reached, and where it logs.
type place struct {
	exposure
	listen, localURL string
	replica          string
	passive          bool
	logger           *slog.Logger
	redactor         *redact.Set
	// dial, if set, takes the place of the machine's network.
	dial socket.DialFunc
}

func open(ctx context.Context, h home.Home, at place) (_ *console, err error) {
	redactor := at.redactor
	c := &console{logger: at.logger}
	if c.store, err = openStore(ctx, h, !at.passive); err != nil {
		return nil, err
	}
	if c.auth, err = auth.New(ctx, c.store); err == nil {
		err = c.auth.EnsureLocalToken(ctx, h.Dir)
	}
	if err == nil {
		c.gateway, err = gateway.Open(ctx, gateway.Options{
			Home: h.Dir, Store: c.store, Auth: c.auth, Logger: c.logger, Redactor: redactor,
			BaseURL: cmp.Or(at.publicURL, at.localURL), LocalURL: at.localURL, Passive: at.passive, ReplicaName: at.replica, Dial: at.dial,
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.store.Close())
	}
	c.endpoint = endpoint.New(c.gateway)
	c.chat = chat.New(c.gateway, c.logger)
	c.handler = web.New(web.Options{
		Gateway: c.gateway, Auth: c.auth, MCP: c.endpoint, Chat: c.chat, CookieKey: c.store.DeriveKey("cookies"),
		Listen: at.listen, PublicURL: at.publicURL, TrustedProxies: at.proxies, ProxiesOnly: at.proxiesOnly, Logger: c.logger,
	})
	return c, nil
}

// close stops what is left after drain.
func (c *console) close() {
	c.gateway.Close()
	if err := c.store.Close(); err != nil {
		c.logger.Error("cannot close the database", "error", err)
	}
}

func embed(ctx context.Context, h home.Home) (http.Handler, func(), error) {
	// A command's own output says all but errors.
	redactor := &redact.Set{}
	// Links are for when the console runs again, as a service would.
	publicURL, err := checkPublicURL(os.Getenv("CONSOLE_PUBLIC_URL"))
	if err != nil {
		return nil, nil, err
	}
	c, err := open(ctx, h, place{
		exposure: exposure{publicURL: publicURL},
		listen:   cli.DefaultListen, localURL: "http://" + cli.DefaultListen, passive: true,
		logger: newLogger(os.Stderr, redactor, slog.LevelError, false), redactor: redactor,
	})
	if err != nil {
		return nil, nil, err
	}
	return c.handler, func() { c.drain(0); c.close() }, nil
}
