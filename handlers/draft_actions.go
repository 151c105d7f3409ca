package handlers

import (
	"strings"

	"github.com/a-h/templ"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// DraftProbe probes what the server form holds.
func (h *Handlers) DraftProbe(x *Exchange) error {
	draft, err := h.reviewedDraft(x)
	if err != nil {
		return err
	}
	result, err := h.probeDraft(x, draft)
	if err != nil {
		return err
	}
	return x.showOutcome(draft, result)
}

// DraftAdd saves what the form holds, if its probe succeeds.
func (h *Handlers) DraftAdd(x *Exchange) error {
	draft, err := h.reviewedDraft(x)
	if err != nil {
		return err
	}
	result, err := h.probeDraft(x, draft)
	if err != nil {
		return err
	}
	if !result.OK && result.Action != gateway.ActionSignIn { // which can be done only once it is saved
		return x.showOutcome(draft, result)
	}
	return h.saveDraft(x, draft)
}

// DraftSave saves what the form holds, with no probe.
func (h *Handlers) DraftSave(x *Exchange) error {
	draft, err := h.reviewedDraft(x)
	if err != nil {
		return err
	}
	return h.saveDraft(x, draft)
}

func (h *Handlers) probeDraft(x *Exchange, draft gateway.Draft) (gateway.ProbeResult, error) {
	return h.Gateway.ProbeDraft(x.ctx, x.user, draft, func(steps []gateway.Step) {
		// A browser that leaves cancels the probe.
		_ = x.patch(probeParts(draft, views.Probe{Steps: steps}))
	})
}

func (x *Exchange) showOutcome(draft gateway.Draft, result gateway.ProbeResult) error {
	return x.reveal("outcome", probeParts(draft, views.Probe{Steps: result.Steps, Result: &result}))
}

func probeParts(draft gateway.Draft, probe views.Probe) templ.Component {
	form := views.ServerForm{Name: draft.Name, Editing: draft.Version != ""}
	return templ.Join(views.ProbeProgress(probe), views.ProbeOutcome(form, probe))
}

func (h *Handlers) saveDraft(x *Exchange, draft gateway.Draft) error {
	// The review has shown the warnings already.
	if _, err := h.Gateway.SaveServer(x.ctx, x.user, draft); err != nil {
		return err
	}
	if draft.Version != "" {
		return x.redirect(views.ServerURL("overview", draft.Name), "Saved "+draft.Name+".")
	}
	next := views.ServersPath
	if from, err := h.Gateway.OpenChat(x.user, x.field("chat")); err == nil {
		next = views.ChatURL(from.ID, "")
	}
	return x.redirect(next, "Added "+strings.TrimSpace(draft.Name)+".")
}
