package handlers

import (
	"slices"
	"strconv"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

const listedRevisions = 5000

// ConfigEdit draws the document's editor.
func (h *Handlers) ConfigEdit(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		if x.byDatastar() { // the editor has no live part, and masking a long document takes time
			return views.Page{}, nil
		}
		source, err := h.Gateway.Source(x.ctx, x.user)
		return views.ConfigEditor(source), err
	})
}

// ConfigCheck shows what is wrong with the text in the editor.
func (h *Handlers) ConfigCheck(x *Exchange) error {
	review, err := h.Gateway.ReviewSource(x.ctx, x.user, x.field("text"), x.field("version"))
	if fault.Is(err, fault.Conflict) {
		source, err := h.Gateway.Source(x.ctx, x.user)
		if err != nil {
			return err
		}
		return x.patch(views.ConfigStale(source.Text, x.field("text")))
	} else if err != nil {
		return err
	}
	return x.patch(views.ConfigReview(review))
}

// ConfigSave saves the editor's text. After a refusal the text stays in the editor.
func (h *Handlers) ConfigSave(x *Exchange) error {
	if err := h.Gateway.SaveSource(x.ctx, x.user, x.field("text"), x.field("version")); err != nil {
		_ = h.ConfigCheck(x) // the refusal is the error to report
		return err
	}
	return x.redirect(views.ConfigPath, "Saved, and in force.")
}

// ConfigHistory lists the revisions.
func (h *Handlers) ConfigHistory(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		all, err := h.Gateway.Revisions(x.ctx, x.user, listedRevisions)
		rows, paging := views.Paginate(all, x.r.URL.Query(), func(r gateway.Revision) string { return r.Author + " " + r.Note })
		return views.ConfigHistory(rows, paging), err
	}, h.Gateway.Watch)
}

func (x *Exchange) revisionID() (int64, error) {
	id, err := strconv.ParseInt(x.query("id"), 10, 64)
	if err != nil || id < 1 {
		return 0, fault.New(fault.NotFound, "There is no such revision.")
	}
	return id, nil
}

// ConfigRevision shows one revision's differences.
func (h *Handlers) ConfigRevision(x *Exchange) error {
	id, err := x.revisionID()
	if err != nil {
		return err
	}
	change, err := h.Gateway.RevisionChange(x.ctx, x.user, id)
	if err != nil {
		return err
	}
	listed, err := h.Gateway.Revisions(x.ctx, x.user, listedRevisions)
	revision := gateway.Revision{ID: id}
	if i := slices.IndexFunc(listed, func(r gateway.Revision) bool { return r.ID == id }); i >= 0 {
		revision = listed[i]
	}
	return h.show(x, func() (views.Page, error) { return views.ConfigRevision(revision, change), err })
}

// ConfigRestore makes a revision the document again.
func (h *Handlers) ConfigRestore(x *Exchange) error {
	id, err := x.revisionID()
	if err == nil {
		err = h.Gateway.Restore(x.ctx, x.user, id)
	}
	if err != nil {
		return err
	}
	return x.redirect(views.ConfigPath+"/history", "Restored revision "+x.query("id")+".")
}
