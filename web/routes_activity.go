package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

func activityRoutes(users, admins chi.Router, h *handlers.Handlers) {
	const activity = views.ActivityPath
	exports := &api.API{Gateway: h.Gateway, Logger: h.Logger}
	users.Get(activity, h.Serve(h.CallList))
	users.Get(activity+"/calls.csv", exports.CallExport)
	users.Post(activity+"/payload", h.Serve(h.CallPayload))
	admins.Get(views.EventsPath, h.Serve(h.EventList))
	admins.Get(activity+"/events.csv", exports.EventExport)
	admins.Post(activity+"/retention/edit", h.Serve(h.RetentionEdit))
	admins.Post(activity+"/retention", h.Serve(h.RetentionSave))
}

func activityAPI(r chi.Router, a *api.API) {
	r.Get("/calls", api.Serve(a, (*api.API).CallList))
	r.Get("/calls.csv", a.CallExport)
	r.Put("/calls/retention", api.Serve(a, (*api.API).RetentionSet))
	r.Get("/events", api.Serve(a, (*api.API).EventList))
	r.Get("/events.csv", a.EventExport)
}
