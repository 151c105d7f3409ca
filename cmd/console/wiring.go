package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/cli"
	"mcpconsole/internal/endpoint"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/home"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
	"mcpconsole/web"
)

// drainTime is how long calls in flight get when the console stops.
const drainTime = 5 * time.Second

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

// place is where a console is reached.
type place struct {
	listen, localURL, publicURL string
	passive                     bool
}

func storeOptions(h home.Home) store.Options {
	return store.Options{Home: h.Dir, Key: os.Getenv("CONSOLE_SECRET_KEY"), DatabaseURL: os.Getenv("CONSOLE_DATABASE_URL")}
}

func open(ctx context.Context, h home.Home, at place) (_ *console, err error) {
	redactor := &redact.Set{}
	c := &console{logger: newLogger(redactor, at.passive)}
	if c.store, err = store.Open(ctx, storeOptions(h)); err != nil {
		return nil, err
	}
	if c.auth, err = auth.New(ctx, c.store); err == nil {
		err = c.auth.EnsureLocalToken(ctx, h.Dir)
	}
	if err == nil {
		c.gateway, err = gateway.Open(ctx, gateway.Options{
			Home: h.Dir, Store: c.store, Auth: c.auth, Logger: c.logger, Redactor: redactor,
			BaseURL: cmp.Or(at.publicURL, at.localURL), LocalURL: at.localURL, Passive: at.passive,
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.store.Close())
	}
	c.endpoint = endpoint.New(c.gateway)
	c.chat = chat.New(c.gateway, c.logger)
	c.handler = web.New(web.Options{
		Gateway: c.gateway, Auth: c.auth, MCP: c.endpoint, Chat: c.chat, CookieKey: c.store.DeriveKey("cookies"),
		Listen: at.listen, PublicURL: at.publicURL, Logger: c.logger,
	})
	return c, nil
}

// close lets calls finish, then has hangUp end every other request, and stops the rest.
func (c *console) close(hangUp func()) {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	c.chat.Close()
	c.endpoint.Close(ctx)
	hangUp()
	c.gateway.Close()
	if err := c.store.Close(); err != nil {
		c.logger.Error("cannot close the database", "error", err)
	}
}

func embed(ctx context.Context, h home.Home) (http.Handler, func(), error) {
	c, err := open(ctx, h, place{listen: cli.DefaultListen, localURL: "http://" + cli.DefaultListen, passive: true})
	if err != nil {
		return nil, nil, err
	}
	return c.handler, func() { c.close(func() {}) }, nil
}

// newLogger scrubs secrets from every line. A command's own output says all but errors.
func newLogger(redactor *redact.Set, quiet bool) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if _, isError := attr.Value.Any().(error); isError || attr.Value.Kind() == slog.KindString {
			attr.Value = slog.StringValue(redactor.Text(attr.Value.String()))
		}
		return attr
	}}
	if quiet {
		options.Level = slog.LevelError
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
