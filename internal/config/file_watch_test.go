package config

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A file that could not be read is mended so.
func TestWatchReadsAgainAfterAChangeOfMode(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "console.json")}
	equal(t, os.WriteFile(f.Path, []byte(Empty), 0o200), nil)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	reads := 0
	f.Watch(ctx, func() bool {
		if reads++; reads == 2 {
			cancel()
		}
		return os.Chmod(f.Path, 0o600) == nil
	})
	equal(t, reads, 2)
}
