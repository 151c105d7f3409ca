package web

import (
	"io"
	"net/http"

	"mcpconsole/handlers"
)

// isMonitoring picks out the requests of balancers and scrapers, which address a
// replica directly and by any name. They act on no cookie, so any Host will do.
func isMonitoring(r *http.Request) bool {
	return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/metrics"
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
