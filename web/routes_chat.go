package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

func chatAPI(r chi.Router, a *api.API) {
	r.Get("/chats", api.Serve(a, (*api.API).ChatList))
	r.Post("/chats", api.Serve(a, (*api.API).ChatCreate))
	r.Get("/chats/{chat}", api.Serve(a, (*api.API).ChatShow))
	r.Patch("/chats/{chat}", api.Serve(a, (*api.API).ChatRename))
	r.Delete("/chats/{chat}", api.Serve(a, (*api.API).ChatDelete))
	r.Post("/chats/{chat}/messages", api.Serve(a, (*api.API).ChatSend))
	r.Post("/chats/{chat}/stop", api.Serve(a, (*api.API).ChatStop))
	r.Post("/chats/{chat}/retry", api.Serve(a, (*api.API).ChatRetry))
	r.Get("/chat-events", api.Serve(a, (*api.API).ChatEvents))
	r.Get("/model", api.Serve(a, (*api.API).ModelShow))
	r.Put("/model", api.Serve(a, (*api.API).ModelSave))
	r.Delete("/model", api.Serve(a, (*api.API).ModelRemove))
	r.Post("/model/test", api.Serve(a, (*api.API).ModelTest))
}

// chatRoutes are for any user. The gateway opens a conversation only for its owner.
func chatRoutes(users, admins chi.Router, h *handlers.Handlers) {
	const chat = views.ChatPath + "/{chat}"
	users.Get(views.ChatPath, h.Serve(h.ChatNew))
	users.Get(chat, h.Serve(h.ChatShow))
	users.Get(chat+"/tools", h.Serve(h.ChatTools))
	users.Get(chat+"/suggestions", h.Serve(h.ChatSuggest))
	users.Get(chat+"/messages/{message}", h.Serve(h.ChatResult))
	users.Get(chat+"/messages/{message}/{block}", h.Serve(h.ChatMedia))
	users.Post(chat+"/send", h.Serve(h.ChatSend))
	users.Post(chat+"/run", h.Serve(h.ChatRun))
	users.Post(chat+"/answer", h.Serve(h.ChatAnswer))
	users.Post(chat+"/stop", h.Serve(h.ChatStop))
	users.Post(chat+"/retry", h.Serve(h.ChatRetry))
	users.Post(chat+"/set", h.Serve(h.ChatSet))
	users.Post(chat+"/rename", h.Serve(h.ChatRename))
	users.Post(chat+"/delete", h.Serve(h.ChatDelete))

	admins.Get(chat+"/add-server", h.Serve(h.ChatAddServer))
	admins.Get(views.ModelPath, h.Serve(h.ModelShow))
	admins.Post(views.ModelPath, h.Serve(h.ModelSave))
	admins.Post(views.ModelPath+"/test", h.Serve(h.ModelTest))
	admins.Post(views.ModelPath+"/remove", h.Serve(h.ModelRemove))
}
