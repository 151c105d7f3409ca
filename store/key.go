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
	"strings"
)

const keyBytes = 32

// sealer encrypts with AES-256-GCM. Each value is bound to a label, so that one
// row's ciphertext cannot be passed off as another's.
type sealer struct {
	master []byte
	aead   cipher.AEAD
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

// DeriveKey returns a 32-byte key for one purpose, such as signing cookies.
func (s *Store) DeriveKey(purpose string) []byte {
	key, err := hkdf.Expand(sha256.New, s.cipher.master, purpose, keyBytes)
	if err != nil {
		panic(err) // only a length out of range fails
	}
	return key
}

// unlock loads the key and proves that it is the one this database was made with.
func (s *Store) unlock(ctx context.Context, home, key string) error {
	check, err := readOne(ctx, s, scalar[string], `SELECT value FROM meta WHERE name = 'key_check'`)
	fresh := errors.Is(err, ErrNotFound)
	if err != nil && !fresh {
		return err
	}
	source := "CONSOLE_SECRET_KEY"
	if key == "" {
		source = filepath.Join(home, "secret.key")
		if key, err = readKeyFile(source, fresh); err != nil {
			return err
		}
	}
	if s.cipher.master, err = decodeKey(key); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	block, err := aes.NewCipher(s.DeriveKey("encryption"))
	if err != nil {
		return err
	}
	if s.cipher.aead, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return err
	}
	proof := hex.EncodeToString(s.DeriveKey("key check"))
	if fresh {
		return s.write(ctx, stmt(`INSERT INTO meta (name, value) VALUES ('key_check', $1)`, proof))
	} else if proof != check {
		return fmt.Errorf("%s is not the key that this database was encrypted with", source)
	}
	return nil
}

func readKeyFile(path string, create bool) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	} else if !create {
		return "", fmt.Errorf("the database is encrypted, but %s is missing: put it back or set CONSOLE_SECRET_KEY", path)
	}
	key := make([]byte, keyBytes)
	rand.Read(key)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, "%x\n", key)
	return hex.EncodeToString(key), errors.Join(err, file.Sync(), file.Close())
}

func decodeKey(text string) ([]byte, error) {
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if key, err := decode(strings.TrimSpace(text)); err == nil && len(key) == keyBytes {
			return key, nil
		}
	}
	return nil, errors.New("the key must be 32 bytes, written as hex or base64")
}
