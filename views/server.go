package views

import (
	"cmp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
)

// ServersPath is Settings → MCP.
const ServersPath = "/settings/mcp"

// ServerURL is a page or an action of one server. The name goes in the query,
// since names such as "a/b" and ".." cannot be a path's segment.
func ServerURL(page, name string, pairs ...string) string {
	return URL(ServersPath+"/server/"+page, append([]string{"name", name}, pairs...)...)
}

type stateLook struct {
	tone Tone
	word string
}

var stateLooks = map[gateway.State]stateLook{
	gateway.Connecting:    {Info, "Connecting"},
	gateway.Connected:     {OK, "Connected"},
	gateway.NotResponding: {Warn, "Not responding"},
	gateway.AwaitingAuth:  {Warn, "Needs sign-in"},
	gateway.AuthFailed:    {Bad, "Access refused"},
	gateway.Unreachable:   {Bad, "Unreachable"},
	gateway.Idle:          {Neutral, "Idle"},
	gateway.Disabled:      {Neutral, "Disabled"},
	gateway.Invalid:       {Bad, "Invalid"},
}

func troubled(state gateway.State) bool {
	return stateLooks[state].tone == Bad || stateLooks[state].tone == Warn
}

func transportName(transport config.Transport) string {
	names := map[config.Transport]string{config.Stdio: "stdio", config.StreamableHTTP: "Streamable HTTP", config.SSE: "SSE"}
	return cmp.Or(names[transport], "HTTP")
}

func toolCount(s gateway.ServerInfo) string {
	if s.ToolsFound == 0 && s.State != gateway.Connected {
		return "–"
	}
	return figure(s.Tools) + " of " + figure(s.ToolsFound)
}

func latency(s gateway.ServerInfo) string {
	if s.Latency == 0 {
		return "–"
	}
	return duration(s.Latency)
}

func probeAction(name, class string) Action {
	return Action{ID: ID("probe", name), Label: "Probe", Icon: "stethoscope", Class: class, URL: ServerURL("probe", name)}
}

func reconnectAction(name, class string) Action {
	return Action{ID: ID("reconnect", name), Label: "Reconnect", Icon: "refresh-cw", Class: class, URL: ServerURL("reconnect", name)}
}

func removeAction(name, class, url string) Action {
	return Action{
		ID: ID("remove", name), Label: "Remove", Icon: "trash-2", Class: "danger " + class, URL: url,
		Confirm:     "Remove " + name + "?",
		Consequence: "Clients lose its tools at once, and its stored secrets, logins and grants are deleted. To keep those, switch it off instead.",
	}
}
