package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// machine is `console node run` with a home folder of its own.
type machine struct {
	*console
	token string
}

func (c *console) nodeToken(name string) string {
	c.t.Helper()
	return fromJSON[struct{ Token string }](c.t, c.run("node", "create", name, "--json")).Token
}

// startNode makes a node with these servers, and runs it against the console.
func (c *console) startNode(name string, servers object) machine {
	c.t.Helper()
	return runMachine(c.t, c.url, c.nodeToken(name), withServers(servers))
}

func runMachine(t testing.TB, url, token string, document any, env ...string) machine {
	m := machine{newConsole(t, document, env...), token}
	m.url = url
	m.dial()
	return m
}

func (m machine) dial() {
	m.log, m.process = &output{}, m.command(context.Background(), "node", "run", "--url", m.url)
	m.process.Stdout, m.process.Stderr, m.process.Env = m.log, m.log, append(m.process.Env, "CONSOLE_NODE_TOKEN="+m.token)
	must(m.t, m.process.Start())
}

func (m machine) awaitLog(parts ...string) {
	m.t.Helper()
	eventually(m.t, func() error { return lacks(m.log.String(), parts...) })
}

// awaitRefusal waits for a node whose token is no longer good to give up.
func (m machine) awaitRefusal() {
	m.t.Helper()
	m.awaitLog("refuses this token")
	if err := m.process.Wait(); err == nil {
		m.t.Fatal("the refused node ended without an error")
	}
	m.process = nil
}

func (cl *client) awaitTool(name string, listed bool) {
	cl.t.Helper()
	eventually(cl.t, func() error {
		if names := cl.toolNames(); slices.Contains(names, name) != listed {
			return fmt.Errorf("%s listed is not %t in %q", name, listed, names)
		}
		return nil
	})
}

// nodeProxy is an ordinary round-robin reverse proxy, which keeps all that nodes send through it.
type nodeProxy struct {
	url     string
	traffic *output
	conns   sync.Map
}

func newNodeProxy(t testing.TB, consoles ...*console) *nodeProxy {
	p := &nodeProxy{traffic: &output{}}
	var turn atomic.Int64
	p.url = serveHTTP(t, &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			to, _ := url.Parse(consoles[int(turn.Add(1))%len(consoles)].url)
			r.SetURL(to)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err == nil {
				p.conns.Store(conn, nil)
			}
			return &tapped{Conn: conn, traffic: p.traffic}, err
		}},
	})
	return p
}

// cut breaks every connection, as a failing network would.
func (p *nodeProxy) cut() {
	for conn := range p.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}

// tapped records what a node sends, without the masks of its WebSocket frames.
type tapped struct {
	net.Conn
	traffic *output
	// upgraded is set after the HTTP request, and pending holds the start of a frame.
	upgraded bool
	pending  []byte
}

func (c *tapped) Write(data []byte) (int, error) {
	if !c.upgraded || len(c.pending) == 0 && string(data[:min(len(data), 4)]) == "GET " {
		c.upgraded = true
		return c.Conn.Write(data)
	}
	for c.pending = append(c.pending, data...); len(c.pending) >= 2; {
		size, head := int(c.pending[1]&127), 2+map[byte]int{126: 2, 127: 8}[c.pending[1]&127]
		if len(c.pending) < head+4 {
			break
		} else if head > 2 {
			size = 0
			for _, b := range c.pending[2:head] {
				size = size<<8 | int(b)
			}
		}
		if len(c.pending) < head+4+size {
			break
		}
		mask, payload := c.pending[head:head+4], c.pending[head+4:head+4+size]
		for i := range payload {
			payload[i] ^= mask[i%4]
		}
		_, _ = c.traffic.Write(payload)
		c.pending = c.pending[head+4+size:]
	}
	return c.Conn.Write(data)
}
