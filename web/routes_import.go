package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/views"
)

func importRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get(views.CatalogPath, h.Serve(h.CatalogShow))
	r.Get(views.ImportPath, h.Serve(h.ImportShow))
	r.Post(views.ImportPath+"/preview", h.Serve(h.ImportPreview))
	r.Post(views.ImportPath+"/apply", h.Serve(h.ImportApply))
	r.Get(views.ExportPath, h.Serve(h.ExportShow))
}
