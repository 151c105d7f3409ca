package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers/api"
)

func accessAPI(r chi.Router, a *api.API) {
	r.Get("/access", api.Serve(a, (*api.API).AccessShow))
	r.Post("/access", api.Serve(a, (*api.API).AccessChange))
	r.Post("/access/preview", api.Serve(a, (*api.API).AccessPreview))
	r.Get("/servers/{name}/permissions", api.Serve(a, (*api.API).PermissionList))
	r.Get("/servers/{name}/changes", api.Serve(a, (*api.API).ToolChangeList))
	r.Post("/servers/{name}/changes/accept", api.Serve(a, (*api.API).ToolChangeAccept))
	r.Get("/agent-files", api.Serve(a, (*api.API).AgentFileList))
	r.Post("/agent-files/accept", api.Serve(a, (*api.API).AgentFileAccept))
}
