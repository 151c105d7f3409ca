package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers/api"
)

func activityAPI(r chi.Router, a *api.API) {
	r.Get("/calls", api.Serve(a, (*api.API).CallList))
	r.Get("/calls.csv", a.CallExport)
	r.Put("/calls/retention", api.Serve(a, (*api.API).RetentionSet))
	r.Get("/events", api.Serve(a, (*api.API).EventList))
	r.Get("/events.csv", a.EventExport)
}
