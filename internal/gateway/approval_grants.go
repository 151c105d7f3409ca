package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/store"
)

// Grant is a saved approval. Without a Session it covers every session of its
// owner that has the same agent and audience.
type Grant struct {
	store.Grant
	Owner   string `json:"owner"`
	Session string `json:"session,omitempty"`
}

// grantTable is immutable. covered holds each grant with only the fields that a call must match.
type grantTable struct {
	rows    []store.Grant
	covered map[store.Grant]bool
	// tools spares hashing the definition of a tool that has no grant at all.
	tools map[policy.Switch]bool
}

func coverage(grant store.Grant) store.Grant {
	grant.ID, grant.GrantedBy, grant.Created = "", "", time.Time{}
	return grant
}

func (g *Gateway) loadGrants(ctx context.Context) error {
	g.granting.Lock()
	defer g.granting.Unlock()
	rows, err := g.store.Grants(ctx)
	if err != nil {
		return err
	}
	table := &grantTable{rows: rows, covered: map[store.Grant]bool{}, tools: map[policy.Switch]bool{}}
	for _, row := range rows {
		table.covered[coverage(row)], table.tools[policy.Switch{Server: row.Server, Tool: row.Tool}] = true, true
	}
	g.grants.Store(table)
	g.changed()
	return nil
}

// grantFor is the grant that would cover a call for its session alone.
func grantFor(s *Session, v *view, r route) store.Grant {
	party := s.party(v)
	return store.Grant{
		SessionID: s.ID, UserID: party.User, Agent: v.subject.Agent, Audience: string(party.Audience),
		Server: r.offer.Key(), Tool: r.tool.Name, Definition: r.tool.Hash(),
	}
}

func (g *Gateway) granted(s *Session, v *view, r route) bool {
	table := g.grants.Load()
	if !table.tools[policy.Switch{Server: r.offer.Key(), Tool: r.tool.Name}] {
		return false
	}
	grant := grantFor(s, v, r)
	if table.covered[grant] {
		return true
	}
	grant.SessionID = ""
	return table.covered[grant]
}

func (g *Gateway) saveGrant(ctx context.Context, actor auth.User, grant store.Grant, answer Answer) error {
	if answer == AllowAlways {
		grant.SessionID = ""
	}
	if g.grants.Load().covered[grant] {
		return nil
	}
	grant.ID, grant.GrantedBy, grant.Created = auth.NewID("g"), actor.Name, time.Now()
	if err := g.store.AddGrant(ctx, grant); err != nil {
		return err
	}
	return g.loadGrants(ctx)
}

// voidGrants deletes the grants of tools that are no longer what was approved. A list speaks
// only for those whom it is for, as another's connection may define the same tool otherwise.
func (g *Gateway) voidGrants(live *upstream.Server, tools []*upstream.Tool, isFor func(upstream.Party) bool) {
	ctx, server := context.Background(), strings.ToLower(live.Name)
	var void []string
	for _, grant := range g.grants.Load().rows {
		if grant.Server == server && isFor(upstream.Party{User: grant.UserID, Audience: config.Audience(grant.Audience), Session: grant.SessionID}) &&
			slices.ContainsFunc(tools, func(t *upstream.Tool) bool { return t.Name == grant.Tool && t.Hash() != grant.Definition }) {
			void = append(void, grant.ID)
			g.audit(ctx, "console", "Voided a saved approval of "+server+"/"+grant.Tool+", as the server changed the tool")
		}
	}
	if len(void) > 0 {
		g.report("void the grants of changed tools", errors.Join(g.store.DeleteGrants(ctx, void...), g.loadGrants(ctx)))
	}
}

// Grants lists the saved approvals of the actor's sessions, or for an admin everyone's.
func (g *Gateway) Grants(ctx context.Context, actor auth.User) ([]Grant, error) {
	owners, err := g.userNames(ctx)
	grants := []Grant{}
	for _, row := range g.grants.Load().rows {
		if oversees(actor, row.UserID) {
			grant := Grant{Grant: row, Owner: owners[row.UserID]}
			if s := g.sessions.get(row.SessionID); s != nil {
				grant.Session = s.row().Name
			}
			grants = append(grants, grant)
		}
	}
	return grants, err
}

// RevokeGrant deletes a saved approval, so that the next call asks again.
func (g *Gateway) RevokeGrant(ctx context.Context, actor auth.User, id string) error {
	return g.change(ctx, actor, func(ctx context.Context) (string, error) {
		rows := g.grants.Load().rows
		i := slices.IndexFunc(rows, func(row store.Grant) bool { return row.ID == id && oversees(actor, row.UserID) })
		if i < 0 {
			return "", fault.New(fault.NotFound, "There is no such saved approval.")
		}
		if err := g.store.DeleteGrants(ctx, id); err != nil {
			return "", err
		}
		return "Revoked a saved approval of " + rows[i].Server + "/" + rows[i].Tool, g.loadGrants(ctx)
	})
}
