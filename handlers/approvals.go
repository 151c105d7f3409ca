package handlers

import (
	"io"
	"net/url"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/views"
)

// Inbox draws the calls that wait for the user's answer.
func (h *Handlers) Inbox(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		grants, err := h.Gateway.Grants(x.ctx, x.user)
		rows, paging := views.Paginate(h.Gateway.Approvals(x.user), url.Values{"page": {x.query("page")}}, nil)
		return views.Inbox(rows, paging, len(grants)), err
	})
}

// ApprovalArguments answers with all of a held call's arguments, as plain text.
func (h *Handlers) ApprovalArguments(x *Exchange) error {
	approval, err := h.Gateway.Approval(x.user, x.r.PathValue("approval"))
	if err != nil {
		return err
	}
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(x.w, plain.Revealed(approval.Readable()))
	return gone(err)
}

// ApprovalAnswer allows or denies a held call.
func (h *Handlers) ApprovalAnswer(x *Exchange) error {
	answer := gateway.Answer(x.query("answer"))
	switch saved, err := h.Gateway.Answer(x.ctx, x.user, x.r.PathValue("approval"), answer); {
	case err != nil:
		return err
	case saved:
		return x.toast(views.OK, "Allowed, and saved for later calls with any arguments.")
	case x.query("in") == "chat":
		return nil // the call's card says it, and a toast would cover the conversation
	case answer == gateway.Refuse:
		return x.toast(views.Info, "Denied. The call was not run.")
	}
	return x.toast(views.OK, "Allowed once.")
}

// SavedApprovals draws the grants that the user oversees.
func (h *Handlers) SavedApprovals(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		grants, err := h.Gateway.Grants(x.ctx, x.user)
		rows, paging := views.Paginate(grants, x.r.URL.Query(), func(g gateway.Grant) string {
			return g.Server + "/" + g.Tool + " " + g.Owner + " " + g.Session
		})
		return views.SavedApprovals(rows, paging, len(h.Gateway.Approvals(x.user)), len(grants)), err
	})
}

// SavedApprovalRevoke deletes a grant.
func (h *Handlers) SavedApprovalRevoke(x *Exchange) error {
	if err := h.Gateway.RevokeGrant(x.ctx, x.user, x.r.PathValue("grant")); err != nil {
		return err
	}
	return x.toast(views.OK, "Revoked. The next call asks again.")
}
