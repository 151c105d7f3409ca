package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// loginRoutes are for signing in to servers. The gateway decides who may sign in to which.
func loginRoutes(users, admins chi.Router, h *handlers.Handlers) {
	users.Get(views.LoginsPath, h.Serve(h.LoginList))
	users.Get(gateway.LoginPath, h.Serve(h.OwnLogin))
	users.Post(gateway.LoginPath+"/begin", h.Serve(h.SignInBegin))
	users.Post(gateway.LoginPath+"/finish", h.Serve(h.SignInPaste))
	users.Post(gateway.LoginPath+"/end", h.Serve(h.SignOut))

	const server = views.ServersPath + "/server"
	admins.Get(server+"/login", h.Serve(h.ServerLogin))
	admins.Post(server+"/lend", h.Serve(h.LoginLend))
	admins.Post(server+"/issuer", h.Serve(h.IssuerPin))
}
