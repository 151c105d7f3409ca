package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

func nodeAPI(r chi.Router, a *api.API) {
	r.Get("/nodes", api.Serve(a, (*api.API).NodeList))
	r.Post("/nodes", api.Serve(a, (*api.API).NodeCreate))
	r.Post("/nodes/{node}/token", api.Serve(a, (*api.API).NodeRotateToken))
	r.Delete("/nodes/{node}", api.Serve(a, (*api.API).NodeRevoke))
}

func nodeRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get(views.NodesPath, h.Serve(h.NodeList))
	r.Post(views.NodesPath, h.Serve(h.NodeCreate))
	r.Post(views.NodesPath+"/{node}/token", h.Serve(h.NodeRotateToken))
	r.Post(views.NodesPath+"/{node}/revoke", h.Serve(h.NodeRevoke))
}
