package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers/api"
)

// apiRoutes are open to any user's token. The gateway checks the role.
func apiRoutes(r chi.Router, o Options) {
	a := &api.API{Gateway: o.Gateway, Chat: o.Chat, Logger: o.Logger}
	r.Get("/servers", api.Serve(a, (*api.API).ServerList))
	r.Post("/servers", api.Serve(a, (*api.API).ServerSave))
	r.Get("/servers/{name}", api.Serve(a, (*api.API).ServerShow))
	r.Delete("/servers/{name}", api.Serve(a, (*api.API).ServerRemove))
	r.Get("/servers/{name}/log", api.Serve(a, (*api.API).ServerLog))
	r.Post("/servers/{name}/probe", api.Serve(a, (*api.API).ServerProbe))
	r.Post("/servers/{name}/reconnect", api.Serve(a, (*api.API).ServerReconnect))
	r.Get("/servers/{name}/login", api.Serve(a, (*api.API).LoginShow))
	r.Post("/servers/{name}/login", api.Serve(a, (*api.API).LoginBegin))
	r.Post("/servers/{name}/login/finish", api.Serve(a, (*api.API).LoginFinish))
	r.Post("/servers/{name}/logout", api.Serve(a, (*api.API).Logout))
	r.Get("/sign-ins/{id}", api.Serve(a, (*api.API).SignInAwait))
	r.Post("/probe", api.Serve(a, (*api.API).DraftProbe))
	r.Post("/import", api.Serve(a, (*api.API).Import))
	r.Get("/import/found", api.Serve(a, (*api.API).ImportFound))
	r.Get("/export", api.Serve(a, (*api.API).Export))
	r.Get("/skills", api.Serve(a, (*api.API).SkillList))
	r.Get("/sessions/{session}/disclosure", api.Serve(a, (*api.API).SessionDisclosure))

	r.Get("/revisions", api.Serve(a, (*api.API).RevisionList))
	r.Get("/revisions/{id}", api.Serve(a, (*api.API).RevisionShow))
	r.Post("/revisions/{id}/restore", api.Serve(a, (*api.API).RevisionRestore))
	upkeepAPI(r, a)

	peopleAPI(r, a)
	nodeAPI(r, a)
	chatAPI(r, a)
	accessAPI(r, a)
	activityAPI(r, a)
}
