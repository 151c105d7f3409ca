// Package store keeps the console's state in SQLite or PostgreSQL, with one set
// of queries, and encrypts what is secret. A write has committed when its method
// returns. A Store is safe for concurrent use, and on PostgreSQL so are several.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/singleflight"
)

// Options say where the database and its key are.
type Options struct {
	Home string
	// Key is required with a DatabaseURL. Otherwise an empty one is read from a
	// file in Home, which is made on first use.
	Key string
	// DatabaseURL names a PostgreSQL database. Without one, the database is a file in Home.
	DatabaseURL string
}

// Store is the console's database.
type Store struct {
	keys    keyring
	seed    []byte
	keyFile string
	// rotating lets one RotateKey run at a time.
	rotating sync.Mutex

	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig
	probing  singleflight.Group

	db *sql.DB
	// logDB writes the call log. It does not wait for the disk, so its commits
	// survive a crash of the console but not always a power cut.
	logDB *sql.DB
	// writing makes writers queue here, where SQLite would have them sleep and
	// poll, and PostgreSQL would give each a connection to wait on.
	writing   sync.Mutex
	ids       clock
	calls     callWriter
	backingUp sync.Mutex
	// summing lets those who ask at once share one SumCalls.
	summing singleflight.Group
}

// Open opens the database, and creates or upgrades its tables.
func Open(ctx context.Context, o Options) (*Store, error) {
	s, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	// One transaction, so that a start with the wrong key leaves the schema as it was.
	err = s.transact(unhurried(ctx), func(ctx context.Context, tx *sql.Tx) error {
		if err := s.upgrade(ctx, tx); err != nil {
			return err
		}
		return s.unlock(ctx, tx, o)
	})
	if err == nil {
		err = s.startCallWriter(ctx)
	}
	if err == nil && s.Shared() {
		err = s.attempt(ctx, s.logDB.PingContext) // a call must not run and then find no connection left for its row
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// connect returns a store that has not looked at its tables or its key.
func connect(ctx context.Context, o Options) (*Store, error) {
	s := &Store{}
	if o.DatabaseURL != "" {
		s.calls.turn = &sync.Mutex{}
		return s, s.connectPostgres(ctx, o)
	}
	s.calls.turn = &s.writing
	return s, s.connectSQLite(o.Home)
}

// Shared reports whether the database is PostgreSQL, which other replicas may use too.
func (s *Store) Shared() bool { return s.postgres != nil }

// Close writes what the call log still holds and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.stopCallWriter(), s.logDB.Close(), s.db.Close())
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := readOne(ctx, s, scalar[int], `SELECT 1`)
	return err
}
