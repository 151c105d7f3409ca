package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/cli"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/home"
	"mcpconsole/internal/redact"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestLimitOfACertificatesAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "pair.pem")
		write := func(name string) {
			key, template := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), &x509.Certificate{DNSNames: []string{name}}
			pair := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
			must(0, os.WriteFile(path, append(pair, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...), 0o600))
		}
		write("old")
		c := must(loadCertificate(path, path, slog.New(slog.DiscardHandler)))
		write("new")
		time.Sleep(time.Second - 2*time.Millisecond)
		for _, want := range []string{"old", "new"} {
			time.Sleep(time.Millisecond)
			if got := must(c.get(nil)).Leaf.DNSNames[0]; got != want {
				t.Errorf("the %s one is in use", got)
			}
		}
	})
}

// pipePort is a listener that synctest's clock does not stand still for.
type pipePort struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (p pipePort) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 5199} }
func (p pipePort) Close() error   { p.close(); return nil }

func (p pipePort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

func newPipePort() pipePort {
	closed, closePort := context.WithCancel(context.Background())
	return pipePort{make(chan net.Conn), closed, closePort}
}

func (p pipePort) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case p.conns <- far:
		return near, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

// servingOnPipes runs `console serve` behind a proxy, and returns a connection to it and a session's token.
func servingOnPipes(t *testing.T) (conn net.Conn, token string, stop func()) {
	dir, front, back := t.TempDir(), newPipePort(), newPipePort()
	t.Setenv("CONSOLE_HOME", dir)
	must(0, os.WriteFile(filepath.Join(dir, "console.json"), []byte(`{mcp: {requestTimeoutMs: 99000, servers: {m: {url: "http://127.0.0.1/mcp"}}}}`), 0o600))
	server := &http.Server{Handler: mock.NewHTTP(mock.Options{})}
	go func() { _ = server.Serve(back) }()
	serve := func(ctx context.Context, h home.Home, options cli.ServeOptions) error {
		c := must(open(ctx, h, place{listen: cli.DefaultListen, logger: slog.New(slog.DiscardHandler), redactor: &redact.Set{}, dial: back.dial}))
		defer c.close()
		token = must(c.gateway.CreateSession(ctx, must(c.auth.FirstAdmin(ctx)), gateway.SessionOptions{Name: "laptop"})).Token
		return c.run(ctx, h, listeners{front}, options)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		cli.Run(ctx, cli.Program{Stdout: io.Discard, Stderr: io.Discard, Serve: serve}, []string{"serve", "--log-format", "json", "--trusted-proxy", "127.0.0.1"})
	})
	synctest.Wait()
	conn = must(front.dial(ctx, "", ""))
	t.Cleanup(func() {
		_ = conn.Close()
		running.Wait()
		_ = server.Close()
		time.Sleep(time.Minute)
	})
	return conn, token, stop
}

func TestLimitsOfServing(t *testing.T) {
	for name, test := range map[string]struct {
		// The time passes in the middle of the request's head, or else at the server.
		inHead, stops bool
		limit         time.Duration
	}{
		"a request's head has 10 s":        {inHead: true, limit: 10 * time.Second},
		"a stop gives a proxy 250 ms more": {inHead: true, stops: true, limit: 250 * time.Millisecond},
		"and a call 65 s after that":       {stops: true, limit: 65*time.Second + 250*time.Millisecond},
	} {
		// A drain looks at its calls every 10 ms.
		for takes, served := range map[time.Duration]bool{test.limit - time.Millisecond: true, test.limit + 11*time.Millisecond: false} {
			synctest.Test(t, func(t *testing.T) {
				conn, token, stop := servingOnPipes(t)
				pause, sleep := time.Duration(0), takes
				if test.inHead {
					pause, sleep = takes, 0
				}
				call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"m__sleep","arguments":{"ms":%d}}}`, sleep.Milliseconds())
				must(io.WriteString(conn, "POST /mcp HTTP/1.1\r\n"))
				if synctest.Wait(); test.stops {
					stop()
				}
				time.Sleep(pause)
				go func() {
					_, _ = fmt.Fprintf(conn, "Host: %s\r\nAuthorization: Bearer %s\r\nAccept: application/json\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
						cli.DefaultListen, token, len(call), call)
				}()
				var answer []byte
				if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
					defer response.Body.Close()
					answer, _ = io.ReadAll(response.Body)
				}
				if strings.Contains(string(answer), "slept") != served {
					t.Errorf("%s: after %s the answer is %q", name, takes, answer)
				}
			})
		}
	}
}
