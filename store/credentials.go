package store

import (
	"context"
	"time"
)

// CredentialKind says where a credential is accepted.
type CredentialKind string

// The kinds of credential.
const (
	Browser CredentialKind = "browser"
	API     CredentialKind = "api"
	Link    CredentialKind = "link"
	// Metrics reaches /metrics alone.
	Metrics CredentialKind = "metrics"
	// Local is the one in the home folder, which the CLI reads.
	Local CredentialKind = "local"
)

// Credential proves who a user is. Only its hash is stored.
type Credential struct {
	ID      string         `json:"id"`
	Hash    string         `json:"-"`
	Kind    CredentialKind `json:"-"`
	UserID  string         `json:"userId"`
	Name    string         `json:"name"`
	Created time.Time      `json:"created"`
	Expires time.Time      `json:"expires,omitzero"`
}

func credentialColumns(c *Credential) []any {
	return []any{&c.ID, &c.Hash, &c.Kind, &c.UserID, &c.Name, (*stamp)(&c.Created), (*stamp)(&c.Expires)}
}

const selectCredentials = `
	SELECT id, hash, kind, user_id, name, created_at, expires_at FROM credentials
	WHERE (expires_at = 0 OR expires_at > $1)`

// AddCredential stores a credential, and drops those that have expired.
func (s *Store) AddCredential(ctx context.Context, c Credential) error {
	return s.write(ctx,
		stmt(`DELETE FROM credentials WHERE expires_at BETWEEN 1 AND $1`, millis(time.Now())),
		stmt(`INSERT INTO credentials (id, hash, kind, user_id, name, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			c.ID, c.Hash, c.Kind, c.UserID, c.Name, millis(c.Created), millis(c.Expires)))
}

// Credential finds a credential that has not expired.
func (s *Store) Credential(ctx context.Context, hash string) (Credential, error) {
	return readOne(ctx, s, credentialColumns, selectCredentials+` AND hash = $2`, millis(time.Now()), hash)
}

// Credentials lists the live credentials of a kind, oldest first.
func (s *Store) Credentials(ctx context.Context, kind CredentialKind) ([]Credential, error) {
	return readAll(ctx, s, credentialColumns, selectCredentials+` AND kind = $2 ORDER BY created_at`, millis(time.Now()), kind)
}

// DeleteCredential removes one credential. Of two callers, one gets ErrNotFound.
func (s *Store) DeleteCredential(ctx context.Context, id string) error {
	return s.writeOne(ctx, `DELETE FROM credentials WHERE id = $1`, id)
}

// DeleteCredentials removes a user's credentials of the given kinds.
func (s *Store) DeleteCredentials(ctx context.Context, userID string, kinds ...CredentialKind) error {
	var statements []statement
	for _, kind := range kinds {
		statements = append(statements, stmt(`DELETE FROM credentials WHERE user_id = $1 AND kind = $2`, userID, kind))
	}
	return s.write(ctx, statements...)
}
