package handlers

import (
	"strconv"

	"github.com/a-h/templ"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/foreign"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

const exampleServer = "npx -y @modelcontextprotocol/server-everything"

// ServerAdd draws the form for a new server.
func (h *Handlers) ServerAdd(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		if x.query("example") == "" {
			return views.ServerAdd("", views.ServerForm{RedirectURI: h.Gateway.RedirectURI()}), nil
		}
		pasted, err := foreign.ParsePaste(exampleServer)
		if err != nil {
			return views.Page{}, err
		}
		return views.ServerAdd(exampleServer, views.ServerForm{Name: pasted.Drafts[0].Name, Entry: pasted.Drafts[0].Entry, RedirectURI: h.Gateway.RedirectURI()}), nil
	})
}

// ServerPaste fills in the form from pasted text.
func (h *Handlers) ServerPaste(x *Exchange) error {
	pasted, err := foreign.ParsePaste(x.field("text"))
	if err != nil {
		return fault.Field("text", "%s", fault.From(err).Message)
	}
	picked, _ := strconv.Atoi(x.query("pick"))
	picked = max(0, min(picked, len(pasted.Drafts)-1))
	form := views.ServerForm{Name: h.Gateway.FreeName(x.user, pasted.Drafts[picked].Name), Entry: pasted.Drafts[picked].Entry, RedirectURI: h.Gateway.RedirectURI()}
	return x.patch(templ.Join(
		views.PasteChoices(pasted, picked), views.ServerFields(form), views.ReviewPanel(review(form.Entry)),
		views.ProbeProgress(views.Probe{}), views.ProbeOutcome(form, views.Probe{}), views.ImportPreview(gateway.ImportResult{}),
	))
}

// ServerEdit draws the form for a saved server.
func (h *Handlers) ServerEdit(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		if s.Node != "" {
			return views.NodeServerSettings(s), nil
		}
		return views.ServerEdit(s, review(s.Entry), h.Gateway.RedirectURI()), nil
	})
}
