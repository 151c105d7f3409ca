package oauth

import (
	"context"
	"encoding/json"
	"errors"

	"mcpconsole/store"
)

// decode returns a zero value and false for a row that does not exist.
func decode[T any](row store.Sealed, err error) (value T, found bool, _ error) {
	if errors.Is(err, store.ErrNotFound) {
		return value, false, nil
	} else if err == nil {
		err = json.Unmarshal(row.Value, &value)
	}
	return value, err == nil, err
}

func readAll[T any](ctx context.Context, db *store.Store, kind store.SealedKind) ([]T, error) {
	rows, err := db.AllSealed(ctx, kind)
	values := make([]T, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		err = json.Unmarshal(rows[i].Value, &values[i])
	}
	return values, err
}

func (s *Service) put(ctx context.Context, kind store.SealedKind, name, server string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.db.PutSealed(ctx, store.Sealed{Kind: kind, Name: name, Server: server, Value: data})
}

// revise changes a row atomically, and reports whether it did. change may run
// more than once, and returns false to leave the row as it is.
func revise[T any](ctx context.Context, db *store.Store, kind store.SealedKind, name string, change func(*T) bool) (changed bool, err error) {
	err = db.ReviseSealed(ctx, kind, name, func(old []byte) ([]byte, error) {
		var value T
		if err := json.Unmarshal(old, &value); err != nil {
			return nil, err
		}
		if changed = change(&value); !changed {
			return nil, nil
		}
		return json.Marshal(value)
	})
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return changed && err == nil, err
}
