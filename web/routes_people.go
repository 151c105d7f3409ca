package web

import (
	"github.com/go-chi/chi/v5"

	"mcpconsole/handlers"
	"mcpconsole/handlers/api"
	"mcpconsole/views"
)

// peopleAPI is the API of users, their sessions and their approvals.
func peopleAPI(r chi.Router, a *api.API) {
	r.Get("/users", api.Serve(a, (*api.API).UserList))
	r.Post("/users", api.Serve(a, (*api.API).UserInvite))
	r.Patch("/users/{user}", api.Serve(a, (*api.API).UserUpdate))
	r.Delete("/users/{user}", api.Serve(a, (*api.API).UserDelete))
	r.Post("/users/{user}/reset", api.Serve(a, (*api.API).UserReset))
	r.Post("/users/{user}/sign-out", api.Serve(a, (*api.API).UserSignOut))
	r.Post("/login-links", api.Serve(a, (*api.API).LinkCreate))
	r.Get("/tokens", api.Serve(a, (*api.API).TokenList))
	r.Post("/tokens", api.Serve(a, (*api.API).TokenCreate))
	r.Delete("/tokens/{token}", api.Serve(a, (*api.API).TokenRevoke))

	r.Get("/sessions", api.Serve(a, (*api.API).SessionList))
	r.Post("/sessions", api.Serve(a, (*api.API).SessionCreate))
	r.Get("/sessions/{session}", api.Serve(a, (*api.API).SessionShow))
	r.Patch("/sessions/{session}", api.Serve(a, (*api.API).SessionUpdate))
	r.Delete("/sessions/{session}", api.Serve(a, (*api.API).SessionRevoke))
	r.Get("/sessions/{session}/tools", api.Serve(a, (*api.API).SessionTools))
	r.Post("/sessions/{session}/switches", api.Serve(a, (*api.API).SessionSwitch))
	r.Get("/sessions/{session}/explain", api.Serve(a, (*api.API).SessionExplain))

	r.Get("/approvals", api.Serve(a, (*api.API).ApprovalList))
	r.Post("/approvals/{approval}", api.Serve(a, (*api.API).ApprovalAnswer))
	r.Get("/grants", api.Serve(a, (*api.API).GrantList))
	r.Delete("/grants/{grant}", api.Serve(a, (*api.API).GrantRevoke))
}

// ownRoutes are for any user. The gateway keeps a member to what they own.
func ownRoutes(r chi.Router, h *handlers.Handlers) {
	r.Post("/account/tokens", h.Serve(h.APITokenCreate))
	r.Post("/account/tokens/{token}/revoke", h.Serve(h.APITokenRevoke))
	r.Post("/account/sign-out", h.Serve(h.UserSignOut))

	const session = views.SessionsPath + "/{session}"
	r.Get(views.SessionsPath, h.Serve(h.SessionList))
	r.Get(session, h.Serve(h.SessionTools))
	r.Post(session+"/switch", h.Serve(h.SessionSwitch))
	r.Get(session+"/disclosure", h.Serve(h.SessionDisclosure))
	r.Post(session+"/disclosure", h.Serve(h.SessionDisclose))
	r.Get(session+"/explain", h.Serve(h.SessionExplain))
	r.Get(session+"/settings", h.Serve(h.SessionSettings))
	r.Post(session+"/settings", h.Serve(h.SessionSave))
	r.Post(session+"/revoke", h.Serve(h.SessionRevoke))

	const inbox = views.ApprovalsPath
	r.Get(inbox, h.Serve(h.Inbox))
	r.Post(inbox+"/{approval}", h.Serve(h.ApprovalAnswer))
	r.Get(inbox+"/{approval}/arguments", h.Serve(h.ApprovalArguments))
	r.Get(inbox+"/saved", h.Serve(h.SavedApprovals))
	r.Post(inbox+"/saved/{grant}/revoke", h.Serve(h.SavedApprovalRevoke))
}

func userRoutes(r chi.Router, h *handlers.Handlers) {
	const user = views.UsersPath + "/{user}"
	r.Get(views.UsersPath, h.Serve(h.UserList))
	r.Post(views.UsersPath, h.Serve(h.UserInvite))
	r.Get(user, h.Serve(h.UserShow))
	r.Post(user+"/role", h.Serve(h.UserRole))
	r.Post(user+"/enable", h.Serve(h.UserSwitch))
	r.Post(user+"/delete", h.Serve(h.UserDelete))
	r.Post(user+"/reset", h.Serve(h.UserReset))
	r.Post(user+"/sign-out", h.Serve(h.UserSignOut))
}
