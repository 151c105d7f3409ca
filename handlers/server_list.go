package handlers

import (
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// ServerList draws Settings → MCP.
func (h *Handlers) ServerList(x *Exchange) error {
	return h.show(x, h.serverList.shared(x, func() (views.Page, error) {
		all, err := h.Gateway.Overview(x.user)
		rows, paging := views.Paginate(all.Servers, x.r.URL.Query(), func(s gateway.ServerInfo) string {
			return s.Name + " " + s.Target + " " + string(s.State) + " " + string(s.Transport)
		})
		var found []gateway.FoundConfig
		if err == nil && len(all.Servers) == 0 && !x.byDatastar() { // the stream does not draw them
			found, err = h.Gateway.FoundConfigs(x.user)
		}
		return views.ServerList(all, rows, paging, found), err
	}))
}

// MasterSwitch turns every server on or off.
func (h *Handlers) MasterSwitch(x *Exchange) error {
	return h.Gateway.SetEnabled(x.ctx, x.user, x.switchedOn())
}
