package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// postgresTypes respells the migrations. The C collation sorts and folds case as SQLite does.
var postgresTypes = strings.NewReplacer(" BLOB", " BYTEA", " INTEGER", " BIGINT", " TEXT", ` TEXT COLLATE "C"`)

// migrations lists the files in order. A schema's version is how many of them it has had.
func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // only a bad pattern fails
	return names
}

// upgrade brings the tables to this console's version.
func (s *Store) upgrade(ctx context.Context, tx *sql.Tx) error {
	return s.migrateTo(ctx, tx, len(migrations()))
}

// migrateTo works in the caller's transaction, so that replicas which start
// together take turns, and a restore is all or nothing.
func (s *Store) migrateTo(ctx context.Context, tx *sql.Tx, target int) error {
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)`); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	version, err := schemaVersion(ctx, tx)
	if err != nil {
		return err
	}
	if version > target {
		return errors.New("the database was written by a newer console; upgrade this one")
	}
	for _, name := range migrations()[version:target] {
		text, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		script := string(text)
		if s.Shared() {
			script = postgresTypes.Replace(script)
		}
		version++
		if err := execAll(ctx, tx, stmt(script), stmt(`INSERT INTO schema_versions VALUES ($1)`, version)); err != nil {
			return fmt.Errorf("set up the database (%s): %w", name, err)
		}
	}
	return nil
}

func schemaVersion(ctx context.Context, tx *sql.Tx) (version int, err error) {
	err = tx.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM schema_versions`).Scan(&version)
	return version, err
}
