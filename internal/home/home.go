// Package home finds the console's folder, and the console that runs in it.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Home is the folder that holds the document, the database and the keys.
type Home struct{ Dir string }

// Find returns CONSOLE_HOME, or mcp-console in the user's config folder, creating it if need be.
func Find() (Home, error) {
	dir := os.Getenv("CONSOLE_HOME")
	if dir == "" {
		base, err := os.UserConfigDir()
		if err != nil {
			return Home{}, fmt.Errorf("set CONSOLE_HOME, as there is no config folder: %w", err)
		}
		dir = filepath.Join(base, "mcp-console")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	return Home{dir}, err
}

func (h Home) addressFile() string { return filepath.Join(h.Dir, "console.url") }

// TryLock claims the folder for this process. release is nil if another has it.
// The lock goes with the process, however that ends.
func (h Home) TryLock() (release func(), err error) {
	lock := flock.New(filepath.Join(h.Dir, "console.lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	// After a crash the address is stale, and whoever has that port now must not be sent a token.
	if err := os.Remove(h.addressFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, lock.Unlock())
	}
	return func() {
		h.Withdraw()
		_ = lock.Unlock()
	}, nil
}

// Announce publishes the address of the console that holds the lock.
func (h Home) Announce(url string) error {
	return os.WriteFile(h.addressFile(), []byte(url+"\n"), 0o600)
}

// Withdraw takes the address back, so that others wait for the lock.
func (h Home) Withdraw() { _ = os.Remove(h.addressFile()) }

// Address returns what the holder of the lock announced, or "" if it has not.
func (h Home) Address() string {
	text, _ := os.ReadFile(h.addressFile())
	if url, whole := strings.CutSuffix(string(text), "\n"); whole {
		return url
	}
	return ""
}
