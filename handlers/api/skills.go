package api

import "mcpconsole/internal/gateway"

// SkillList returns the user's skills, or those of the session that the query names.
func (a *API) SkillList(r *Request) (gateway.SkillList, error) {
	return a.Gateway.SkillList(r.Context(), r.User, r.URL.Query().Get("session"))
}
