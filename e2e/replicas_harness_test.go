package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"mcpconsole/store/storetest"
)

// replicas are two consoles on one database. front reaches them in turn, through a load balancer.
type replicas struct{ a, b, front *console }

func startReplicas(t testing.TB, document any) replicas {
	return startReplicasOn(t, storetest.URL(t), document)
}

// startReplicasOn starts both at the same moment, on a database that is still empty.
func startReplicasOn(t testing.TB, database string, document any) replicas {
	t.Helper()
	env := []string{"CONSOLE_DATABASE_URL=" + database, "CONSOLE_SECRET_KEY=" + storetest.Key}
	r := replicas{a: newConsole(t, document, append(env, "REPLICA=a")...), b: newConsole(t, document, append(env, "REPLICA=b")...)}
	address := serveHTTP(t, roundRobin(&r.a.url, &r.b.url))
	consoleBinary(t)
	var starts sync.WaitGroup
	for name, c := range map[string]*console{"a": r.a, "b": r.b} {
		c.flags = []string{"--public-url", address, "--replica-name", name}
		starts.Go(c.start)
	}
	if starts.Wait(); t.Failed() {
		t.FailNow()
	}
	r.front = &console{t: t, home: t.TempDir(), userHome: t.TempDir(), url: address}
	r.front.env = []string{"CONSOLE_URL=" + address, "CONSOLE_TOKEN=" + r.a.adminToken()}
	must(t, os.WriteFile(filepath.Join(r.front.home, "cli-token"), []byte(r.a.adminToken()), 0o600))
	return r
}

// roundRobin gives each request a new connection to the next console, or to the one after if that refuses.
func roundRobin(urls ...*string) http.Handler {
	var turn atomic.Int64
	return &httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			if body, _ := io.ReadAll(r.In.Body); len(body) > 0 {
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", "replicas", r.In.Host
		},
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
			first := int(turn.Add(1))
			for i := 0; i < len(urls) && conn == nil; i++ {
				conn, err = (&net.Dialer{}).DialContext(ctx, "tcp", strings.TrimPrefix(*urls[(first+i)%len(urls)], "http://"))
			}
			return conn, err
		}},
	}
}

func (r replicas) await(name, status string) {
	r.a.t.Helper()
	r.a.await(name, status)
	r.b.await(name, status)
}

// at is the same client, as it is when the balancer picks this console.
func (cl *client) at(c *console) *client {
	return &client{t: cl.t, url: c.url + "/mcp", token: cl.token, version: cl.version, session: cl.session, heard: cl.heard, answer: cl.answer}
}

// browseDirectly signs in to one replica, past the balancer.
func (c *console) browseDirectly() *browser {
	b := newBrowser(c.t, c.url)
	b.signIn(c.url + "/login/link?token=" + parameter(c.t, strings.TrimSpace(c.run("login-link")), "token"))
	return b
}

// freeze stops a console dead, with its connections open.
func (c *console) freeze() (thaw func()) {
	process := c.process.Process
	must(c.t, process.Signal(syscall.SIGSTOP))
	thaw = func() { _ = process.Signal(syscall.SIGCONT) }
	c.t.Cleanup(thaw)
	return thaw
}
