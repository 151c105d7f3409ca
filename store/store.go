// Package store keeps everything but the document in SQL, and encrypts what is
// secret. A write has committed when its method returns. A Store is safe for
// concurrent use.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the console's database.
type Store struct {
	// keying is held from using cipher until its row is read or written, so that no rotation comes between.
	keying  sync.RWMutex
	cipher  sealer
	seed    []byte
	keyFile string

	db *sql.DB
	// logDB writes the call log. It does not wait for the disk, so its commits
	// survive a crash of the console but not always a power cut.
	logDB *sql.DB
	// writing makes writers queue here, where SQLite would have them sleep and poll.
	writing sync.Mutex
	ids     clock
	calls   callWriter
	// summing lets one SumCalls run at a time.
	summing sync.Mutex
}

// Open opens or creates the database in the home folder. An empty key is read
// from a file there, which is made on first use.
func Open(ctx context.Context, home, key string) (_ *Store, err error) {
	path, err := filepath.Abs(filepath.Join(home, "console.db"))
	if err != nil {
		return nil, err
	}
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	s := &Store{}
	if s.db, err = openSQLite(path, "FULL", 4); err != nil {
		return nil, err
	}
	if s.logDB, err = openSQLite(path, "NORMAL", 1); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	if err = s.migrate(ctx); err == nil {
		err = s.unlock(ctx, home, key)
	}
	if err == nil {
		err = s.startCallWriter(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close(), s.logDB.Close())
	}
	return s, nil
}

func openSQLite(path, synchronous string, connections int) (*sql.DB, error) {
	options := url.Values{
		"_pragma": {"busy_timeout(2000)", "journal_mode(WAL)", "foreign_keys(ON)", "secure_delete(ON)", "synchronous(" + synchronous + ")"},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = errors.New("the database was written by a newer console; upgrade this one")
	}
	return err
}

// Close writes what the call log still holds and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.stopCallWriter(), s.logDB.Close(), s.db.Close())
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }
