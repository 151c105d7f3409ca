package web

import (
	"net/http"
	"strings"

	"mcpconsole/internal/bearer"
)

// directLostClients answers an MCP client that was given the address of a page,
// or of nothing. It would otherwise show its user a sign-in page's HTML.
func directLostClients(endpoint string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/mcp" && strings.HasPrefix(bearer.Token(r.Header), "mcc_") && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
				http.Error(w, "MCP is served at "+endpoint+", on every transport.", http.StatusNotFound)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
