package web

import (
	"io"
	"net/http"

	"mcpconsole/handlers"
)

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
