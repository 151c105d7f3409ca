package api

import "mcpconsole/internal/gateway"

// DoctorExamine returns the doctor's findings. Its progress is the name of each server that was probed.
func (a *API) DoctorExamine(r *Request) (gateway.Diagnosis, error) {
	checkup, err := decode[gateway.Checkup](r)
	if err != nil {
		return gateway.Diagnosis{}, err
	}
	return a.Gateway.Diagnose(r.Context(), r.User, checkup, progress[string](r))
}

// DoctorFix applies a finding's fix.
func (a *API) DoctorFix(r *Request) (Done, error) {
	return done, a.Gateway.Fix(r.Context(), r.User, r.param("id"))
}
