// Package oauthcallback listens on this machine for a provider's redirect, where
// the console's own port cannot take it. A port is open only while a sign-in
// needs it, and all sign-ins share it: the handler tells them apart by state.
package oauthcallback

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Listeners is safe for concurrent use. Set Handler before the first Hold.
type Listeners struct {
	// Handler gets each GET of a path that is held.
	Handler http.Handler

	mu      sync.Mutex
	ports   map[string]*port
	holds   map[*hold]bool
	workers sync.WaitGroup
}

type port struct {
	listener net.Listener
	server   *http.Server
}

type hold struct{ address, path string }

// Address returns where a redirect URI arrives, if that is on this machine and without TLS.
func Address(redirect *url.URL) (address string, local bool) {
	host := redirect.Hostname()
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return net.JoinHostPort(host, cmp.Or(redirect.Port(), "80")), err == nil && ip.IsLoopback() && redirect.Scheme == "http"
}

// Hold listens for a path at an address until release, and returns the address
// that was bound. Port 0 takes any that is free.
func (l *Listeners) Hold(address, path string) (bound string, release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ports == nil {
		l.ports, l.holds = map[string]*port{}, map[*hold]bool{}
	}
	if l.ports[address] == nil {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return "", nil, err
		}
		address = listener.Addr().String()
		server := &http.Server{Handler: l.route(address), ReadHeaderTimeout: 10 * time.Second}
		l.ports[address] = &port{listener, server}
		l.workers.Go(func() { _ = server.Serve(listener) })
	}
	h := &hold{address, cmp.Or(path, "/")}
	l.holds[h] = true
	return address, func() { l.release(h) }, nil
}

func (l *Listeners) route(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, local := Address(&url.URL{Scheme: "http", Host: r.Host})
		l.mu.Lock()
		held := l.held(func(h *hold) bool { return *h == hold{address, r.URL.Path} })
		l.mu.Unlock()
		if !held || !local || r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		l.Handler.ServeHTTP(w, r)
	}
}

func (l *Listeners) held(match func(*hold) bool) bool {
	for h := range l.holds {
		if match(h) {
			return true
		}
	}
	return false
}

func (l *Listeners) release(h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.holds, h)
	if !l.held(func(other *hold) bool { return other.address == h.address }) {
		l.shut(h.address)
	}
}

// shut frees a port at once, and lets the page that is being sent get out.
func (l *Listeners) shut(address string) {
	p := l.ports[address]
	if p == nil {
		return
	}
	delete(l.ports, address)
	_ = p.listener.Close()
	l.workers.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.server.Shutdown(ctx)
		_ = p.server.Close()
	})
}

// Close stops listening everywhere.
func (l *Listeners) Close() {
	l.mu.Lock()
	for address := range l.ports {
		l.shut(address)
	}
	l.mu.Unlock()
	l.workers.Wait()
}
