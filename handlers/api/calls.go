package api

import (
	"cmp"

	"mcpconsole/internal/gateway"
)

// Calls is a page of the call log. Total counts every page.
type Calls struct {
	Total int            `json:"total"`
	Calls []gateway.Call `json:"calls"`
}

// CallList returns the calls that the user may see, newest first.
func (a *API) CallList(r *Request) (Calls, error) {
	query := r.URL.Query()
	before, beforeErr := number("before", query.Get("before"))
	limit, limitErr := number("limit", query.Get("limit"))
	if err := cmp.Or(beforeErr, limitErr); err != nil {
		return Calls{}, err
	}
	filter := gateway.CallFilter{
		SessionID: query.Get("session"), Server: query.Get("server"), Outcome: gateway.Outcome(query.Get("outcome")),
		Search: query.Get("tool"), Before: before, Limit: int(limit),
	}
	// A revoked session's calls are still found by its id.
	if session, err := a.Gateway.Session(r.User, filter.SessionID); err == nil {
		filter.SessionID = session.ID
	}
	calls, err := a.Gateway.Calls(r.Context(), r.User, filter)
	if err != nil {
		return Calls{}, err
	}
	total, err := a.Gateway.CountCalls(r.Context(), r.User, filter)
	return Calls{total, calls}, err
}
