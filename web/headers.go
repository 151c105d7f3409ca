package web

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5/middleware"
)

// Datastar evaluates its expressions, which needs unsafe-eval. The data: URLs
// are the images and sounds in tool results.
const contentPolicy = "default-src 'self'; script-src 'self' 'unsafe-eval'; img-src 'self' data:; media-src 'self' data:; " +
	"object-src 'none'; frame-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// compressPages leaves event streams alone.
var compressPages = middleware.Maybe(middleware.Compress(5, "text/html"), func(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/html")
})

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// This keeps a sign-in link out of Referer. With no-referrer, forms would post "Origin: null".
		header.Set("Referrer-Policy", "strict-origin")
		next.ServeHTTP(w, r)
	})
}
