package config

import (
	"context"
	"io/fs"
	"os"
	"time"
)

// Watch calls read after each change until ctx ends, and again for as long as
// read fails. It polls, which works with every editor, symbolic link and file
// system, and waits for the file to stand still, so as not to read half a save.
func (f File) Watch(ctx context.Context, read func() (ok bool)) {
	ticks := time.NewTicker(125 * time.Millisecond)
	defer ticks.Stop()
	var seen fs.FileInfo
	for unread := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		now, _ := os.Stat(f.Path)
		if !sameVersion(seen, now) {
			seen, unread = now, true
		} else if unread {
			unread = !read()
		}
	}
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
