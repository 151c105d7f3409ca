package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"mcpconsole/internal/fault"
)

const documentFile = "console.json"

// stateFiles are what a restore replaces.
var stateFiles = []string{databaseFile, databaseFile + "-wal", databaseFile + "-shm", documentFile}

// HasDatabase reports whether Open would find a database, and not make a new one in the home folder.
func (o Options) HasDatabase() bool {
	return o.DatabaseURL != "" || slices.Contains(stateFilesIn(o.Home), databaseFile)
}

// restoreToHome builds the files in a folder of their own. It never opens the old database, which may be damaged.
func restoreToHome(ctx context.Context, o Options, file io.Reader, overwrite bool) (done Restored, err error) {
	b, err := readBackup(file, o)
	if err != nil {
		return done, err
	}
	old := stateFilesIn(o.Home)
	if len(old) > 0 && !overwrite {
		return done, fault.New(fault.Conflict, "%s already holds a console's data (%s). --overwrite sets that aside and restores the backup in its place.", o.Home, strings.Join(old, ", "))
	}
	staging := filepath.Join(o.Home, "restoring")
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil { // one that was killed leaves it behind
		return done, err
	}
	defer os.RemoveAll(staging)
	done.Taken = b.Taken
	if done.Rows, err = stage(ctx, staging, b); err != nil {
		return done, err
	}
	var moves [][2]string
	if len(old) > 0 {
		if done.SetAside, err = os.MkdirTemp(o.Home, time.Now().Format("replaced-2006-01-02-")); err != nil {
			return done, err
		}
	}
	for _, name := range old {
		moves = append(moves, [2]string{filepath.Join(o.Home, name), filepath.Join(done.SetAside, name)})
	}
	for _, name := range stateFilesIn(staging) {
		moves = append(moves, [2]string{filepath.Join(staging, name), filepath.Join(o.Home, name)})
	}
	if err := moveAll(moves); err != nil {
		return done, err
	}
	return done, syncFolder(o.Home)
}

func stateFilesIn(folder string) []string {
	return slices.DeleteFunc(slices.Clone(stateFiles), func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err != nil
	})
}

func stage(ctx context.Context, folder string, b *backupReader) (rows int, err error) {
	s, err := connect(ctx, Options{Home: folder})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		rows, err = s.load(ctx, tx, b)
		return err
	})
	document := b.Draft
	if s.keys.sealers = []sealer{b.key}; err == nil && document == nil {
		document, err = s.RevisionText(ctx, 0)
	}
	if err != nil {
		return 0, blamed(ctx, err)
	}
	return rows, atomic.WriteFile(filepath.Join(folder, documentFile), bytes.NewReader(document))
}

// moveAll renames files, and after an error takes back those that it had moved.
func moveAll(moves [][2]string) error {
	for i, move := range moves {
		if err := os.Rename(move[0], move[1]); err != nil {
			for _, made := range slices.Backward(moves[:i]) {
				err = errors.Join(err, os.Rename(made[1], made[0]))
			}
			return err
		}
	}
	return nil
}
