//go:build linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/endpoint"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
	"mcpconsole/web"
)

// Limits of time are tried at their real values on synctest's clock, which stands still for as
// long as anything waits on a socket or a child. So here the console runs in the test's own
// process, and every address that starts with inMemory is reached through pipes.
// The clock also stands still for a wait on a mutex, so a test must read every stream that it opens.
const inMemory = "127.255."

var (
	memoryHosts sync.Map
	hostCount   atomic.Int32
)

func init() { http.DefaultTransport.(*http.Transport).RegisterProtocol("http", memoryTransport{}) }

type memoryTransport struct{}

func (memoryTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(r.URL.Host, inMemory) {
		return nil, http.ErrSkipAltProtocol
	}
	return (&http.Transport{DialContext: dialMemory, DisableKeepAlives: true}).RoundTrip(r)
}

// memoryHost is a listener that can stop and start at one address.
type memoryHost struct {
	address string
	// dials has a line with the time of each attempt to connect.
	dials output
	// era ends when the connections that were made in it fall silent.
	era  atomic.Int32
	port atomic.Pointer[memoryPort]
}

type memoryPort struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (p *memoryPort) Addr() net.Addr { return &net.TCPAddr{} }
func (p *memoryPort) Close() error   { p.close(); return nil }

func (p *memoryPort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

type memoryConn struct {
	net.Conn
	host *memoryHost
	era  int32
}

func (c memoryConn) Write(data []byte) (int, error) {
	if c.era != c.host.era.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

// silenceOpenConnections loses all that is written to them from now on.
func (h *memoryHost) silenceOpenConnections() { h.era.Add(1) }

func dialMemory(_ context.Context, _, address string) (net.Conn, error) {
	if found, known := memoryHosts.Load(address); known {
		h := found.(*memoryHost)
		fmt.Fprintln(&h.dials, time.Now().UnixNano())
		if port := h.port.Load(); port != nil {
			near, far := net.Pipe()
			select {
			case port.conns <- memoryConn{far, h, h.era.Load()}:
				return memoryConn{near, h, h.era.Load()}, nil
			case <-port.closed.Done():
			}
		}
	}
	return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
}

func newMemoryHost() *memoryHost {
	n := hostCount.Add(1)
	h := &memoryHost{address: fmt.Sprintf("%s%d.%d:5199", inMemory, n/256, n%256)}
	memoryHosts.Store(h.address, h)
	return h
}

func (h *memoryHost) url() string { return "http://" + h.address }

// serve lasts until stop or the end of the test.
func (h *memoryHost) serve(t testing.TB, handler http.Handler) (stop func()) {
	port, server := &memoryPort{conns: make(chan net.Conn)}, &http.Server{Handler: handler}
	port.closed, port.close = context.WithCancel(context.Background())
	h.port.Store(port)
	go func() { _ = server.Serve(port) }()
	stop = func() { port.close(); _ = server.Close() }
	t.Cleanup(stop)
	return stop
}

func serveInMemory(t testing.TB, handler http.Handler) string {
	h := newMemoryHost()
	h.serve(t, handler)
	return h.url()
}

func memoryMock(t testing.TB, options mock.Options, more ...object) object {
	return merged(object{"url": serveInMemory(t, mock.NewHTTP(options)) + "/mcp"}, more...)
}

// onTheClock runs a test in which time passes only while everything waits.
func onTheClock(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		inABubble(t, test)
	})
}

func inABubble(t *testing.T, test func(t *testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Hour) }) // for what gives up only after a while
		test(t)
	})
}

// clocked is a console on that clock, always on SQLite. It has the API and /mcp, and no CLI.
type clocked struct {
	*console
	host *memoryHost
	db   *store.Store
	// shut stops it, until open.
	shut func()
}

func startClocked(t *testing.T, document any) *clocked {
	c := &clocked{console: &console{t: t, home: t.TempDir(), log: &output{}}, host: newMemoryHost()}
	c.url = c.host.url()
	c.writeDocument(document)
	c.open()
	return c
}

