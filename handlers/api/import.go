package api

import (
	"cmp"

	"mcpconsole/internal/foreign"
	"mcpconsole/internal/gateway"
)

// Import adds the servers of another program's file, or previews that.
func (a *API) Import(r *Request) (gateway.ImportResult, error) {
	request, err := decode[gateway.ImportRequest](r)
	if err != nil {
		return gateway.ImportResult{}, err
	}
	return a.Gateway.Import(r.Context(), r.User, request)
}

// FoundConfigs is a list of other programs' files.
type FoundConfigs struct {
	Configs []gateway.FoundConfig `json:"configs"`
}

// ImportFound returns the files that lie in their usual places.
func (a *API) ImportFound(r *Request) (FoundConfigs, error) {
	found, err := a.Gateway.FoundConfigs(r.User)
	return FoundConfigs{found}, err
}

// Export returns the servers in the format that the query names.
func (a *API) Export(r *Request) (foreign.Exported, error) {
	return a.Gateway.Export(r.Context(), r.User, cmp.Or(r.URL.Query().Get("format"), foreign.OpenClaw))
}
