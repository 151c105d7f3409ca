package web

import (
	"io"
	"net/http"
	"net/netip"

	"mcpconsole/handlers"
)

// isMonitoring picks out the requests of balancers and scrapers, which address a replica directly.
func isMonitoring(r *http.Request) bool {
	return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/metrics"
}

// takesAnyHost lets those use any name or none, as they act on no cookie. A console
// that is for its own machine alone refuses a name, which a web page could have rebound.
func (o origins) takesAnyHost(r *http.Request) bool {
	if !isMonitoring(r) {
		return false
	}
	_, err := netip.ParseAddr(hostname(r.Host))
	named, scraper := err != nil && r.Host != "", r.URL.Path == "/metrics" && r.Header.Get("Authorization") != ""
	return !named || scraper || o.publicHost != "" || !isLoopback(o.listenHost)
}

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

// ready keeps its reason for the log, since anyone may ask.
func ready(h *handlers.Handlers) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h.Gateway.Ready(r.Context()); err != nil {
			h.Logger.Warn("not ready", "error", err)
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		healthy(w, r)
	}
}
