package gateway

import (
	"context"
	"slices"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
)

// LayerGrant stands for the saved approval that lets a call run unasked.
const LayerGrant policy.Layer = "grant"

// Explanation says what a session's call of a tool would meet, and why.
type Explanation struct {
	Session string `json:"session"`
	Server  string `json:"server"`
	// Tool is the exposed name, and Name the server's own.
	Tool string `json:"tool"`
	Name string `json:"name"`
	// Rule is the one that decided. Layers has each layer's own verdict, in order.
	Rule   `json:",inline"`
	Layers []Rule `json:"layers"`
	State  State  `json:"status"`
	// Notes say what else stands between the call and its result.
	Notes []string `json:"notes,omitempty"`
}

// Rule is one layer's verdict.
type Rule = policy.Decision

// item finds the tool in the catalog, or stands in for one that is not there.
func (p pick) item() *item {
	if it := p.offer.tool(p.tool); it != nil {
		return it
	}
	at := p.offer.unlisted(p.tool)
	return &item{offer: p.offer, key: p.tool, exposed: at.Exposed, gate: at}
}

// unserved says why the console would not serve a tool even if policy allowed it.
func (v *view) unserved(it *item) (d policy.Decision, is bool) {
	switch {
	case !it.offer.usable():
		d.Reason = "The server's entry is invalid."
	case it.tool == nil && it.offer.known && it.key != "*":
		d.Reason = "The server no longer offers this tool."
	case it.tool != nil && v.tools.byName[it.exposed] != it:
		d.Reason = "Another tool has the same exposed name, so neither is served."
	default:
		return d, false
	}
	d.Verdict, d.Layer, d.Path = policy.Deny, policy.LayerServer, "mcp.servers."+it.offer.Name
	return d, true
}

// standing is the gate's decision on a tool, before saved approvals.
func (v *view) standing(it *item) policy.Decision {
	if d, is := v.unserved(it); is {
		return d
	}
	return *v.decide(it.gate)
}

// outlook is what a call would meet now.
func (g *Gateway) outlook(s *Session, v *view, it *item) policy.Decision {
	d := v.standing(it)
	switch {
	case d.Verdict != policy.Deny && s.Revoked():
		return policy.Decision{Verdict: policy.Deny, Layer: policy.LayerSession, Reason: "The session's owner is disabled."}
	case d.Verdict == policy.Ask && !d.EveryTime && it.tool != nil && g.granted(s, v, route{offer: it.offer, tool: it.tool}):
		return policy.Decision{Verdict: policy.Allow, Layer: LayerGrant, Reason: "A saved approval covers it."}
	}
	return d
}

// Explain gives every layer's verdict on a tool, named as exposed or as server/tool.
func (g *Gateway) Explain(ctx context.Context, actor auth.User, session, tool string) (Explanation, error) {
	s, err := g.findSession(actor, session)
	if err != nil {
		return Explanation{}, err
	}
	v := g.settledView(ctx, s)
	p, err := v.pickByName(actor, tool)
	if err != nil {
		v = g.absentView(ctx, s)
		p, err = v.pickByName(actor, tool)
	}
	if err != nil {
		return Explanation{}, err
	} else if p.tool == "" {
		if locked := v.serverLock(actor, p.offer); locked != "" {
			return Explanation{}, fault.Field("tool", "%s is a server, and the session gets none of its tools. %s", p.offer.Name, locked)
		}
		return Explanation{}, fault.Field("tool", "%s is a server. Name one of its tools, as %[1]s/TOOL.", p.offer.Name)
	}
	it := p.item()
	e := Explanation{
		Session: s.row().Name, Server: p.offer.Name, Tool: it.exposed, Name: it.key,
		Rule: g.outlook(s, v, it), Layers: policy.Explain(v.rules, v.subject, &it.gate.Target),
	}
	// What the gateway knows beyond policy takes the place of its layer's verdict.
	if i := slices.IndexFunc(e.Layers, func(d Rule) bool { return d.Layer == e.Layer }); i >= 0 {
		e.Layers[i] = e.Rule
	} else {
		e.Layers = append(e.Layers, e.Rule)
	}
	e.Rule = decisionFor(actor, e.Rule)
	for i, layer := range e.Layers {
		e.Layers[i] = decisionFor(actor, layer)
	}
	var down string
	if e.State, down = p.offer.condition(actor); e.Verdict != policy.Deny {
		if down != "" {
			e.Notes = append(e.Notes, "The server is down, so a call would fail: "+down)
		}
		if !p.offer.known {
			e.Notes = append(e.Notes, "The server has not listed its tools yet. This supposes that it has the tool, and that the tool is read-only.")
		}
	}
	return e, nil
}
