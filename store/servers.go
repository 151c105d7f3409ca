package store

import (
	"context"
	"time"
)

// Server is what the console remembers about an entry of the document.
type Server struct {
	Name string
	// Catalog is the last listing, and Accepted the tool definitions that an
	// admin has seen. Both are JSON, or empty.
	Catalog, Accepted string
	// Missing is when the entry left the document.
	Missing time.Time
}

const selectServers = `SELECT name, catalog, accepted, missing_at FROM servers`

func serverColumns(v *Server) []any {
	return []any{&v.Name, &v.Catalog, &v.Accepted, (*stamp)(&v.Missing)}
}

// Servers returns every remembered server.
func (s *Store) Servers(ctx context.Context) ([]Server, error) {
	return readAll(ctx, s, serverColumns, selectServers)
}

// Server returns one of them.
func (s *Store) Server(ctx context.Context, name string) (Server, error) {
	return readOne(ctx, s, serverColumns, selectServers+` WHERE name = $1`, name)
}

// SaveCatalog keeps a server's listing for the next start.
func (s *Store) SaveCatalog(ctx context.Context, server, catalog string) error {
	return s.write(ctx, stmt(`UPDATE servers SET catalog = $2 WHERE name = $1`, server, catalog))
}

// SaveAccepted keeps the definitions that later ones are compared with.
func (s *Store) SaveAccepted(ctx context.Context, server, accepted string) error {
	return s.write(ctx, stmt(`UPDATE servers SET accepted = $2 WHERE name = $1`, server, accepted))
}

// TrackServers records which entries have joined or left the document.
func (s *Store) TrackServers(ctx context.Context, joined, left []string) error {
	var statements []statement
	for _, name := range joined {
		statements = append(statements, stmt(
			`INSERT INTO servers (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET missing_at = 0`, name))
	}
	for _, name := range left {
		statements = append(statements, stmt(
			`UPDATE servers SET missing_at = $2 WHERE name = $1 AND missing_at = 0`, name, millis(time.Now())))
	}
	return s.write(ctx, statements...)
}

// ForgetServer deletes a server's secrets, logins, grants and switches. Secrets
// named in keep are still in use elsewhere, and only lose their owner.
func (s *Store) ForgetServer(ctx context.Context, name string, keep []string) error {
	var statements []statement
	for _, secret := range keep {
		statements = append(statements, stmt(
			`UPDATE sealed SET server = '' WHERE server = $1 AND kind = $2 AND name = $3`, name, KindSecret, secret))
	}
	return s.write(ctx, append(statements,
		stmt(`DELETE FROM sealed WHERE server = $1`, name),
		stmt(`DELETE FROM grants WHERE server = $1`, name),
		stmt(`DELETE FROM switches WHERE server = $1`, name),
		stmt(`DELETE FROM servers WHERE name = $1`, name))...)
}
