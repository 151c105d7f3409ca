package store

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"time"

	"mcpconsole/internal/fault"
)

// Restored says what a restore did.
type Restored struct {
	Taken time.Time `json:"taken"`
	Rows  int       `json:"rows"`
	// SetAside is the folder that now holds the files that were replaced.
	SetAside string `json:"setAside,omitempty"`
	// DraftLeftOut is set if the backup held a console.json with a mistake, for which PostgreSQL has no place.
	DraftLeftOut bool `json:"draftLeftOut,omitzero"`
}

// Restore fills a database from a backup of either kind, wholly or not at all. Unless
// told to overwrite, it refuses one that has been used. The caller holds the home folder's lock.
func Restore(ctx context.Context, o Options, file io.Reader, overwrite bool) (done Restored, err error) {
	ctx = unhurried(ctx)
	if o.DatabaseURL == "" {
		return restoreToHome(ctx, o, file, overwrite)
	}
	s, err := connect(ctx, o)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	b, err := readBackup(file, o)
	if err != nil {
		return done, err
	}
	done = Restored{Taken: b.Taken, DraftLeftOut: b.Draft != nil}
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err = claimPostgres(ctx, tx); err == nil {
			err = clearPostgres(ctx, tx, overwrite)
		}
		if err == nil {
			done.Rows, err = s.load(ctx, tx, b)
		}
		return err
	})
	return done, blamed(ctx, err)
}

// claimPostgres keeps every console out until the transaction ends. The
// connections of one that has just stopped may take a moment to go.
func claimPostgres(ctx context.Context, tx *sql.Tx) error {
	for range 20 {
		if alone, err := scanOne(ctx, tx, scalar[bool], `SELECT pg_try_advisory_xact_lock(`+useLock+`)`); alone || err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return fault.New(fault.Conflict, "A console is using this database. Stop every replica, and then restore.")
}

func clearPostgres(ctx context.Context, tx *sql.Tx, overwrite bool) error {
	used, err := scanOne(ctx, tx, scalar[bool], `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'schema_versions')`)
	if err != nil || !used {
		return err
	} else if !overwrite {
		return fault.New(fault.Conflict, "The database already holds a console's data. --overwrite deletes that and restores the backup in its place.")
	}
	version, err := schemaVersion(ctx, tx)
	if err != nil {
		return err
	} else if version > len(migrations()) {
		return fault.New(fault.Conflict, "The database was written by a newer console, whose tables this one does not know. Restore into an empty database.")
	}
	tables, err := tablesAt(ctx, version)
	if err != nil {
		return err
	}
	statements := []statement{stmt(`DROP TABLE schema_versions`)}
	for _, t := range slices.Backward(tables) {
		statements = append(statements, stmt(`DROP TABLE IF EXISTS `+t.name))
	}
	return execAll(ctx, tx, statements...)
}
