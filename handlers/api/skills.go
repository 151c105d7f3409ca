package api

import "mcpconsole/internal/gateway"

// SkillList returns the user's skills, or those of the session that the query names.
func (a *API) SkillList(r *Request) (gateway.SkillList, error) {
	return a.Gateway.SkillList(r.Context(), r.User, r.URL.Query().Get("session"))
}

// SessionDisclosure returns a session's mode, and its estimated tokens in both.
func (a *API) SessionDisclosure(r *Request) (gateway.Disclosure, error) {
	return a.Gateway.Disclosure(r.User, r.param("session"))
}
