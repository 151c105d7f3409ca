package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

// upkeepAPI is the API of the console's state, its document and its secrets.
func upkeepAPI(r chi.Router, a *api.API) {
	r.Get("/openapi.json", api.Serve(a, api.OpenAPI(r)))
	r.Get("/status", api.Serve(a, (*api.API).StatusShow))
	r.Post("/doctor", api.Serve(a, (*api.API).DoctorExamine))
	r.Post("/doctor/fixes/{id}", api.Serve(a, (*api.API).DoctorFix))
	r.Put("/servers/{name}/enabled", api.Serve(a, (*api.API).ServerSwitch))
	r.Post("/servers/{name}/call", api.Serve(a, (*api.API).ServerCall))
	r.Put("/servers/{name}/secrets/{field}", api.Serve(a, (*api.API).ServerSecretSet))

	r.Get("/document", api.Serve(a, (*api.API).DocumentShow))
	r.Put("/document", api.Serve(a, (*api.API).DocumentSave))
	r.Post("/document/reload", api.Serve(a, (*api.API).DocumentReload))

	r.Get("/secrets", api.Serve(a, (*api.API).SecretList))
	r.Put("/secrets/{name}", api.Serve(a, (*api.API).SecretSet))
	r.Delete("/secrets/{name}", api.Serve(a, (*api.API).SecretDelete))
	r.Post("/backup", a.Backup)
	r.Post("/key/rotate", api.Serve(a, (*api.API).KeyRotate))
}

func upkeepRoutes(r chi.Router, h *handlers.Handlers) {
	r.Get(views.ConfigPath, h.Serve(h.ConfigEdit))
	r.Post(views.ConfigPath, h.Serve(h.ConfigSave))
	r.Post(views.ConfigPath+"/check", h.Serve(h.ConfigCheck))
	r.Get(views.ConfigPath+"/history", h.Serve(h.ConfigHistory))
	r.Get(views.ConfigPath+"/revision", h.Serve(h.ConfigRevision))
	r.Post(views.ConfigPath+"/restore", h.Serve(h.ConfigRestore))

	r.Get(views.DoctorPath, h.Serve(h.DoctorShow))
	r.Post(views.DoctorPath+"/probe", h.Serve(h.DoctorProbe))
	r.Post(views.DoctorPath+"/fix", h.Serve(h.DoctorFix))

	r.Get(views.SecretsPath, h.Serve(h.SecretList))
	r.Post(views.SecretsPath, h.Serve(h.SecretSave))
	r.Post(views.SecretsPath+"/form", h.Serve(h.SecretForm))
	r.Post(views.SecretsPath+"/delete", h.Serve(h.SecretDelete))
	r.Post(views.SecretsPath+"/rotate", h.Serve(h.KeyRotate))
}