func (c *clocked) open() {
	ctx, logger := context.Background(), slog.New(slog.NewTextHandler(c.log, nil))
	db, err := store.Open(ctx, store.Options{Home: c.home})
	must(c.t, err)
	c.db = db
	users, err := auth.New(ctx, db)
	must(c.t, err)
	must(c.t, users.EnsureLocalToken(ctx, c.home))
	g, err := gateway.Open(ctx, gateway.Options{
		Home: c.home, Store: db, Auth: users, Logger: logger, Redactor: &redact.Set{}, BaseURL: c.url, LocalURL: c.url, Dial: dialMemory,
	})
	must(c.t, err)
	mcp, chats := endpoint.New(g), chat.New(g, logger)
	unlisten := c.host.serve(c.t, web.New(web.Options{
		Gateway: g, Auth: users, MCP: mcp, Chat: chats, CookieKey: db.DeriveKey("cookies"), Listen: c.host.address, Logger: logger,
	}))
	c.shut = sync.OnceFunc(func() {
		unlisten()
		now, cancel := context.WithCancel(ctx)
		cancel()
		mcp.Close(now)
		chats.Close()
		g.Close()
		must(c.t, db.Close())
	})
	c.t.Cleanup(c.shut)
	synctest.Wait()
}

// skipTo has the console stopped until a time. Running, it would look at its file eight times a second.
func (c *clocked) skipTo(when time.Time) {
	c.shut()
	time.Sleep(time.Until(when))
	c.open()
}

// happens checks that something has not happened a millisecond before a time has passed, and has a millisecond after.
func happens(t *testing.T, after time.Duration, what string, has func() bool) {
	t.Helper()
	happensBetween(t, after, after, what, has)
}

func happensBetween(t *testing.T, earliest, latest time.Duration, what string, has func() bool) {
	t.Helper()
	began := time.Now()
	time.Sleep(earliest - time.Millisecond)
	if synctest.Wait(); has() {
		t.Fatalf("%s before %s", what, earliest)
	}
	time.Sleep(time.Until(began.Add(latest + time.Millisecond)))
	if synctest.Wait(); !has() {
		t.Fatalf("after %s it is not true that %s", latest, what)
	}
}

// lasts checks how long some work takes, which it returns the outcome of.
func lasts(t *testing.T, want time.Duration, work func() string) string {
	t.Helper()
	began := time.Now()
	outcome := work()
	if took := time.Since(began); took != want {
		t.Fatalf("it took %s, want %s: %.300s", took, want, outcome)
	}
	return outcome
}

// callUnhurried is call with no bound on the wait, and with a token for progress.
func (cl *client) callUnhurried(tool string, arguments object) string {
	reply, err := cl.exchange(cl.t.Context(), "tools/call", merged(toolCall(tool, arguments), object{"_meta": object{"progressToken": 1}}))
	if err != nil {
		return "broken: " + err.Error()
	}
	return textOf(reply)
}

// calling is callUnhurried as work for lasts.
func (cl *client) calling(tool string, arguments object) func() string {
	return func() string { return cl.callUnhurried(tool, arguments) }
}

// follow collects a stream until the test ends.
func follow(t *testing.T, stream *http.Response) *output {
	heard := &output{}
	go func() { _, _ = io.Copy(heard, stream.Body) }()
	t.Cleanup(func() { _ = stream.Body.Close() })
	return heard
}

// storedChat is what a crash would leave of a conversation.
func (c *clocked) storedChat(id string) string {
	messages, err := c.db.ChatMessages(context.Background(), id, 0, 0)
	must(c.t, err)
	return fmt.Sprint(messages)
}

// gaps are the times between the attempts to connect.
func (h *memoryHost) gaps() (gaps []time.Duration) {
	var last time.Duration
	for line := range strings.FieldsSeq(h.dials.String()) {
		at, _ := time.ParseDuration(line + "ns")
		if last != 0 && at != last {
			gaps = append(gaps, at-last)
		}
		last = at
	}
	return gaps
}
