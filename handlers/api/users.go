package api

import "mcpconsole/internal/gateway"

// Users is a list of users.
type Users struct {
	Users []gateway.UserInfo `json:"users"`
}

// UserList returns every user.
func (a *API) UserList(r *Request) (Users, error) {
	users, err := a.Gateway.Users(r.Context(), r.User)
	return Users{users}, err
}

// Invitation names a new user. No role means member.
type Invitation struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
}

// UserInvite adds a user, and returns their link.
func (a *API) UserInvite(r *Request) (Link, error) {
	body, err := decode[Invitation](r)
	if err != nil {
		return Link{}, err
	}
	return a.Gateway.InviteUser(r.Context(), r.User, body.Name, body.Role)
}

// UserUpdate changes a user's role, or disables or enables them.
func (a *API) UserUpdate(r *Request) (Done, error) {
	change, err := decode[gateway.UserChange](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.UpdateUser(r.Context(), r.User, r.param("user"), change)
}

// UserDelete removes a user with all that they own.
func (a *API) UserDelete(r *Request) (Done, error) {
	warnings, err := a.Gateway.DeleteUser(r.Context(), r.User, r.param("user"))
	return Done{OK: true, Warnings: warnings}, err
}

// UserReset ends a user's password, and returns the link for a new one.
func (a *API) UserReset(r *Request) (Link, error) {
	return a.Gateway.ResetPassword(r.Context(), r.User, r.param("user"))
}

// UserSignOut ends a user's sign-ins, links and API tokens.
func (a *API) UserSignOut(r *Request) (Done, error) {
	return done, a.Gateway.SignOutEverywhere(r.Context(), r.User, r.param("user"))
}

// LinkRequest names whom a sign-in link is for. Nobody means the caller.
type LinkRequest struct {
	User string `json:"user,omitempty"`
}

// Link is a one-time sign-in link.
type Link = gateway.Link

// LinkCreate makes a one-time sign-in link.
func (a *API) LinkCreate(r *Request) (Link, error) {
	body, err := decode[LinkRequest](r)
	if err != nil {
		return Link{}, err
	}
	return a.Gateway.LoginLink(r.Context(), r.User, body.User)
}

// Tokens is a list of API tokens.
type Tokens struct {
	Tokens []gateway.APIToken `json:"tokens"`
}

// TokenList returns the API tokens that the user oversees.
func (a *API) TokenList(r *Request) (Tokens, error) {
	tokens, err := a.Gateway.APITokens(r.Context(), r.User)
	return Tokens{tokens}, err
}

// TokenCreate makes an API token.
func (a *API) TokenCreate(r *Request) (gateway.NewAPIToken, error) {
	body, err := decode[gateway.TokenOptions](r)
	if err != nil {
		return gateway.NewAPIToken{}, err
	}
	return a.Gateway.CreateAPIToken(r.Context(), r.User, body)
}

// TokenRevoke deletes an API token.
func (a *API) TokenRevoke(r *Request) (Done, error) {
	return done, a.Gateway.RevokeAPIToken(r.Context(), r.User, r.param("token"))
}
