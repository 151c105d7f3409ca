package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

const keyBytes = 32

// kindSeed is the value that DeriveKey starts from. It outlives a rotation, so
// that sign-ins and cached catalogs do, and opening it proves that a key is the right one.
const kindSeed SealedKind = "seed"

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

// unlock finds the key that this database is encrypted with. There may be
// several to try, as there are while a rotation is under way.
func (s *Store) unlock(ctx context.Context, home, keys string) error {
	seed, err := readOne(ctx, s, sealedColumns, selectSealed, kindSeed)
	fresh := errors.Is(err, ErrNotFound)
	if err != nil && !fresh {
		return err
	}
	source := "CONSOLE_SECRET_KEY"
	if keys == "" {
		s.keyFile = filepath.Join(home, "secret.key")
		source = s.keyFile
		if keys, err = readKeyFile(source, fresh); err != nil {
			return err
		}
	}
	for text := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(keys), "\n", ","), ",") {
		key, err := decodeKey(text)
		if err == nil {
			s.cipher, err = newSealer(key)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if fresh {
			if seed, err = s.plantSeed(ctx); err != nil {
				return err
			}
			fresh = false
		}
		if s.seed, err = s.cipher.open(seed.label(), seed.Value); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%s is not the key that this database was encrypted with", source)
}

// plantSeed returns the seed of a new database. Of replicas that start together, the first one's stays.
func (s *Store) plantSeed(ctx context.Context) (Sealed, error) {
	seed := Sealed{Kind: kindSeed}
	err := s.write(ctx, stmt(`INSERT INTO sealed (kind, name, server, value, updated_at) VALUES ($1, '', '', $2, $3) ON CONFLICT DO NOTHING`,
		kindSeed, s.cipher.seal(seed.label(), randomKey()), millis(time.Now())))
	if err != nil {
		return seed, err
	}
	return readOne(ctx, s, sealedColumns, selectSealed, kindSeed)
}

func randomKey() []byte {
	key := make([]byte, keyBytes)
	rand.Read(key)
	return key
}

func readKeyFile(path string, create bool) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	} else if !create {
		return "", fmt.Errorf("the database is encrypted, but %s is missing: put it back or set CONSOLE_SECRET_KEY", path)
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
	if err := atomic.WriteFile(path, strings.NewReader(text.String())); err != nil || runtime.GOOS == "windows" {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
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
