package gateway

import (
	"context"
	"maps"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/policy"
	"mcpconsole/store"
)

// Switched reports what a switch was set on.
type Switched struct {
	// Target is "server/tool", or "the server NAME".
	Target string `json:"target"`
	On     bool   `json:"on"`
	// Warning says why the switch may not have the effect that was wanted.
	Warning string `json:"warning,omitempty"`
}

// SetSwitch turns a tool, by upstream name, on or off for one session, from
// its next call on. With no tool it is the switch of the whole server.
func (g *Gateway) SetSwitch(ctx context.Context, actor auth.User, session, server, tool string, on bool) (Switched, error) {
	return g.setSwitch(ctx, actor, session, on, func(v *view) (pick, error) {
		p := pick{v.source(server), tool}
		if p.offer == nil {
			return p, v.unknownName(actor, server)
		} else if !v.exists(p) {
			return p, v.unknownName(actor, p.String())
		}
		return p, nil
	})
}

// SetSwitchByName is SetSwitch for an exposed name, server/tool, or a server's name.
func (g *Gateway) SetSwitchByName(ctx context.Context, actor auth.User, session, name string, on bool) (Switched, error) {
	return g.setSwitch(ctx, actor, session, on, func(v *view) (pick, error) { return v.pickByName(actor, name) })
}

func (g *Gateway) setSwitch(ctx context.Context, actor auth.User, session string, on bool, find func(*view) (pick, error)) (result Switched, err error) {
	g.awaitStarts(ctx) // before the change, which holds up every other
	err = g.changeSession(ctx, actor, session, func(ctx context.Context, s *Session) (note string, err error) {
		p, err := find(g.viewOf(s))
		if err != nil {
			return "", err
		}
		settings, key := s.settings.Load(), p.key()
		if settings.subject.Off[key] == on {
			if err := g.store.SetSwitch(ctx, store.Switch{SessionID: s.ID, Server: key.Server, Tool: key.Tool}, on); err != nil {
				return "", err
			}
			off := map[policy.Switch]bool{key: true}
			if maps.Copy(off, settings.subject.Off); on {
				delete(off, key)
			}
			s.configure(settings.row, settings.owner, off)
			note = "Switched " + p.String() + " " + onOff(on) + " for the session " + settings.row.Name
		}
		result = Switched{Target: p.String(), On: on, Warning: g.switchWarning(actor, s, p.key(), on)}
		return note, nil
	})
	return result, err
}

func (g *Gateway) switchWarning(actor auth.User, s *Session, key policy.Switch, on bool) string {
	v := g.viewOf(s)
	switch o := v.source(key.Server); {
	case on && key.Tool == "":
		if locked := v.serverLock(actor, o); locked != "" {
			return "The session still cannot use it. " + locked
		}
	case on:
		if d := v.standing(pick{o, key.Tool}.item()); d.Verdict == policy.Deny {
			return "The session still cannot use it. " + decisionFor(actor, d).Reason
		}
	case key.Tool != "" && !o.known:
		return "The server has not listed its tools yet, so the name could not be checked."
	}
	return ""
}
