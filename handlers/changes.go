package handlers

import (
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// ToolChangeList draws how a server has changed its tools.
func (h *Handlers) ToolChangeList(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		changes, err := h.Gateway.ToolChanges(x.user, s.Name)
		rows, paging := views.Paginate(changes, x.r.URL.Query(), func(change gateway.ToolChange) string { return change.Tool })
		return views.ToolChanges(s, rows, paging), err
	})
}

// ToolChangeAccept accepts the definitions that the page showed.
func (h *Handlers) ToolChangeAccept(x *Exchange) error {
	if err := h.Gateway.AcceptTools(x.ctx, x.user, x.query("name"), x.r.Form["hash"]); err != nil {
		return err
	}
	return x.redirect(views.ServerURL("changes", x.query("name")), "Accepted.")
}

// AgentFileShow draws an agent file.
func (h *Handlers) AgentFileShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		files, err := h.Gateway.AgentFiles(x.user)
		if err != nil {
			return views.Page{}, err
		}
		for _, file := range files {
			if file.Path == x.query("path") {
				return views.AgentFilePage(file), nil
			}
		}
		return views.Page{}, fault.New(fault.NotFound, "No agent has that file.")
	})
}

// AgentFileAccept accepts the content that the page showed.
func (h *Handlers) AgentFileAccept(x *Exchange) error {
	if err := h.Gateway.AcceptAgentFile(x.ctx, x.user, x.query("path"), x.query("hash")); err != nil {
		return err
	}
	return x.redirect(views.AccessPath, "Accepted the agent file.")
}
