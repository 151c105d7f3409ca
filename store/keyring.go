package store

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"database/sql"
	"fmt"
	"slices"
	"sync"

	"mcpconsole/internal/fault"
)

// sealer encrypts with AES-256-GCM. Each value is bound to a label, so that one
// row's ciphertext cannot be passed off as another's.
type sealer struct {
	key  []byte
	aead cipher.AEAD
}

func newSealer(key []byte) (sealer, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return sealer{key, aead}, err
}

func (c *sealer) seal(label string, value []byte) []byte {
	return c.aead.Seal(nil, nil, value, []byte(label))
}

func (c *sealer) open(label string, sealed []byte) ([]byte, error) {
	value, err := c.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, fmt.Errorf("decrypt %s: %w", label, err)
	}
	return value, nil
}

// keyring holds every key that this process was given or has made. Which is in
// force only the database knows, as another replica may rotate it at any time.
type keyring struct {
	mu      sync.Mutex
	sealers []sealer
}

func (r *keyring) add(key []byte) (sealer, error) {
	added, err := newSealer(key)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sealers = append(r.sealers, added)
	}
	return added, err
}

func (r *keyring) list() []sealer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sealers
}

func (r *keyring) has(key []byte) bool {
	return slices.ContainsFunc(r.list(), func(known sealer) bool { return bytes.Equal(known.key, key) })
}

func (r *keyring) open(label string, sealed []byte) ([]byte, error) {
	_, value, err := r.find(label, sealed)
	return value, err
}

func (r *keyring) find(label string, sealed []byte) (sealer, []byte, error) {
	for _, key := range r.list() {
		if value, err := key.open(label, sealed); err == nil {
			return key, value, nil
		}
	}
	return sealer{}, nil, fault.New(fault.Unavailable,
		"This console's key does not open what is stored (%s). If another replica rotated the key, restart this one with the new CONSOLE_SECRET_KEY.", label)
}

// inForce returns the key that opens the seed. Within a transaction it stays in force.
func (r *keyring) inForce(ctx context.Context, from querier) (key sealer, err error) {
	seed, err := scanOne(ctx, from, sealedColumns, selectSealed, kindSeed)
	if err == nil {
		key, _, err = r.find(seed.label(), seed.Value)
	}
	return key, err
}

// writeSealed is write for statements that hold ciphertext. No rotation comes between sealing and storing.
func (s *Store) writeSealed(ctx context.Context, statements func(key sealer) []statement) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		key, err := s.keys.inForce(ctx, tx)
		if err != nil {
			return err
		}
		return execAll(ctx, tx, statements(key)...)
	})
}
