package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
	"mcpconsole/store"
)

// SessionInfo describes a session. Audience is as the owner's role caps it.
type SessionInfo struct {
	store.Session
	Owner string `json:"owner"`
	// Role is the owner's. Suspended is set while the owner is disabled.
	Role      string `json:"role"`
	Suspended bool   `json:"suspended,omitzero"`
	// SwitchedOff counts the servers and tools that the session has turned off.
	SwitchedOff int `json:"switchedOff"`
}

// SessionOptions are a session's settings. An empty one is left as it is, or
// for a new session takes its default.
type SessionOptions struct {
	Name      string          `json:"name,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	Audience  config.Audience `json:"audience,omitempty"`
	Posture   policy.Posture  `json:"posture,omitempty"`
	Sandboxed *bool           `json:"sandboxed,omitempty"`
	// Disclosure is direct, progressive or AgentsDisclosure.
	Disclosure config.Disclosure `json:"disclosure,omitempty"`
}

// NewSession is a session with its token, which is shown only this once.
type NewSession struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Token string `json:"token"`
	URL   string `json:"url"`
}

// SessionChoices are the agents and audiences that a user can give a session.
type SessionChoices struct {
	Agents    []string
	Audiences []config.Audience
}

// SessionChoices returns what sessions of the given role may be set to.
func (g *Gateway) SessionChoices(role string) (choices SessionChoices) {
	rules := g.state.Load().rules
	for name := range rules.Agents {
		choices.Agents = append(choices.Agents, name)
	}
	slices.Sort(choices.Agents)
	ceiling := policy.Narrower(config.Personal, rules.Roles[role].Audience)
	choices.Audiences = policy.Audiences[slices.Index(policy.Audiences, ceiling):]
	return choices
}

// settle checks options and lays them over a session's row.
func (g *Gateway) settle(row *store.Session, owner auth.User, options SessionOptions) error {
	choices := g.SessionChoices(owner.Role)
	row.Name = cmp.Or(strings.TrimSpace(options.Name), row.Name)
	row.Agent = cmp.Or(strings.ToLower(options.Agent), row.Agent, config.DefaultAgent)
	row.Audience = cmp.Or(string(options.Audience), row.Audience, string(choices.Audiences[0]))
	row.Posture = cmp.Or(string(options.Posture), row.Posture, string(policy.Full))
	if options.Sandboxed != nil {
		row.Sandboxed = *options.Sandboxed
	}
	taken := func(other *Session) bool {
		theirs := &other.settings.Load().row
		return theirs.ID != row.ID && theirs.OwnerID == owner.ID && strings.EqualFold(theirs.Name, row.Name)
	}
	if err := checkLabel("session", row.Name); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(g.sessions.all(), taken):
		return &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already a session named " + row.Name + "."}
	case options.Agent != "" && !slices.Contains(choices.Agents, row.Agent):
		return fault.Field("agent", "There is no agent %q. The agents are: %s.", options.Agent, strings.Join(choices.Agents, ", "))
	case !slices.Contains(policy.Audiences, config.Audience(row.Audience)):
		return fault.Field("audience", "The audience is personal, team or public.")
	case options.Audience != "" && !slices.Contains(choices.Audiences, options.Audience):
		return &fault.Error{Code: fault.Forbidden, Field: "audience", Message: "A session cannot have more than its owner, whose role reaches the " + string(choices.Audiences[0]) + " audience."}
	case !slices.Contains(policy.Postures, policy.Posture(row.Posture)):
		return fault.Field("posture", "The posture is full, workspace, guarded or read-only.")
	}
	return settleDisclosure(row, options.Disclosure)
}

// CreateSession makes a token for one MCP client, owned by the actor.
func (g *Gateway) CreateSession(ctx context.Context, actor auth.User, options SessionOptions) (created NewSession, err error) {
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		token, hash := auth.NewToken("mcc")
		row := store.Session{ID: auth.NewID("s"), Kind: KindToken, OwnerID: actor.ID, TokenHash: hash, Created: time.Now()}
		if err := cmp.Or(g.reload(ctx), g.settle(&row, actor, options)); err != nil {
			return "", err
		}
		if err := g.store.AddSession(ctx, row); err != nil {
			return "", err
		}
		g.sessions.put(newSession(row, actor))
		created = NewSession{ID: row.ID, Name: row.Name, Token: token, URL: g.BaseURL() + "/mcp"}
		return sentence("Created the session %s", row.Name)
	})
	return created, err
}

// UpdateSession changes a session's settings, from its next call on.
func (g *Gateway) UpdateSession(ctx context.Context, actor auth.User, idOrName string, options SessionOptions) error {
	return g.changeSession(ctx, actor, idOrName, func(ctx context.Context, s *Session) (string, error) {
		settings := s.settings.Load()
		row := settings.row
		if err := cmp.Or(g.reload(ctx), g.settle(&row, settings.owner, options)); err != nil || row == settings.row {
			return "", err
		}
		if err := g.store.UpdateSession(ctx, row); err != nil {
			return "", err
		}
		g.loadSession(row, settings.owner, settings.subject.Off)
		return sentence("Set the session %s to agent %s, audience %s, posture %s, sandboxed %t, disclosure %s",
			row.Name, row.Agent, row.Audience, row.Posture, row.Sandboxed, g.viewOf(s).mode(s))
	})
}

// RevokeSession deletes a session. Its token stops working, and its streams end.
func (g *Gateway) RevokeSession(ctx context.Context, actor auth.User, idOrName string) error {
	owed := revocations{}
	defer g.revokeAll(ctx, actor, owed)
	return g.changeSession(ctx, actor, idOrName, func(ctx context.Context, s *Session) (string, error) {
		if err := g.removeSession(ctx, actor, s, owed); err != nil {
			return "", err
		}
		return "Revoked the session " + s.row().Name, g.loadGrants(ctx)
	})
}

func (g *Gateway) removeSession(ctx context.Context, actor auth.User, s *Session, owed revocations) error {
	if err := g.store.DeleteSession(ctx, s.ID); err != nil {
		return err
	}
	if g.endSession(s); s.row().Kind == KindChat {
		g.report("remove a conversation's servers", g.removeOwnServers(ctx, actor, s, owed))
	}
	return nil
}

func (g *Gateway) dropConnections(id string) {
	for _, s := range g.state.Load().servers {
		s.live.Drop(id)
	}
}

func (g *Gateway) changeSession(ctx context.Context, actor auth.User, idOrName string, work func(context.Context, *Session) (string, error)) error {
	return g.change(ctx, actor, func(ctx context.Context) (string, error) {
		s, err := g.findSession(actor, idOrName)
		if err != nil {
			return "", err
		}
		defer g.offered.Notify()
		return work(ctx, s)
	})
}

// oversees reports whether the actor may see and control what a user owns.
func oversees(actor auth.User, ownerID string) bool {
	return actor.IsAdmin() || actor.ID == ownerID && !actor.Disabled
}

// findSession prefers the actor's own session of that name. Someone else's is
// not found, so a member cannot learn that it exists.
func (g *Gateway) findSession(actor auth.User, idOrName string) (*Session, error) {
	if s := g.sessions.get(idOrName); s != nil && oversees(actor, s.row().OwnerID) {
		return s, nil
	}
	var others []*Session
	for _, s := range g.sessions.all() {
		if row := s.row(); strings.EqualFold(row.Name, idOrName) && oversees(actor, row.OwnerID) {
			if row.OwnerID == actor.ID {
				return s, nil
			}
			others = append(others, s)
		}
	}
	switch len(others) {
	case 0:
		return nil, fault.New(fault.NotFound, "There is no session %q.", idOrName)
	case 1:
		return others[0], nil
	}
	return nil, fault.New(fault.Conflict, "Several users have a session named %q. Give its id.", idOrName)
}

func (g *Gateway) describeSession(s *Session) SessionInfo {
	settings := s.settings.Load()
	info := SessionInfo{
		Session: s.row(), Owner: settings.owner.Name, Role: settings.owner.Role, Suspended: settings.owner.Disabled, SwitchedOff: len(settings.subject.Off),
	}
	info.Audience = string(g.state.Load().rules.AudienceOf(&settings.subject))
	return info
}

// Session describes one session, by id or name.
func (g *Gateway) Session(actor auth.User, idOrName string) (SessionInfo, error) {
	s, err := g.findSession(actor, idOrName)
	if err != nil {
		return SessionInfo{}, err
	}
	return g.describeSession(s), nil
}

// Sessions lists the actor's sessions, or for an admin everyone's, newest first.
func (g *Gateway) Sessions(actor auth.User) []SessionInfo {
	sessions := []SessionInfo{}
	for _, s := range g.sessions.all() {
		if oversees(actor, s.settings.Load().row.OwnerID) {
			sessions = append(sessions, g.describeSession(s))
		}
	}
	slices.SortFunc(sessions, func(a, b SessionInfo) int { return cmp.Or(b.Created.Compare(a.Created), strings.Compare(a.ID, b.ID)) })
	return sessions
}
