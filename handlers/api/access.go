package api

import "mcpconsole/internal/gateway"

// AccessShow returns the policy with the grid of servers by audience.
func (a *API) AccessShow(r *Request) (gateway.Access, error) { return a.Gateway.Access(r.User) }

// PermissionList returns one server's tools by audience.
func (a *API) PermissionList(r *Request) (gateway.ServerPermissions, error) {
	return a.Gateway.Permissions(r.User, r.param("name"))
}

// AccessPreview says what a change to the policy would do.
func (a *API) AccessPreview(r *Request) (gateway.PolicyPreview, error) {
	change, err := decode[gateway.PolicyChange](r)
	if err != nil {
		return gateway.PolicyPreview{}, err
	}
	return a.Gateway.PreviewPolicy(r.User, change)
}

// AccessChange saves a change to the policy, and says what it did.
func (a *API) AccessChange(r *Request) (gateway.PolicyPreview, error) {
	change, err := decode[gateway.PolicyChange](r)
	if err != nil {
		return gateway.PolicyPreview{}, err
	}
	return a.Gateway.ChangePolicy(r.Context(), r.User, change)
}

// ToolChanges is a list of the definitions that wait for an admin.
type ToolChanges struct {
	Changes []gateway.ToolChange `json:"changes"`
}

// ToolChangeList returns a server's new and changed tools.
func (a *API) ToolChangeList(r *Request) (ToolChanges, error) {
	changes, err := a.Gateway.ToolChanges(r.User, r.param("name"))
	return ToolChanges{changes}, err
}

// Hashes is the body that accepts tools.
type Hashes struct {
	Hashes []string `json:"hashes"`
}

// ToolChangeAccept accepts definitions by their hashes.
func (a *API) ToolChangeAccept(r *Request) (Done, error) {
	body, err := decode[Hashes](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.AcceptTools(r.Context(), r.User, r.param("name"), body.Hashes)
}

// AgentFiles is a list of agents' mcp-config.yaml files.
type AgentFiles struct {
	Files []gateway.AgentFile `json:"files"`
}

// AgentFileList returns the files that are in force or wait.
func (a *API) AgentFileList(r *Request) (AgentFiles, error) {
	files, err := a.Gateway.AgentFiles(r.User)
	return AgentFiles{files}, err
}

// Acceptance is the body that accepts an agent file.
type Acceptance struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// AgentFileAccept puts a file in force.
func (a *API) AgentFileAccept(r *Request) (Done, error) {
	body, err := decode[Acceptance](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.AcceptAgentFile(r.Context(), r.User, body.Path, body.Hash)
}
