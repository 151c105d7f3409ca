package api

import "mcpconsole/internal/gateway"

// LoginShow describes the login that the user's calls to a server use.
func (a *API) LoginShow(r *Request) (gateway.LoginInfo, error) {
	return a.Gateway.Login(r.Context(), r.User, r.param("name"))
}

// LoginBegin prepares a sign-in, and returns where to approve it.
func (a *API) LoginBegin(r *Request) (gateway.SignIn, error) {
	return a.Gateway.BeginSignIn(r.Context(), r.User, r.param("name"), "")
}

// SignInAnswer is the URL that a provider sent the browser to, or the code in it.
type SignInAnswer struct {
	Answer string `json:"answer"`
}

// LoginFinish takes an answer that could not reach the callback.
func (a *API) LoginFinish(r *Request) (gateway.SignIn, error) {
	body, err := decode[SignInAnswer](r)
	if err != nil {
		return gateway.SignIn{}, err
	}
	return a.Gateway.PasteSignIn(r.Context(), r.User, r.param("name"), body.Answer)
}

// SignInAwait answers once a sign-in has ended.
func (a *API) SignInAwait(r *Request) (gateway.SignIn, error) {
	return a.Gateway.AwaitSignIn(r.Context(), r.User, r.param("id"))
}

// LogoutRequest says whether to forget the registration too.
type LogoutRequest struct {
	Reset bool `json:"reset"`
}

// Logout ends a login.
func (a *API) Logout(r *Request) (Done, error) {
	body, err := decode[LogoutRequest](r)
	if err != nil {
		return Done{}, err
	}
	warnings, err := a.Gateway.SignOut(r.Context(), r.User, r.param("name"), body.Reset)
	return Done{OK: true, Warnings: warnings}, err
}
