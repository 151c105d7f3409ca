package gateway

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// The document is a file in the home folder or, where replicas share a
// database, the newest revision. Only this file knows the difference.

func (g *Gateway) documentName() string {
	if g.store.Shared() {
		return "the document in PostgreSQL"
	}
	return g.file.Path
}

func (g *Gateway) readDocument(ctx context.Context) ([]byte, error) {
	if g.store.Shared() {
		return g.store.RevisionText(ctx, 0)
	}
	return g.file.Read()
}

func (g *Gateway) documentMissing() bool {
	_, err := os.Lstat(g.file.Path)
	return errors.Is(err, fs.ErrNotExist) && !g.store.Shared()
}

// saveDocument writes text as a new revision, provided that the document is still old.
func (g *Gateway) saveDocument(ctx context.Context, old, text []byte, author, note string) error {
	if !g.store.Shared() {
		if err := g.file.Replace(old, text); err != nil {
			return err
		}
		g.report("keep the revision", g.store.AddRevision(ctx, text, author, note))
		return nil
	}
	if now, err := g.readDocument(ctx); err != nil {
		return err
	} else if !bytes.Equal(now, old) {
		return errStale
	}
	return g.store.AddRevision(ctx, text, author, note)
}

// firstDocument makes the first revision. A file that the user brought is kept, or moved into the database.
func (g *Gateway) firstDocument(ctx context.Context) (text []byte, err error) {
	text = []byte(config.Empty)
	if !g.store.Shared() {
		if err = g.file.Replace(nil, text); fault.Is(err, fault.Conflict) {
			err = nil
		}
		return text, errors.Join(err, g.store.AddRevision(ctx, text, "console", "First start"))
	}
	switch brought, err := g.file.Read(); {
	case err == nil:
		if _, err := parseDocument(brought); err != nil {
			return nil, fault.New(fault.Invalid, "%s would become the database's first document, but has a mistake: %w", g.file.Path, err)
		}
		text = brought
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return text, g.store.AddRevision(ctx, text, "console", "First start")
}

func (g *Gateway) watchDocument(ctx context.Context) {
	g.file.Watch(ctx, func() bool {
		g.writing.Lock()
		defer g.writing.Unlock()
		err := g.reload(ctx)
		g.report("reload the document", err)
		return err == nil
	})
}

func (g *Gateway) warnOfUnreadFile(inForce []byte) {
	if text, err := g.file.Read(); err == nil && !bytes.Equal(text, inForce) {
		g.options.Logger.Warn("this file is not read, as the document is in the database", "file", g.file.Path)
	}
}
