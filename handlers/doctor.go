package handlers

import (
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// DoctorShow draws the doctor's findings.
func (h *Handlers) DoctorShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		diagnosis, err := h.Gateway.Diagnose(x.ctx, x.user, gateway.Checkup{Live: true}, nil)
		return views.Doctor(diagnosis), err
	}, h.Gateway.Watch)
}

// DoctorProbe connects to every enabled server, in a dialog.
func (h *Handlers) DoctorProbe(x *Exchange) error {
	if err := x.openDialog(views.DoctorProbing(0)); err != nil {
		return err
	}
	ended := 0
	diagnosis, err := h.Gateway.Diagnose(x.ctx, x.user, gateway.Checkup{Probe: true}, func(string) {
		ended++
		_ = x.patch(views.DoctorProbing(ended)) // a browser that leaves cancels the probes
	})
	if err != nil {
		return err
	}
	return x.patch(views.DoctorProbed(diagnosis))
}

// DoctorFix applies a finding's fix.
func (h *Handlers) DoctorFix(x *Exchange) error {
	if err := h.Gateway.Fix(x.ctx, x.user, x.query("id")); err != nil {
		return err
	}
	return x.toast(views.OK, "Fixed. Config → History can undo it.")
}
