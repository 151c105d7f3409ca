package api

import (
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// ServerList returns every server with its state.
func (a *API) ServerList(r *Request) (gateway.Overview, error) { return a.Gateway.Overview(r.User) }

// Server is one server with its entry, as the document has it but masked, and what it offers.
type Server struct {
	gateway.ServerInfo
	Entry   wire.Raw `json:"entry"`
	Version string   `json:"version"`
	gateway.Catalog
}

// ServerShow returns one server.
func (a *API) ServerShow(r *Request) (Server, error) {
	detail, err := a.Gateway.Server(r.User, r.param("name"))
	return Server{detail.ServerInfo, detail.Raw, detail.Version, detail.Catalog}, err
}

// Draft is a gateway.Draft whose entry may use any spelling that the document allows.
type Draft struct {
	gateway.Draft
	Entry wire.Raw `json:"entry"`
}

func decodeDraft(r *Request) (gateway.Draft, error) {
	body, err := decode[Draft](r)
	if err != nil || body.Patch != nil {
		return body.Draft, err
	}
	if body.Draft.Entry, _, err = config.ParseDraft(body.Entry); err != nil {
		return gateway.Draft{}, fault.New(fault.Invalid, "%w", err)
	}
	body.Written = body.Entry
	return body.Draft, nil
}

// ServerSave adds or changes a server, without probing it.
func (a *API) ServerSave(r *Request) (Done, error) {
	draft, err := decodeDraft(r)
	if err != nil {
		return Done{}, err
	}
	warnings, err := a.Gateway.SaveServer(r.Context(), r.User, draft)
	return Done{OK: true, Warnings: warnings}, err
}

// ServerRemove deletes a server with its secrets and grants.
func (a *API) ServerRemove(r *Request) (Done, error) {
	return done, a.Gateway.RemoveServer(r.Context(), r.User, r.param("name"))
}

// ServerReconnect drops a server's connections and connects anew.
func (a *API) ServerReconnect(r *Request) (Done, error) {
	return done, a.Gateway.Reconnect(r.Context(), r.User, r.param("name"))
}

// ServerProbe probes a saved server.
func (a *API) ServerProbe(r *Request) (gateway.ProbeResult, error) {
	return a.Gateway.ProbeServer(r.Context(), r.User, r.param("name"), progress[[]gateway.Step](r))
}

// DraftProbe probes an entry that is not saved.
func (a *API) DraftProbe(r *Request) (gateway.ProbeResult, error) {
	draft, err := decodeDraft(r)
	if err != nil {
		return gateway.ProbeResult{}, err
	}
	return a.Gateway.ProbeDraft(r.Context(), r.User, draft, progress[[]gateway.Step](r))
}

// Log is what is kept of a server's output.
type Log struct {
	Lines []gateway.LogLine `json:"lines"`
}

// ServerLog returns a server's log.
func (a *API) ServerLog(r *Request) (Log, error) {
	lines, err := a.Gateway.Log(r.User, r.param("name"))
	return Log{lines}, err
}

// Switch is the body that turns something on or off.
type Switch struct {
	Enabled *bool `json:"enabled"`
}

// ServerSwitch turns a server on or off.
func (a *API) ServerSwitch(r *Request) (Done, error) {
	body, err := decode[Switch](r)
	if err != nil {
		return Done{}, err
	} else if body.Enabled == nil {
		return Done{}, fault.Field("enabled", "enabled must be true or false.")
	}
	return done, a.Gateway.SetServerEnabled(r.Context(), r.User, r.param("name"), *body.Enabled)
}

// ToolCall names a tool as its server does.
type ToolCall struct {
	Tool      string   `json:"tool"`
	Arguments wire.Raw `json:"arguments,omitzero"`
}

// ToolResult holds an MCP tool result as the server sent it.
type ToolResult struct {
	Result wire.Raw `json:"result"`
}

// ServerCall calls a tool through the gate, as the admin.
func (a *API) ServerCall(r *Request) (ToolResult, error) {
	body, err := decode[ToolCall](r)
	if err != nil {
		return ToolResult{}, err
	}
	reply, err := a.Gateway.TryTool(r.Context(), r.User, r.param("name"), body.Tool, body.Arguments)
	if err == nil && reply.Error != nil {
		err = fault.New(fault.Invalid, "%s (MCP error %d)", reply.ErrorMessage(), reply.Code())
	}
	return ToolResult{reply.Result}, err
}

// StatusShow returns the state of the console and the settings of its servers.
func (a *API) StatusShow(r *Request) (gateway.Summary, error) { return a.Gateway.Summary(r.User) }
