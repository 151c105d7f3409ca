package handlers

import (
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// ServerSwitch turns one server on or off.
func (h *Handlers) ServerSwitch(x *Exchange) error {
	return h.Gateway.SetServerEnabled(x.ctx, x.user, x.query("name"), x.switchedOn())
}

// ServerReconnect connects a server anew.
func (h *Handlers) ServerReconnect(x *Exchange) error {
	if err := h.Gateway.Reconnect(x.ctx, x.user, x.query("name")); err != nil {
		return err
	}
	return x.toast(views.Info, "Reconnecting to "+x.query("name")+".")
}

// ServerRemove deletes a server.
func (h *Handlers) ServerRemove(x *Exchange) error {
	if err := h.Gateway.RemoveServer(x.ctx, x.user, x.query("name")); err != nil {
		return err
	}
	message := "Removed " + x.query("name") + "."
	if x.query("leave") != "" {
		return x.redirect(views.ServersPath, message)
	}
	return x.toast(views.OK, message)
}

// ServerProbe probes a saved server, in a dialog.
func (h *Handlers) ServerProbe(x *Exchange) error {
	name := x.query("name")
	if err := x.openDialog(views.ProbeDialog(name, views.Probe{})); err != nil {
		return err
	}
	result, err := h.Gateway.ProbeServer(x.ctx, x.user, name, func(steps []gateway.Step) {
		_ = x.patch(views.ProbeDialog(name, views.Probe{Steps: steps})) // a browser that leaves cancels the probe
	})
	if err != nil {
		return err
	}
	return x.patch(views.ProbeDialog(name, views.Probe{Steps: result.Steps, Result: &result}))
}
