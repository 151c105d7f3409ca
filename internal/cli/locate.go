package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/home"
)

func isRemote() bool { return os.Getenv("CONSOLE_URL") != "" }

// givenURL takes the console's URL from a flag, else CONSOLE_URL, also as people copy it from a snippet, with /mcp.
func givenURL(flag string) (string, error) {
	address := strings.TrimSpace(cmp.Or(flag, os.Getenv("CONSOLE_URL")))
	if u, err := url.Parse(address); address != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "") {
		return "", fault.New(fault.Invalid, "--url and CONSOLE_URL take the console's address with its scheme, such as https://console.example.com.")
	}
	return strings.TrimSuffix(strings.TrimRight(address, "/"), "/mcp"), nil
}

// connect finds the console: the one at CONSOLE_URL, the one running in the
// home folder, or else one opened in this process.
func (a *app) connect(ctx context.Context) error {
	if a.client != nil {
		return nil
	}
	address, err := givenURL("")
	if err != nil {
		return err
	}
	c := &client{http: &http.Client{}, url: address, token: strings.TrimSpace(os.Getenv("CONSOLE_TOKEN"))}
	if c.url != "" {
		if a.client = c; c.token == "" {
			return errors.New("CONSOLE_URL is set, so CONSOLE_TOKEN must hold an API token for that console")
		}
		return nil
	}
	h, err := home.Find()
	if err != nil {
		return err
	}
	if err := a.reach(ctx, h, c); err != nil {
		return err
	}
	if a.client = c; c.token == "" {
		token, err := os.ReadFile(filepath.Join(h.Dir, auth.LocalTokenFile))
		c.token = strings.TrimSpace(string(token))
		return err
	}
	return nil
}

func (a *app) reach(ctx context.Context, h home.Home, c *client) error {
	for waited := time.Duration(0); ; waited += lockPoll {
		release, err := h.TryLock()
		if err != nil {
			return err
		} else if release != nil {
			return a.embed(ctx, h, c, release)
		} else if c.url = h.Address(); c.url != "" {
			c.http.Transport = &http.Transport{} // the token goes through no proxy
			return nil
		} else if waited == 2*time.Second {
			a.note("Waiting for another console command to finish…")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

const lockPoll = 10 * time.Millisecond

func (a *app) embed(ctx context.Context, h home.Home, c *client, release func()) error {
	if a.needsData && !a.HasData(h) {
		release()
		return fault.New(fault.NotFound, "No console runs in %s, and it has no database. Set CONSOLE_HOME, CONSOLE_DATABASE_URL or CONSOLE_URL to the one that you mean.", h.Dir)
	}
	handler, shut, err := a.Embed(ctx, h)
	if err != nil {
		release()
		return err
	}
	// Requests end with the command, so that an interrupted probe takes its process along.
	ctx, cancel := context.WithCancel(ctx)
	pipes := &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(pipes) }()
	c.url, c.http.Transport = "http://"+DefaultListen, &http.Transport{DialContext: pipes.dial, DisableKeepAlives: true}
	c.shut = func() {
		cancel()
		_ = server.Shutdown(context.Background())
		shut()
		release()
	}
	return nil
}

func (a *app) disconnect() {
	if a.client != nil && a.client.shut != nil {
		a.client.shut()
	}
}

// pipeListener joins a client and a server within the process, so that no port is opened.
type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
	once     sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.accepted <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// needRunning refuses a command that means nothing without a running console.
func (a *app) needRunning(ctx context.Context) error {
	if err := a.connect(ctx); err != nil || a.client.shut == nil {
		return err
	}
	return errors.New("no console is running in this home folder; start one with `console serve`, or name one in CONSOLE_URL")
}
