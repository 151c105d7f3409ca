package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/natefinch/atomic"

	"mcpconsole/internal/fault"
)

// maxFileBytes is the ceiling above limits.documentBytes, which is only known
// once the file has been read.
const maxFileBytes = 128 << 20

// replacing makes the comparison and the rename one step within this process.
var replacing sync.Mutex

// File is the document on disk.
type File struct{ Path string }

// Read returns the file's text. If it is absent, the error matches fs.ErrNotExist.
func (f File) Read() ([]byte, error) { return ReadRegular(f.Path, maxFileBytes) }

// Replace writes text atomically, provided that the file still holds old. A nil
// old means that it must not exist. A symbolic link stays one, and the file
// keeps its mode, which is 0600 when it is new.
func (f File) Replace(old, text []byte) error {
	replacing.Lock()
	defer replacing.Unlock()
	current, err := f.Read()
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	if absent != (old == nil) || !bytes.Equal(current, old) {
		return fault.New(fault.Conflict, "%s was changed meanwhile; look at it again and repeat the edit", f.Path)
	}
	path := f.Path
	if !absent {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return fault.New(fault.Unavailable, "cannot write the document: %w", err)
		}
	} else if _, err := os.Lstat(path); err == nil {
		return fault.New(fault.Unavailable, "%s is a link to a file that does not exist", path)
	}
	if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
		return fault.New(fault.Unavailable, "cannot write the document: %w", err)
	}
	return nil
}

// ReadRegular looks before it opens, as opening a pipe would block.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fault.New(fault.Unavailable, "%w", err)
	case !info.Mode().IsRegular():
		return nil, fault.New(fault.Invalid, "%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fault.New(fault.Limit, "%s is over the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "%w", err)
	}
	return data, nil
}
