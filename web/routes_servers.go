package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/views"
)

func serverRoutes(r chi.Router, h *handlers.Handlers) {
	const list = views.ServersPath
	r.Get(list, h.Serve(h.ServerList))
	r.Post(list+"/enable", h.Serve(h.MasterSwitch))
	r.Get(list+"/add", h.Serve(h.ServerAdd))
	r.Post(list+"/paste", h.Serve(h.ServerPaste))
	r.Post(list+"/draft/probe", h.Serve(h.DraftProbe))
	r.Post(list+"/draft/add", h.Serve(h.DraftAdd))
	r.Post(list+"/draft/save", h.Serve(h.DraftSave))

	const server = list + "/server"
	r.Get(server+"/overview", h.Serve(h.ServerOverview))
	r.Get(server+"/logs", h.Serve(h.ServerLogs))
	r.Get(server+"/edit", h.Serve(h.ServerEdit))
	r.Post(server+"/enable", h.Serve(h.ServerSwitch))
	r.Post(server+"/probe", h.Serve(h.ServerProbe))
	r.Post(server+"/reconnect", h.Serve(h.ServerReconnect))
	r.Post(server+"/remove", h.Serve(h.ServerRemove))

	r.Get(server+"/tools", h.Serve(h.ToolList))
	r.Get(server+"/tool", h.Serve(h.ToolShow))
	r.Post(server+"/tool", h.Serve(h.ToolTry))
	r.Post(server+"/tool/enable", h.Serve(h.ToolSwitch))
	r.Get(server+"/resources", h.Serve(h.ItemList(views.Resources)))
	r.Get(server+"/resource", h.Serve(h.ItemShow(views.Resources)))
	r.Post(server+"/resource", h.Serve(h.ResourceRead))
	r.Get(server+"/prompts", h.Serve(h.ItemList(views.Prompts)))
	r.Get(server+"/prompt", h.Serve(h.ItemShow(views.Prompts)))
	r.Post(server+"/prompt", h.Serve(h.PromptTry))
}
