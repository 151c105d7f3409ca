package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"

	"mcpconsole/internal/fault"
)

// encrypted lists every column that holds ciphertext. rows gives each row's
// identity and label, and the other two take that identity as $1.
var encrypted = []struct{ rows, read, write string }{
	{
		`SELECT kind || ' ' || name, kind || ' ' || name FROM sealed`,
		`SELECT value FROM sealed WHERE kind || ' ' || name = $1`,
		`UPDATE sealed SET value = $2 WHERE kind || ' ' || name = $1`,
	},
	{
		`SELECT id, '` + revisionLabel + `' FROM revisions`,
		`SELECT document FROM revisions WHERE id = $1`,
		`UPDATE revisions SET document = $2 WHERE id = $1`,
	},
}

// RotateKey encrypts everything anew, in one transaction, with the key given or
// else a random one. The key file holds both keys meanwhile, so the database
// opens after a crash at any point.
func (s *Store) RotateKey(ctx context.Context, given string) error {
	s.rotating.Lock()
	defer s.rotating.Unlock()
	var old sealer
	err := s.attempt(ctx, func(ctx context.Context) (err error) {
		old, err = s.keys.inForce(ctx, s.db)
		return err
	})
	if err != nil {
		return err
	}
	next, err := s.nextSealer(given, old)
	if err != nil {
		return err
	}
	keep := func(keys ...[]byte) error {
		if s.keyFile == "" {
			return nil
		}
		return writeKeyFile(s.keyFile, keys...)
	}
	if err := keep(next.key, old.key); err != nil {
		return fault.New(fault.Unavailable, "Nothing was changed, as the key file cannot be written: %w", err)
	}
	// Both keys stay after an error, since a commit that reports one may still have reached the disk.
	if err := s.reseal(ctx, next); err != nil {
		return err
	}
	if err := keep(next.key); err != nil {
		return fault.New(fault.Unavailable, "The new key is in force, but the old one is still on the second line of %s: %w", s.keyFile, err)
	}
	if s.Shared() {
		return nil
	}
	// The journal still holds pages that the old key opens.
	s.writing.Lock()
	defer s.writing.Unlock()
	// A checkpoint that a reader blocks says so in its row, and is no error.
	var blocked, pages, moved int
	if err = s.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &pages, &moved); err == nil && blocked != 0 {
		return fault.New(fault.Unavailable, "The new key is in force, but a long read kept the old ciphertext from being overwritten. Rotate the key again.")
	}
	return explain(ctx, err)
}

// KeyDigest stands for a key between replicas, and does not give it away. It is empty for text that is no key.
func KeyDigest(text string) string {
	key, err := decodeKey(text)
	if err != nil {
		return ""
	}
	return digestOf(key)
}

func digestOf(key []byte) string { return fmt.Sprintf("%x", sha256.Sum256(key)) }

// HasKey reports whether this console was given the key with a KeyDigest.
func (s *Store) HasKey(digest string) bool {
	return slices.ContainsFunc(s.keys.list(), func(known sealer) bool { return digestOf(known.key) == digest })
}

func (s *Store) nextSealer(given string, old sealer) (sealer, error) {
	if given == "" && s.keyFile != "" {
		return s.keys.add(randomKey())
	}
	switch key, err := decodeKey(given); {
	case given == "":
		return sealer{}, fault.Field("key", "The key comes from CONSOLE_SECRET_KEY, which the console cannot change. Give the new key, and keep it for the next start.")
	case err != nil:
		return sealer{}, fault.Field("key", "%w", err)
	case bytes.Equal(key, old.key):
		return sealer{}, fault.Field("key", "That key is the one in use.")
	case s.Shared() && !s.keys.has(key):
		return sealer{}, fault.Field("key", "The other replicas could not read what this key encrypts. First restart each of them, this one too, with CONSOLE_SECRET_KEY set to NEW,OLD.")
	default:
		return s.keys.add(key)
	}
}

// reseal holds one value in memory at a time, as revisions can be many and large.
func (s *Store) reseal(ctx context.Context, next sealer) error {
	type row struct {
		id    any
		label string
	}
	return s.transact(unhurried(ctx), func(ctx context.Context, tx *sql.Tx) error {
		for _, column := range encrypted {
			rows, err := scanAll(ctx, tx, func(r *row) []any { return []any{&r.id, &r.label} }, column.rows)
			for i := 0; err == nil && i < len(rows); i++ {
				var value []byte
				if err = tx.QueryRowContext(ctx, column.read, rows[i].id).Scan(&value); err == nil {
					value, err = s.keys.open(rows[i].label, value)
				}
				if err == nil {
					_, err = tx.ExecContext(ctx, column.write, rows[i].id, next.seal(rows[i].label, value))
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
