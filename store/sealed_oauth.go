package store

import (
	"context"
	"database/sql"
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
// nil. No other process writes in between, so change must be quick.
func (s *Store) ReviseSealed(ctx context.Context, kind SealedKind, name string, change func(old []byte) ([]byte, error)) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		key, err := s.keys.inForce(ctx, tx)
		if err != nil {
			return err
		}
		row, err := scanOne(ctx, tx, sealedColumns, selectSealed+` AND name = $2`, kind, name)
		if err != nil {
			return err
		}
		value, err := key.open(row.label(), row.Value)
		if err == nil {
			value, err = change(value)
		}
		if err != nil || value == nil {
			return err
		}
		return execOne(ctx, tx, `UPDATE sealed SET value = $1 WHERE kind = $2 AND name = $3`, key.seal(row.label(), value), kind, name)
	})
}

// TakeSealed deletes a value and returns it, decrypted. Of several takers, one gets it.
func (s *Store) TakeSealed(ctx context.Context, kind SealedKind, name string) (v Sealed, err error) {
	err = s.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		v, err = scanOne(ctx, tx, sealedColumns, `DELETE FROM sealed WHERE kind = $1 AND name = $2 RETURNING kind, name, server, value, updated_at`, kind, name)
		if err == nil {
			v.Value, err = s.keys.open(v.label(), v.Value)
		}
		return err
	})
	return v, err
}
