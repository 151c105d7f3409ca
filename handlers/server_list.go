package handlers

import (
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// ServerList draws Settings → MCP.
func (h *Handlers) ServerList(x *Exchange) error {
	return h.show(x, h.serverList.shared(x, h.Gateway, func() (views.Page, error) {
		all, err := h.Gateway.Overview(x.user)
		rows, paging := views.Paginate(views.ServersIn(all.Servers, x.query("state")), x.r.URL.Query(), views.ServerText)
		var found []gateway.FoundConfig
		if err == nil && len(all.Servers) == 0 && !x.byDatastar() { // the stream does not draw them
			found, err = h.Gateway.FoundConfigs(x.user)
		}
		return views.ServerList(all, rows, paging, x.query("state"), found), err
	}))
}

// MasterSwitch turns every server on or off.
func (h *Handlers) MasterSwitch(x *Exchange) error {
	return h.Gateway.SetEnabled(x.ctx, x.user, x.switchedOn())
}
