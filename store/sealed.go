package store

import (
	"context"
	"time"
)

// SealedKind separates the name spaces of encrypted values.
type SealedKind string

// KindSecret is a value that ${secret:NAME} reads.
const KindSecret SealedKind = "secret"

// Sealed is a value that is stored encrypted.
type Sealed struct {
	Kind SealedKind
	Name string
	// Server owns the value, which goes when that server is removed.
	Server  string
	Value   []byte
	Updated time.Time
}

func (v *Sealed) label() string { return string(v.Kind) + " " + v.Name }

func sealedColumns(v *Sealed) []any {
	return []any{&v.Kind, &v.Name, &v.Server, &v.Value, (*stamp)(&v.Updated)}
}

const selectSealed = `SELECT kind, name, server, value, updated_at FROM sealed WHERE kind = $1`

// PutSealed stores or replaces values, all or none.
func (s *Store) PutSealed(ctx context.Context, values ...Sealed) error {
	return s.writeSealed(ctx, func(key sealer) (statements []statement) {
		for _, v := range values {
			statements = append(statements, putSealed(key, v))
		}
		return statements
	})
}

func putSealed(key sealer, v Sealed) statement {
	return stmt(`
		INSERT INTO sealed (kind, name, server, value, updated_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (kind, name) DO UPDATE SET server = $3, value = $4, updated_at = $5`,
		v.Kind, v.Name, v.Server, key.seal(v.label(), v.Value), millis(time.Now()))
}

// Sealed returns one value, decrypted.
func (s *Store) Sealed(ctx context.Context, kind SealedKind, name string) (Sealed, error) {
	v, err := readOne(ctx, s, sealedColumns, selectSealed+` AND name = $2`, kind, name)
	if err == nil {
		v.Value, err = s.keys.open(v.label(), v.Value)
	}
	return v, err
}

// AllSealed returns every value of a kind, decrypted.
func (s *Store) AllSealed(ctx context.Context, kind SealedKind) ([]Sealed, error) {
	values, err := readAll(ctx, s, sealedColumns, selectSealed+` ORDER BY name`, kind)
	for i := 0; err == nil && i < len(values); i++ {
		values[i].Value, err = s.keys.open(values[i].label(), values[i].Value)
	}
	return values, err
}

// Secrets returns the value of every ${secret:NAME}, by name.
func (s *Store) Secrets(ctx context.Context) (map[string]string, error) {
	rows, err := s.AllSealed(ctx, KindSecret)
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{}
	for _, row := range rows {
		secrets[row.Name] = string(row.Value)
	}
	return secrets, nil
}

// DeleteSealed removes one value, if it exists.
func (s *Store) DeleteSealed(ctx context.Context, kind SealedKind, name string) error {
	return s.write(ctx, stmt(`DELETE FROM sealed WHERE kind = $1 AND name = $2`, kind, name))
}
