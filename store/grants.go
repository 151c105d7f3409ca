package store

import (
	"context"
	"time"
)

// Grant is a saved approval. Without a SessionID it covers every session of
// its user, agent and audience.
type Grant struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	UserID    string `json:"userId"`
	Agent     string `json:"agent"`
	Audience  string `json:"audience"`
	Server    string `json:"server"`
	Tool      string `json:"tool"`
	// Definition is the hash of the tool as it was approved.
	Definition string    `json:"-"`
	GrantedBy  string    `json:"grantedBy"`
	Created    time.Time `json:"created"`
}

// AddGrant saves an approval.
func (s *Store) AddGrant(ctx context.Context, g Grant) error {
	return s.write(ctx, stmt(`
		INSERT INTO grants (id, session_id, user_id, agent, audience, server, tool, definition, granted_by, created_at)
		VALUES ($1, nullif($2, ''), $3, $4, $5, $6, $7, $8, $9, $10)`,
		g.ID, g.SessionID, g.UserID, g.Agent, g.Audience, g.Server, g.Tool, g.Definition, g.GrantedBy, millis(g.Created)))
}

// DeleteGrants revokes saved approvals.
func (s *Store) DeleteGrants(ctx context.Context, ids ...string) error {
	var statements []statement
	for _, id := range ids {
		statements = append(statements, stmt(`DELETE FROM grants WHERE id = $1`, id))
	}
	return s.write(ctx, statements...)
}

// Grants returns every saved approval, newest first.
func (s *Store) Grants(ctx context.Context) ([]Grant, error) {
	columns := func(g *Grant) []any {
		return []any{&g.ID, &g.SessionID, &g.UserID, &g.Agent, &g.Audience, &g.Server, &g.Tool,
			&g.Definition, &g.GrantedBy, (*stamp)(&g.Created)}
	}
	return readAll(ctx, s, columns, `
		SELECT id, coalesce(session_id, ''), user_id, agent, audience, server, tool, definition, granted_by, created_at
		FROM grants ORDER BY created_at DESC`)
}
