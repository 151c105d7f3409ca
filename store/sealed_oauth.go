package store

import (
	"context"
	"database/sql"
	"errors"
)

// What signing in to a server leaves in the sealed table.
const (
	// KindLogin is a set of tokens.
	KindLogin SealedKind = "login"
	// KindClient is how the console is registered with a provider.
	KindClient SealedKind = "client"
	// KindSignIn is a sign-in that is under way, or has just ended.
	KindSignIn SealedKind = "sign-in"
)

// ReviseSealed replaces a value with what change makes of it, unless that is
// nil. If another process writes in between, change runs again on what it wrote.
func (s *Store) ReviseSealed(ctx context.Context, kind SealedKind, name string, change func(old []byte) ([]byte, error)) error {
	for {
		row, err := readOne(ctx, s, sealedColumns, selectSealed+` AND name = $2`, kind, name)
		if err != nil {
			return err
		}
		value, err := s.cipher.open(row.label(), row.Value)
		if err == nil {
			value, err = change(value)
		}
		if err != nil || value == nil {
			return err
		}
		// No two ciphertexts are alike, so the old one serves as the row's version.
		err = s.writeOne(ctx, `UPDATE sealed SET value = $1 WHERE kind = $2 AND name = $3 AND value = $4`,
			s.cipher.seal(row.label(), value), kind, name, row.Value)
		if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
}

// TakeSealed deletes a value and returns it, decrypted. Of several takers, one gets it.
func (s *Store) TakeSealed(ctx context.Context, kind SealedKind, name string) (Sealed, error) {
	v := Sealed{Kind: kind, Name: name}
	err := s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `DELETE FROM sealed WHERE kind = $1 AND name = $2 RETURNING server, value`, kind, name).Scan(&v.Server, &v.Value)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return v, ErrNotFound
	} else if err == nil {
		v.Value, err = s.cipher.open(v.label(), v.Value)
	}
	return v, err
}
