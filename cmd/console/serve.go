package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/browser"
	"golang.org/x/term"

	"mcpconsole/internal/cli"
	"mcpconsole/internal/home"
)

// ballastBytes are allocated and never touched, so they take no memory. They count
// as live heap, which spares a small console a collection every few hundred calls.
const ballastBytes = 8 << 20

func serve(ctx context.Context, h home.Home, options cli.ServeOptions) error {
	publicURL, err := checkPublicURL(options.PublicURL)
	if err != nil {
		return err
	}
	release, err := claim(ctx, h)
	if err != nil {
		return err
	}
	defer release()
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	at := place{listen: listener.Addr().String(), localURL: localURL(listener), publicURL: publicURL}
	c, err := open(ctx, h, at)
	if err != nil {
		return err
	}

	requests, endRequests := context.WithCancel(context.Background())
	defer endRequests()
	server := &http.Server{
		Handler: c.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(c.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer c.close(func() {
		endRequests()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	})
	defer listener.Close() // first of all, so that a client's next request waits for the next console
	defer server.SetKeepAlivesEnabled(false)
	if err := errors.Join(h.Announce(at.localURL), c.welcome(ctx, h, options)); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func checkPublicURL(text string) (string, error) {
	text = strings.TrimRight(text, "/")
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || text != u.Scheme+"://"+u.Host) {
		return "", errors.New("--public-url takes an origin with no path, such as https://console.example.com")
	}
	return text, nil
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

func localURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}

// welcome says where the console is, with a sign-in link until the first admin has a password.
func (c *console) welcome(ctx context.Context, h home.Home, options cli.ServeOptions) error {
	text := fmt.Sprintf("MCP Console is at %s\nIts files are in %s\n", c.gateway.BaseURL(), h.Dir)
	admin, err := c.auth.FirstAdmin(ctx)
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
