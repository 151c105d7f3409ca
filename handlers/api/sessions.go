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

// SessionShow describes one session.
func (a *API) SessionShow(r *Request) (gateway.SessionInfo, error) {
	return a.Gateway.Session(r.User, r.param("session"))
}

// SessionUpdate changes the settings that the body gives.
func (a *API) SessionUpdate(r *Request) (Done, error) {
	options, err := decode[gateway.SessionOptions](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.UpdateSession(r.Context(), r.User, r.param("session"), options)
}

// SessionServers is a session's Tool access.
type SessionServers struct {
	Servers []gateway.SessionServer `json:"servers"`
}

// SessionTools lists every server and tool as a session has it.
func (a *API) SessionTools(r *Request) (SessionServers, error) {
	servers, err := a.Gateway.SessionTools(r.User, r.param("session"))
	return SessionServers{servers}, err
}

// SwitchRequest sets a switch. Tool is an exposed name, server/tool, or a server's name.
type SwitchRequest struct {
	Tool string `json:"tool"`
	On   bool   `json:"on"`
}

// SessionSwitch turns a tool or a server on or off for a session.
func (a *API) SessionSwitch(r *Request) (gateway.Switched, error) {
	body, err := decode[SwitchRequest](r)
	if err != nil {
		return gateway.Switched{}, err
	}
	return a.Gateway.SetSwitchByName(r.Context(), r.User, r.param("session"), body.Tool, body.On)
}

// SessionExplain says what a call of a tool would meet, and why.
func (a *API) SessionExplain(r *Request) (gateway.Explanation, error) {
	return a.Gateway.Explain(r.Context(), r.User, r.param("session"), r.URL.Query().Get("tool"))
}

// SessionDisclosure returns a session's mode, and its estimated tokens in both.
func (a *API) SessionDisclosure(r *Request) (gateway.Disclosure, error) {
	return a.Gateway.Disclosure(r.User, r.param("session"))
}
