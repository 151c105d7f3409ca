package api

import "mcpconsole/internal/gateway"

// Approvals is a list of held calls.
type Approvals struct {
	Approvals []gateway.Approval `json:"approvals"`
}

// ApprovalList returns the calls that the user may answer.
func (a *API) ApprovalList(r *Request) (Approvals, error) {
	return Approvals{a.Gateway.Approvals(r.User)}, nil
}

// AnswerRequest answers a held call.
type AnswerRequest struct {
	Answer gateway.Answer `json:"answer"`
}

// ApprovalAnswer allows or denies a held call.
func (a *API) ApprovalAnswer(r *Request) (Done, error) {
	body, err := decode[AnswerRequest](r)
	if err != nil {
		return Done{}, err
	}
	saved, err := a.Gateway.Answer(r.Context(), r.User, r.param("approval"), body.Answer)
	if !saved && (body.Answer == gateway.AllowSession || body.Answer == gateway.AllowAlways) {
		return Done{OK: true, Warnings: []string{"No approval can be saved for this call, so it was allowed once."}}, err
	}
	return done, err
}

// Grants is a list of saved approvals.
type Grants struct {
	Grants []gateway.Grant `json:"grants"`
}

// GrantList returns the saved approvals that the user oversees.
func (a *API) GrantList(r *Request) (Grants, error) {
	grants, err := a.Gateway.Grants(r.Context(), r.User)
	return Grants{grants}, err
}

// GrantRevoke deletes a saved approval.
func (a *API) GrantRevoke(r *Request) (Done, error) {
	return done, a.Gateway.RevokeGrant(r.Context(), r.User, r.param("grant"))
}
