package store

import (
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	_ "modernc.org/sqlite" // the driver
)

const databaseFile = "console.db"

// keptJournalBytes is twice the size at which SQLite starts the journal afresh. It grows past
// that during a long read, such as a backup, and without a limit would stay as large.
const keptJournalBytes = 8 << 20

func (s *Store) connectSQLite(home string) error {
	path, err := filepath.Abs(filepath.Join(home, databaseFile))
	if err != nil {
		return err
	}
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if s.db, err = openSQLite(path, "FULL", 4); err != nil {
		return err
	}
	if s.logDB, err = openSQLite(path, "NORMAL", 1); err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

func openSQLite(path, synchronous string, connections int) (*sql.DB, error) {
	options := url.Values{
		// Without fullfsync, a sync on macOS ends in the drive's cache.
		"_pragma": {
			"busy_timeout(2000)", "journal_mode(WAL)", "foreign_keys(ON)", "secure_delete(ON)", "fullfsync(ON)",
			"synchronous(" + synchronous + ")", "journal_size_limit(" + strconv.Itoa(keptJournalBytes) + ")",
		},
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
