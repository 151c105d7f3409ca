package store

import (
	"cmp"
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/natefinch/atomic"
)

const keyBytes = 32

// kindSeed is the value that DeriveKey starts from. It outlives a rotation, so
// that sign-ins and cached catalogs do, and opening it proves that a key is the right one.
const kindSeed SealedKind = "seed"

// DeriveKey returns a 32-byte key for one purpose, such as signing cookies. It
// does not change when the key is rotated, so it must not encrypt what is stored.
func (s *Store) DeriveKey(purpose string) []byte {
	key, err := hkdf.Expand(sha256.New, s.seed, purpose, keyBytes)
	if err != nil {
		panic(err) // only a length out of range fails
	}
	return key
}

// KeyFile is where the key is kept. It is empty if the key came from the environment.
func (s *Store) KeyFile() string { return s.keyFile }

// unlock checks that the database is encrypted with one of the keys, and a new one with the first.
func (s *Store) unlock(ctx context.Context, tx *sql.Tx, o Options) error {
	seeds, err := scanAll(ctx, tx, sealedColumns, selectSealed, kindSeed)
	if err == nil {
		err = s.loadKeys(o, len(seeds) == 0)
	}
	if err != nil {
		return err
	}
	if len(seeds) == 0 {
		s.seed = randomKey()
		return execAll(ctx, tx, putSealed(s.keys.list()[0], Sealed{Kind: kindSeed, Value: s.seed}))
	}
	if s.seed, err = s.keys.open(seeds[0].label(), seeds[0].Value); err != nil {
		return fmt.Errorf("%s is not the key that this database was encrypted with", s.keySource())
	}
	return nil
}

// loadKeys reads one key or, as there are while a rotation is under way, several.
func (s *Store) loadKeys(o Options, mayCreate bool) (err error) {
	keys := o.Key
	if keys == "" {
		s.keyFile = filepath.Join(o.Home, "secret.key")
		if keys, err = readKeyFile(s.keyFile, mayCreate); err != nil {
			return err
		}
	}
	for text := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(keys), "\n", ","), ",") {
		key, err := decodeKey(text)
		if err != nil {
			return fmt.Errorf("%s: %w", s.keySource(), err)
		}
		if _, err := s.keys.add(key); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) keySource() string { return cmp.Or(s.keyFile, "CONSOLE_SECRET_KEY") }

func randomKey() []byte {
	key := make([]byte, keyBytes)
	rand.Read(key)
	return key
}

func readKeyFile(path string, create bool) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimPrefix(string(text), "\uFEFF"), err
	} else if !create {
		return "", fmt.Errorf("the data is encrypted, but %s is missing: put it back or set CONSOLE_SECRET_KEY", path)
	}
	key := randomKey()
	return hex.EncodeToString(key), writeKeyFile(path, key)
}

// writeKeyFile returns once the keys are on the disk. A link stays one, and a new file is 0600.
func writeKeyFile(path string, keys ...[]byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var text strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&text, "%x\n", key)
	}
	if err := atomic.WriteFile(path, strings.NewReader(text.String())); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func decodeKey(text string) ([]byte, error) {
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if key, err := decode(strings.TrimSpace(text)); err == nil && len(key) == keyBytes {
			return key, nil
		}
	}
	return nil, errors.New("the key must be 32 bytes, written as hex or base64")
}
