package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5/middleware"
)

// origins knows the names that the console goes by. Any other Host is a web
// page that has pointed its own name at this machine.
type origins struct {
	listenHost               string
	publicHost, publicOrigin string
	// hsts is set if the console has its name to itself: the header binds every port of a host.
	hsts bool
}

func newOrigins(o Options) origins {
	known := origins{listenHost: hostname(o.Listen)}
	if public, err := url.Parse(o.PublicURL); err == nil && public.Host != "" {
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[public.Scheme]
		known.publicHost = hostname(public.Host)
		known.publicOrigin = public.Scheme + "://" + strings.ToLower(strings.TrimSuffix(public.Host, defaultPort))
		known.hsts = known.publicOrigin == "https://"+known.publicHost && !isLoopback(known.publicHost)
	}
	return known
}

func (o origins) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !o.allowsHost(hostname(r.Host)) && !o.takesAnyHost(r):
			http.Error(w, "The console does not answer to this host name. To use it, start the console with --public-url.", http.StatusForbidden)
		case !o.allowsOrigin(r.Header.Get("Origin"), r.Host):
			http.Error(w, "The console refuses requests from other origins. Behind a proxy, start it with --public-url.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (o origins) allowsHost(host string) bool {
	if host == "" {
		return false
	}
	if isLoopback(host) || host == o.listenHost || host == o.publicHost {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil && !isLoopback(o.listenHost)
}

// allowsOrigin compares ports too: another local program's page is not ours.
func (o origins) allowsOrigin(origin, host string) bool {
	if origin == "" || strings.EqualFold(origin, o.publicOrigin) {
		return true
	}
	// Under the public name, a page of another scheme or port is not ours, whatever Host a proxy passes on.
	if name := hostname(host); name == o.publicHost && !isLoopback(name) {
		return false
	}
	_, authority, _ := strings.Cut(origin, "://")
	return strings.EqualFold(authority, host)
}

// refuseOtherSites also knows the public origin, since a proxy may rewrite Host.
func (o origins) refuseOtherSites() func(http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	_ = protection.AddTrustedOrigin(o.publicOrigin) // it fails only if there is none
	return protection.Handler
}

func (o origins) insistOnHTTPS(next http.Handler) http.Handler {
	if !o.hsts {
		return next
	}
	return middleware.SetHeader("Strict-Transport-Security", "max-age=31536000")(next)
}

func hostname(authority string) string {
	if host, _, err := net.SplitHostPort(authority); err == nil {
		authority = host
	}
	return strings.ToLower(strings.Trim(authority, "[]"))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
