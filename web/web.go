// Package web decides who reaches what: routes, cookies and middleware.
package web

import (
	"log/slog"
	"net/http"
	"net/netip"

	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/node"
	"mcpconsole/static"
)

// Options are what the routes are built from.
type Options struct {
	Gateway *gateway.Gateway
	Chat    *chat.Service
	Auth    *auth.Service
	// MCP serves /mcp, and checks its own bearer tokens.
	MCP http.Handler
	// CookieKey is 32 secret bytes.
	CookieKey []byte
	// Listen is the host and port that were bound.
	Listen    string
	PublicURL string
	// TrustedProxies may say whom they forward for. With ProxiesOnly, no other machine is served.
	TrustedProxies []netip.Prefix
	ProxiesOnly    bool
	Logger         *slog.Logger
}

// New returns the console's handler, which is also a chi.Routes. A page's
// stream lasts until its request's context ends, so a server should cancel its
// BaseContext when it shuts down.
func New(o Options) http.Handler {
	h := &handlers.Handlers{Gateway: o.Gateway, Chat: o.Chat, Auth: o.Auth, Cookie: newCookie(o), Logger: o.Logger}
	r := chi.NewRouter()
	known := newOrigins(o)
	if o.ProxiesOnly {
		r.Use(requireProxy(o.TrustedProxies))
	}
	r.Use(known.guard, directLostClients(o.Gateway.BaseURL()+"/mcp"))
	r.Handle("/mcp", o.MCP)
	r.Method(http.MethodGet, node.Path, node.Handler(o.Gateway.AdmitNode))
	site := r.With(secureHeaders, known.insistOnHTTPS, noteClient(o.TrustedProxies))
	site.With(requireBearer(o)).Route("/api/v1", func(r chi.Router) {
		r.NotFound(refuseJSON(http.StatusNotFound, fault.New(fault.NotFound, "There is no such API route.")))
		apiRoutes(r, o)
	})
	site.Get("/metrics", serveMetrics(o))

	browser := site.With(known.refuseOtherSites(), compressPages)
	openRoutes(browser, h)

	users := browser.With(requireSignIn(h))
	r.NotFound(users.Middlewares().Handler(h.Refuse(fault.New(fault.NotFound, "There is no page at this address."))).ServeHTTP)
	accountRoutes(users, h)
	connectRoutes(users, h)
	ownRoutes(users, h)

	admins := users.With(requireAdmin(h))
	upkeepRoutes(admins, h)
	serverRoutes(admins, h)
	importRoutes(admins, h)
	chatRoutes(users, admins, h)
	loginRoutes(users, admins, h)
	accessRoutes(admins, h)
	activityRoutes(users, admins, h)
	userRoutes(admins, h)
	nodeRoutes(admins, h)
	return r
}

// openRoutes are all that answers without a credential.
func openRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get(static.Prefix+"*", static.Serve)
	r.Get("/healthz", healthy)
	r.Get("/readyz", ready(h))
	r.Get("/login", h.Serve(h.LoginShow))
	r.Post("/login", h.Serve(h.LoginCheck))
	r.Get("/login/link", h.Serve(h.LinkShow))
	r.Post("/login/link", h.Serve(h.LinkUse))
	r.Get(gateway.CallbackPath, h.Serve(h.SignInCallback))
}
