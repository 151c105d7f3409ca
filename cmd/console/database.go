package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcpconsole/internal/home"
	"mcpconsole/store"
)

func storeOptions(h home.Home) store.Options {
	return store.Options{Home: h.Dir, Key: os.Getenv("CONSOLE_SECRET_KEY"), DatabaseURL: os.Getenv("CONSOLE_DATABASE_URL")}
}

func hasData(h home.Home) bool { return storeOptions(h).HasDatabase() }

// replicaMark is a file in a folder that has served on PostgreSQL. Without it, a
// forgotten variable would open an empty or outdated SQLite database in silence.
func replicaMark(h home.Home) string { return filepath.Join(h.Dir, "console.replica") }

func openStore(ctx context.Context, h home.Home, serving bool) (*store.Store, error) {
	options := storeOptions(h)
	if _, err := os.Stat(replicaMark(h)); err == nil && options.DatabaseURL == "" {
		return nil, fmt.Errorf("this folder's console is on PostgreSQL, so set CONSOLE_DATABASE_URL and CONSOLE_SECRET_KEY; to use SQLite here, delete %s", replicaMark(h))
	}
	s, err := store.Open(ctx, options)
	if err != nil || !serving || !s.Shared() {
		return s, err
	}
	if err := os.WriteFile(replicaMark(h), nil, 0o600); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func unmarkReplica(h home.Home) error {
	if err := os.Remove(replicaMark(h)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
