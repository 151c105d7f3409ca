package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
)

func accountRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get("/", h.Serve(h.Home))
	r.Get("/account", h.Serve(h.AccountShow))
	r.Post("/account/password", h.Serve(h.AccountPassword))
	r.Post("/logout", h.Serve(h.Logout))
}
