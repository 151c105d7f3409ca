package handlers

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// AccessShow draws Settings → Access.
func (h *Handlers) AccessShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		access, err := h.Gateway.Access(x.user)
		if err != nil {
			return views.Page{}, err
		}
		files, err := h.Gateway.AgentFiles(x.user)
		rows, paging := views.Paginate(access.Servers, x.r.URL.Query(), func(s gateway.ServerAccess) string { return s.Name })
		return views.AccessPage(access, files, rows, paging), err
	})
}

// AccessOpen shows what opening a server to an audience, or closing it, would do.
func (h *Handlers) AccessOpen(x *Exchange) error {
	p := policy.Permission{Server: x.query("name"), Audience: config.Audience(x.query("audience")), Every: x.switchedOn(), Close: !x.switchedOn()}
	return h.openReview(x, gateway.PolicyChange{Permissions: []policy.Permission{p}}, "")
}

func (h *Handlers) review(x *Exchange, change gateway.PolicyChange) (views.ChangeReview, error) {
	preview, err := h.Gateway.PreviewPolicy(x.user, change)
	change.Reviewed = preview.Hash
	return views.ChangeReview{PolicyPreview: preview, Change: string(wire.Encode(change))}, err
}

func (h *Handlers) openReview(x *Exchange, change gateway.PolicyChange, reload string) error {
	review, err := h.review(x, change)
	if review.Reload = reload; err != nil {
		return err
	}
	return x.openDialog(views.ReviewDialog(review))
}

// refuseInDialog shows an error where the review would be, as a toast would lie behind the dialog.
func (h *Handlers) refuseInDialog(x *Exchange, err error) error {
	h.logFault(x, err)
	return x.reveal("review", views.NoReview(fault.From(err)))
}

// AccessSave saves the change that a review showed.
func (h *Handlers) AccessSave(x *Exchange) error {
	var change gateway.PolicyChange
	if err := json.Unmarshal([]byte(x.field("change")), &change); err != nil {
		return fault.New(fault.Invalid, "The change could not be read. Make it again.")
	}
	review, err := h.review(x, change)
	if err != nil {
		return h.refuseInDialog(x, err)
	}
	change.Sharing = map[string]config.Sharing{}
	for _, server := range review.AskSharing {
		change.Sharing[server] = config.Sharing(x.field(views.SharingField(server)))
	}
	_, err = h.Gateway.ChangePolicy(x.ctx, x.user, change)
	switch reload := x.query("reload"); {
	case errors.Is(err, gateway.ErrNotReviewed):
		review.Stale, review.Sharing, review.Editing, review.Reload = true, change.Sharing, x.field("editing") != "", reload
		return x.patch(views.PolicyReview(review))
	case err != nil:
		return h.refuseInDialog(x, err)
	case strings.HasPrefix(reload, views.AccessPath):
		return x.redirect(reload, "Saved.")
	}
	return x.closeDialog("Saved.")
}

// AccessBack leaves a review without saving.
func (h *Handlers) AccessBack(x *Exchange) error {
	if x.query("close") != "" {
		return x.closeDialog("")
	}
	return x.patch(views.NoReview(nil))
}

func (x *Exchange) closeDialog(message string) error { return x.effect("close", "dialog", message) }
