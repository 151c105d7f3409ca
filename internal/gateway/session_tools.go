package gateway

import (
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
)

// SessionServer is one server as a session has it.
type SessionServer struct {
	Name string `json:"name"`
	// On is the session's switch. Locked, if set, says why policy allows nothing of the server.
	On     bool   `json:"on"`
	Locked string `json:"locked,omitempty"`
	State  State  `json:"status"`
	// Down, if set, says why calls fail at present.
	Down string `json:"down,omitempty"`
	// Usable counts the tools that the session is offered.
	Usable int `json:"usable"`
	// Tools is empty for a member if the server is locked.
	Tools []SessionTool `json:"tools"`
}

// SessionTool is one tool as a session has it.
type SessionTool struct {
	Name    string `json:"name"`
	Exposed string `json:"exposed"`
	// On is the session's switch. Locked is set if policy denies the tool whatever the switches say.
	On     bool `json:"on"`
	Locked bool `json:"locked"`
	// Verdict is what a call would meet, saved approvals included.
	Verdict policy.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
	// definition is nil for a locked tool.
	definition wire.Object
}

// Description is the start of the server's own. A locked tool has none.
func (t SessionTool) Description() string { return plain.Cut(t.definition.Text("description"), 500) }

// SessionTools returns a session's Tool access, by server name.
func (g *Gateway) SessionTools(actor auth.User, session string) ([]SessionServer, error) {
	s, err := g.findSession(actor, session)
	if err != nil {
		return nil, err
	}
	v, servers := g.viewOf(s), []SessionServer{}
	for _, o := range v.sources() {
		if (o.Entry.Scope == "" || o.Entry.Scope == s.ID) && (o != v.skillFiles || len(o.tools) > 0) {
			servers = append(servers, g.sessionServer(actor, s, v, o))
		}
	}
	slices.SortFunc(servers, func(a, b SessionServer) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return servers, nil
}

func (g *Gateway) sessionServer(actor auth.User, s *Session, v *view, o *offer) SessionServer {
	server := SessionServer{Name: o.Name, On: !v.subject.Off[pick{offer: o}.key()], Locked: v.serverLock(actor, o), Tools: []SessionTool{}}
	if server.State, server.Down = o.condition(actor); server.Locked != "" && !actor.IsAdmin() {
		return server
	}
	items := slices.Clone(o.tools)
	for key := range v.subject.Off {
		if key.Server == o.Key() && key.Tool != "" && o.tool(key.Tool) == nil {
			items = append(items, pick{o, key.Tool}.item())
		}
	}
	slices.SortFunc(items[len(o.tools):], func(a, b *item) int { return strings.Compare(a.key, b.key) })
	open := v.unswitched()
	server.Tools = make([]SessionTool, 0, len(items))
	for _, it := range items {
		d := open.standing(it)
		locked, definition := d.Verdict == policy.Deny, wire.Object(nil)
		if !locked {
			d, definition = g.outlook(s, v, it), it.definition
		}
		if d.Verdict != policy.Deny {
			server.Usable++
		}
		server.Tools = append(server.Tools, SessionTool{
			Name: it.key, Exposed: it.exposed, On: !v.subject.Off[pick{o, it.key}.key()], Locked: locked,
			Verdict: d.Verdict, Reason: decisionFor(actor, d).Reason, definition: definition,
		})
	}
	return server
}

// unswitched is the view that the session would have with every switch on.
func (v *view) unswitched() *view {
	subject := *v.subject
	subject.Off = nil
	return v.viewFor(&subject)
}

// serverLock says why no switch could give the session anything of a server, if that is so.
func (v *view) serverLock(reader auth.User, o *offer) string {
	open := v.unswitched()
	if len(o.tools) == 0 {
		// With no tools to go by, only the layers that judge whole servers can tell.
		d := open.standing(pick{o, "*"}.item())
		if d.Verdict == policy.Deny && (d.Layer == policy.LayerServer || strings.HasSuffix(d.Path, ".servers")) {
			return decisionFor(reader, d).Reason
		}
		return ""
	} else if slices.ContainsFunc(o.tools, open.lists) {
		return ""
	}
	// What is filtered or withheld says least about why all the rest is denied.
	var last policy.Decision
	for _, it := range o.tools {
		if d := open.standing(it); last.Layer == "" || last.Layer == policy.LayerFilter || last.Layer == policy.LayerServer {
			last = d
		}
	}
	return decisionFor(reader, last).Reason
}

// condition returns a server's state, and why calls fail if they do.
func (o *offer) condition(reader auth.User) (state State, down string) {
	if o.absent {
		return Unreachable, o.offline()
	} else if o.live == nil {
		return Connected, "" // skill files need no connection
	}
	status := o.live.Status()
	if status.Action == ActionSignIn && !o.downForAll(status) {
		return Idle, "" // each user has a login of their own, and this is only the first admin's
	}
	if !slices.Contains([]State{Connected, Connecting, Idle}, status.State) {
		down = reasonFor(reader, status)
	}
	return status.State, down
}
