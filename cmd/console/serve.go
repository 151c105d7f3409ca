package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/pkg/browser"
	"golang.org/x/term"

	"mcpconsole/internal/cli"
	"mcpconsole/internal/home"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/version"
)

// ballastBytes are allocated and never touched, so they take no memory. They count
// as live heap, which spares a small console a collection every few hundred calls.
const ballastBytes = 8 << 20

// proxyGrace lets in the requests that a proxy was sending as the port closed. It would pass a refusal on to its client.
const proxyGrace = 250 * time.Millisecond

func serve(ctx context.Context, h home.Home, options cli.ServeOptions) error {
	redactor := &redact.Set{}
	logger := newLogger(os.Stderr, redactor, options.LogLevel, options.LogsJSON())
	slog.SetDefault(logger) // for what libraries log
	exposed, err := checkExposure(options)
	if err != nil {
		return err
	}
	release, err := claim(ctx, h)
	if err != nil {
		return err
	}
	defer release()
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	ports, err := listen(exposed, options, logger)
	if err != nil {
		return err
	}
	defer ports.close()
	at := place{listen: ports[0].Addr().String(), localURL: ports.frontURL(), exposure: exposed, logger: logger, redactor: redactor}
	at.replica = cmp.Or(options.ReplicaName, hostAndPort(at.listen))
	c, err := open(ctx, h, at)
	if err != nil {
		return errors.New(redactor.Text(err.Error()))
	}
	defer c.close()
	return c.run(ctx, h, ports, options)
}

func hostAndPort(listen string) string {
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort(listen)
	return net.JoinHostPort(host, port)
}

// run serves until ctx ends, and then drains.
func (c *console) run(ctx context.Context, h home.Home, ports listeners, options cli.ServeOptions) error {
	requests, endRequests := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: c.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(c.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, len(ports))
	for _, port := range ports {
		go func() { failed <- server.Serve(port) }()
	}
	err := errors.Join(h.Announce(ports.announced()), c.welcome(ctx, h, options))
	if err == nil {
		if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
			c.logger.Warn("could not tell systemd that the console is ready", "error", err)
		}
		select {
		case err = <-failed:
		case <-ctx.Done():
			c.gateway.Retire()
			server.SetKeepAlivesEnabled(false)
			time.Sleep(options.DrainDelay)
		}
	}
	// A refused connection is the one failure that every client and balancer knows to be safe to retry.
	h.Withdraw()
	ports.close()
	if len(options.TrustedProxies) > 0 {
		time.Sleep(proxyGrace)
	}
	c.drain(options.DrainTime)
	endRequests()
	lastWords, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(lastWords)
	_ = server.Close()
	return err
}

// claim takes the home folder, waiting out a command or a console that is just stopping.
func claim(ctx context.Context, h home.Home) (release func(), err error) {
	const patience = 3 * time.Second
	for began := time.Now(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if release, err := h.TryLock(); release != nil || err != nil {
			return release, err
		}
		if address := h.Address(); address != "" && time.Since(began) > patience {
			return nil, fmt.Errorf("a console already runs in %s, at %s", h.Dir, address)
		}
	}
	return nil, ctx.Err()
}

// welcome says where the console is, with a sign-in link until the first admin has a password.
func (c *console) welcome(ctx context.Context, h home.Home, options cli.ServeOptions) error {
	admin, err := c.auth.FirstAdmin(ctx)
	if options.LogsJSON() {
		// Such logs are collected and widely read, so they get no link.
		c.logger.Info("serving", "url", c.gateway.BaseURL(), "home", h.Dir, "version", version.Number)
		if err == nil && !admin.HasPassword {
			c.logger.Warn("the first admin has no password yet; the login-link command prints a sign-in link")
		}
		return err
	}
	text := fmt.Sprintf("MCP Console is at %s\nIts files are in %s\n", c.gateway.BaseURL(), h.Dir)
	if err != nil || admin.HasPassword {
		fmt.Print(text)
		return err
	}
	link, err := c.gateway.LoginLink(ctx, admin, "")
	if err != nil {
		return err
	}
	fmt.Printf("%s\nSign in and choose a password with this one-time link:\n\n%s\n\n", text, link.URL)
	if !options.NoBrowser && term.IsTerminal(int(os.Stdout.Fd())) {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(link.URL) }() // the link is printed, so no browser is no loss
	}
	return nil
}
