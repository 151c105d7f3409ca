package gateway

import (
	"context"
	"errors"
	"maps"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/policy"
	"mcpconsole/store"
)

// loadSessions brings memory in line with the stored users, sessions and
// switches, and ends what a change to them no longer allows. The caller holds g.writing.
func (g *Gateway) loadSessions(ctx context.Context) error {
	rows, rowsErr := g.store.Sessions(ctx)
	switches, switchesErr := g.store.Switches(ctx)
	users, usersErr := g.options.Auth.Users(ctx)
	if err := errors.Join(rowsErr, switchesErr, usersErr); err != nil {
		return err
	}
	before, now, off, stored := g.users, map[string]auth.User{}, map[string]map[policy.Switch]bool{}, map[string]bool{}
	for _, user := range users {
		now[user.ID] = user
	}
	g.users = now
	g.logins.KeepFreshFor(func(user string) bool { return now[user].ID != "" && !now[user].Disabled })
	for _, row := range switches {
		if off[row.SessionID] == nil {
			off[row.SessionID] = map[policy.Switch]bool{}
		}
		off[row.SessionID][policy.Switch{Server: row.Server, Tool: row.Tool}] = true
	}
	for id, was := range before {
		if !sameStanding(was, g.users[id]) {
			g.approvals.withdraw(id, "The account of the session's owner changed while the call waited for approval, so it was not run.")
			defer g.dropConnections(id)
		}
	}
	for _, row := range rows {
		stored[row.ID] = true
		g.loadSession(row, g.users[row.OwnerID], off[row.ID])
	}
	for _, s := range g.sessions.all() {
		if !stored[s.ID] {
			g.endSession(s)
		}
	}
	g.offered.Notify()
	return nil
}

func sameStanding(a, b auth.User) bool { return a.Role == b.Role && a.Disabled == b.Disabled }

func (g *Gateway) loadSession(row store.Session, owner auth.User, off map[policy.Switch]bool) {
	s := g.sessions.get(row.ID)
	if old := s; old == nil || old.Revoked() {
		s = newSession(row, owner)
		defer g.sessions.put(s)
		if old != nil && old.unsaved.Load() { // a suspended session is made anew, and keeps its last use
			s.usedAt.Store(old.usedAt.Load())
			s.client.Store(old.client.Load())
			s.unsaved.Store(true)
		}
	}
	if used := row.Used.UnixMilli(); used > s.usedAt.Load() { // on another replica
		s.usedAt.Store(used)
		s.client.Store(&row.Client)
	}
	was := s.settings.Load()
	// New settings cost the session its view, so use alone does not count as a change.
	if row.Used, row.Client = was.row.Used, was.row.Client; row != was.row || owner != was.owner || !maps.Equal(off, was.subject.Off) {
		s.configure(row, owner, off)
	}
	if owner.Disabled {
		s.revoke()
	}
	// What was opened under the old role or audience must not serve the new one.
	if !sameStanding(owner, was.owner) || row.Audience != was.row.Audience {
		g.dropConnections(s.ID)
	}
}

func (g *Gateway) endSession(s *Session) {
	g.sessions.remove(s)
	s.revoke()
	g.dropConnections(s.ID)
}
