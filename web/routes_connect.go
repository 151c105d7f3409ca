package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
)

func connectRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get("/connect", h.Serve(h.ConnectShow))
	r.Post("/connect", h.Serve(h.TokenCreate))
	r.Post("/connect/revoke", h.Serve(h.TokenRevoke))
}
