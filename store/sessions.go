package store

import (
	"context"
	"time"
)

// Session is one chat, or one MCP client's token.
type Session struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	OwnerID   string `json:"ownerId"`
	Agent     string `json:"agent"`
	Audience  string `json:"audience"`
	Posture   string `json:"posture"`
	Sandboxed bool   `json:"sandboxed"`
	// Disclosure is empty if the agent decides.
	Disclosure string    `json:"disclosure,omitempty"`
	TokenHash  string    `json:"-"`
	Client     string    `json:"client,omitempty"`
	Created    time.Time `json:"created"`
	Used       time.Time `json:"lastUsed,omitzero"`
}

// Switch is a server or a tool that one session has turned off.
type Switch struct {
	SessionID string
	Server    string
	// Tool is the upstream name, or empty for the whole server.
	Tool string
}

// AddSession stores a new session.
func (s *Store) AddSession(ctx context.Context, v Session) error {
	return s.write(ctx, insertSession(v))
}

func insertSession(v Session) statement {
	return stmt(`
		INSERT INTO sessions (id, kind, name, owner_id, agent, audience, posture, sandboxed, token_hash, client, created_at, used_at, disclosure)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '', $10, 0, $11)`,
		v.ID, v.Kind, v.Name, v.OwnerID, v.Agent, v.Audience, v.Posture, v.Sandboxed, v.TokenHash, millis(v.Created), v.Disclosure)
}

// UpdateSession stores a session's name and policy settings.
func (s *Store) UpdateSession(ctx context.Context, v Session) error {
	return s.writeOne(ctx, `UPDATE sessions SET name = $2, agent = $3, audience = $4, posture = $5, sandboxed = $6, disclosure = $7 WHERE id = $1`,
		v.ID, v.Name, v.Agent, v.Audience, v.Posture, v.Sandboxed, v.Disclosure)
}

// RecordUse stores the client and the time of last use of each session, unless another replica saw a later one.
func (s *Store) RecordUse(ctx context.Context, sessions []Session) error {
	var statements []statement
	for _, v := range sessions {
		statements = append(statements, stmt(`UPDATE sessions SET client = $2, used_at = $3 WHERE id = $1 AND used_at <= $3`, v.ID, v.Client, millis(v.Used)))
	}
	return s.write(ctx, statements...)
}

// DeleteSession removes a session with its switches and grants.
func (s *Store) DeleteSession(ctx context.Context, id string) error {
	return s.writeOne(ctx, `DELETE FROM sessions WHERE id = $1`, id)
}

// Sessions returns every session. A chat's last message counts as a use, which a crash may have left unrecorded.
func (s *Store) Sessions(ctx context.Context) ([]Session, error) {
	columns := func(v *Session) []any {
		return []any{&v.ID, &v.Kind, &v.Name, &v.OwnerID, &v.Agent, &v.Audience, &v.Posture, &v.Sandboxed,
			&v.TokenHash, &v.Client, (*stamp)(&v.Created), (*stamp)(&v.Used), &v.Disclosure}
	}
	return readAll(ctx, s, columns, `
		SELECT id, kind, name, owner_id, agent, audience, posture, sandboxed, token_hash, client, created_at,
			CASE WHEN updated_at > used_at THEN updated_at ELSE used_at END, disclosure
		FROM sessions LEFT JOIN chats ON session_id = id`)
}

// SetSwitch turns a server or a tool on or off for a session.
func (s *Store) SetSwitch(ctx context.Context, v Switch, on bool) error {
	query := `INSERT INTO switches (session_id, server, tool) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	if on {
		query = `DELETE FROM switches WHERE session_id = $1 AND server = $2 AND tool = $3`
	}
	return s.write(ctx, stmt(query, v.SessionID, v.Server, v.Tool))
}

// Switches returns every switch that is off.
func (s *Store) Switches(ctx context.Context) ([]Switch, error) {
	columns := func(v *Switch) []any { return []any{&v.SessionID, &v.Server, &v.Tool} }
	return readAll(ctx, s, columns, `SELECT session_id, server, tool FROM switches`)
}
