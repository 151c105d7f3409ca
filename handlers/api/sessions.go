package api

import "mcpconsole/internal/gateway"

// Sessions is a list of sessions.
type Sessions struct {
	Sessions []gateway.SessionInfo `json:"sessions"`
}

// SessionList returns the sessions that the user oversees.
func (a *API) SessionList(r *Request) (Sessions, error) {
	return Sessions{a.Gateway.Sessions(r.User)}, nil
}

// SessionCreate makes a session and returns its token.
func (a *API) SessionCreate(r *Request) (gateway.NewSession, error) {
	options, err := decode[gateway.SessionOptions](r)
	if err != nil {
		return gateway.NewSession{}, err
	}
	return a.Gateway.CreateSession(r.Context(), r.User, options)
}

// SessionRevoke deletes a session, by id or name.
func (a *API) SessionRevoke(r *Request) (Done, error) {
	return done, a.Gateway.RevokeSession(r.Context(), r.User, r.param("session"))
}

// LinkRequest names whom a sign-in link is for. Nobody means the caller.
type LinkRequest struct {
	User string `json:"user,omitempty"`
}

// Link is a one-time sign-in link.
type Link struct {
	URL string `json:"url"`
}

// LinkCreate makes a one-time sign-in link.
func (a *API) LinkCreate(r *Request) (Link, error) {
	body, err := decode[LinkRequest](r)
	if err != nil {
		return Link{}, err
	}
	link, err := a.Gateway.LoginLink(r.Context(), r.User, body.User)
	return Link{link}, err
}
