package store

import (
	"context"
	"time"
)

// Node is a machine that may bring servers of its own. Only its token's hash is stored.
type Node struct {
	Name      string    `json:"name"`
	TokenHash string    `json:"-"`
	Created   time.Time `json:"created"`
	// Seen is when it was last known to be connected.
	Seen time.Time `json:"lastSeen,omitzero"`
}

const selectNodes = `SELECT name, token_hash, created_at, seen_at FROM nodes`

func nodeColumns(n *Node) []any {
	return []any{&n.Name, &n.TokenHash, (*stamp)(&n.Created), (*stamp)(&n.Seen)}
}

// Nodes lists the nodes by name.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return readAll(ctx, s, nodeColumns, selectNodes+` ORDER BY name`)
}

// Node finds the node that has a token.
func (s *Store) Node(ctx context.Context, tokenHash string) (Node, error) {
	return readOne(ctx, s, nodeColumns, selectNodes+` WHERE token_hash = $1`, tokenHash)
}

// AddNode stores a node that has not been seen yet.
func (s *Store) AddNode(ctx context.Context, name, tokenHash string) error {
	return s.write(ctx, stmt(`INSERT INTO nodes (name, token_hash, created_at, seen_at) VALUES ($1, $2, $3, 0)`, name, tokenHash, millis(time.Now())))
}

// SawNode notes that the node with a token is connected now.
func (s *Store) SawNode(ctx context.Context, tokenHash string) error {
	return s.write(ctx, stmt(`UPDATE nodes SET seen_at = $2 WHERE token_hash = $1`, tokenHash, millis(time.Now())))
}

// SetNodeToken replaces a node's token, or returns ErrNotFound.
func (s *Store) SetNodeToken(ctx context.Context, name, tokenHash string) error {
	return s.writeOne(ctx, `UPDATE nodes SET token_hash = $2 WHERE name = $1`, name, tokenHash)
}

// DeleteNode removes a node, or returns ErrNotFound.
func (s *Store) DeleteNode(ctx context.Context, name string) error {
	return s.writeOne(ctx, `DELETE FROM nodes WHERE name = $1`, name)
}

// ServerNames lists the remembered servers whose names start so. The start holds no % or _.
func (s *Store) ServerNames(ctx context.Context, start string) ([]string, error) {
	return readAll(ctx, s, scalar[string], `SELECT name FROM servers WHERE name LIKE $1`, start+"%")
}

// SaveCatalogs replaces the catalogs of all servers whose names start so.
func (s *Store) SaveCatalogs(ctx context.Context, start string, byName map[string]string) error {
	statements := []statement{stmt(`UPDATE servers SET catalog = '' WHERE name LIKE $1 AND catalog <> ''`, start+"%")}
	for name, catalog := range byName {
		statements = append(statements, stmt(
			`INSERT INTO servers (name, catalog) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET catalog = $2`, name, catalog))
	}
	return s.write(ctx, statements...)
}

// Catalogs returns the catalogs of the servers whose names start so.
func (s *Store) Catalogs(ctx context.Context, start string) ([]string, error) {
	return readAll(ctx, s, scalar[string], `SELECT catalog FROM servers WHERE name LIKE $1 AND catalog <> '' ORDER BY name`, start+"%")
}
