package gateway

import (
	"bytes"
	"context"
	"io"

	"mcpconsole/internal/auth"
	"mcpconsole/store"
)

// Restored says what a restore did.
type Restored = store.Restored

// Backup streams everything that the console keeps but its key.
func (g *Gateway) Backup(ctx context.Context, actor auth.User, w io.Writer) error {
	var draft []byte
	err := g.manage(ctx, actor, func(ctx context.Context) (_ string, err error) {
		draft, err = g.draft(ctx)
		return "", err
	})
	if err == nil {
		err = g.store.Backup(ctx, w, draft)
	}
	if err == nil {
		g.audit(context.WithoutCancel(ctx), actor.Name, "Took a backup")
	}
	return err
}

// draft returns console.json if no revision holds it, as when it has a mistake. The caller holds g.writing.
func (g *Gateway) draft(ctx context.Context) ([]byte, error) {
	if g.store.Shared() {
		return nil, nil
	}
	g.report("reload the document", g.reload(ctx)) // a full disk must not stand in the way of a backup
	newest, err := g.store.RevisionText(ctx, 0)
	if text, readErr := g.file.Read(); readErr == nil && !bytes.Equal(text, newest) {
		return text, err
	}
	return nil, err
}
