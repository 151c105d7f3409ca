package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

func accessRoutes(r chi.Router, h *handlers.Handlers) {
	const access = views.AccessPath
	r.Get(access, h.Serve(h.AccessShow))
	r.Post(access+"/open", h.Serve(h.AccessOpen))
	r.Post(access+"/edit", h.Serve(h.AccessEdit))
	r.Post(access+"/review", h.Serve(h.AccessReview))
	r.Post(access+"/back", h.Serve(h.AccessBack))
	r.Post(access+"/save", h.Serve(h.AccessSave))
	r.Get(access+"/server", h.Serve(h.PermissionsShow))
	r.Post(access+"/server", h.Serve(h.PermissionsReview))
	r.Get(access+"/file", h.Serve(h.AgentFileShow))
	r.Post(access+"/file", h.Serve(h.AgentFileAccept))
	r.Get(views.ServersPath+"/server/changes", h.Serve(h.ToolChangeList))
	r.Post(views.ServersPath+"/server/changes", h.Serve(h.ToolChangeAccept))
}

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
