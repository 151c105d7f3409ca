package gateway

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// fileAuthor stands for whoever edited console.json by hand.
const fileAuthor = "file"

// openDocument puts the document in force, or if it is broken, the last good revision.
// The caller holds g.writing.
func (g *Gateway) openDocument(ctx context.Context) error {
	last, err := g.store.RevisionText(ctx, 0)
	if errors.Is(err, store.ErrNotFound) {
		last, err = g.firstDocument(ctx)
	} else if err == nil && g.store.Shared() {
		g.warnOfUnreadFile(last)
	}
	if err != nil {
		return err
	}
	return g.adopt(ctx, last)
}

// reload puts the document in force if it has changed. The caller holds g.writing.
func (g *Gateway) reload(ctx context.Context) error {
	st := g.state.Load()
	if text, err := g.readDocument(ctx); err == nil && st.broken == nil && bytes.Equal(text, st.doc.Text) {
		return nil
	}
	return g.adopt(ctx, st.doc.Text)
}

// adopt reads the document, given the text of the last good revision.
func (g *Gateway) adopt(ctx context.Context, last []byte) error {
	text, err := g.readDocument(ctx)
	var doc *config.Document
	switch {
	case err != nil && g.store.Shared():
		return err
	case errors.Is(err, fs.ErrNotExist):
		err = &config.Problem{Message: "the file is missing; the next edit here writes it again"}
	case err == nil:
		doc, err = parseDocument(text)
	}
	if err != nil {
		problem := asProblem(err)
		g.options.Logger.Warn("the last good revision stays in force", "file", g.documentName(), "problem", problem.Error())
		if doc, err = parseDocument(last); err != nil {
			return err
		}
		return g.apply(ctx, doc, problem)
	}
	if bytes.Equal(text, last) || g.store.Shared() {
		return g.apply(ctx, doc, nil)
	}
	const note = "Edited console.json"
	if err := errors.Join(g.store.AddRevision(ctx, text, fileAuthor, note), g.apply(ctx, doc, nil)); err != nil {
		return err
	}
	g.audit(ctx, fileAuthor, note)
	return nil
}

// edit is a change to the document in the making.
type edit struct {
	*state
	// text starts as the document's, and secrets are stored before it is written.
	text    []byte
	secrets []store.Sealed
	// whole is set if text replaces the document, and so may differ under an override.
	whole bool
}

// editDocument applies work to the file as it is now, and puts the result in force.
func (g *Gateway) editDocument(ctx context.Context, actor auth.User, work func(*edit) (note string, err error)) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) { return g.rewrite(ctx, actor, work) })
}

// rewrite is editDocument for a caller that holds g.writing.
func (g *Gateway) rewrite(ctx context.Context, actor auth.User, work func(*edit) (note string, err error)) (string, error) {
	if err := g.reload(ctx); err != nil {
		return "", err
	}
	e := &edit{state: g.state.Load().asWritten()}
	e.text = e.doc.Text
	onDisk := e.text
	if g.documentMissing() {
		onDisk = nil
	} else if e.broken != nil {
		return "", fault.New(fault.Conflict, "%s has a mistake, and is never overwritten. Correct it first: %s", g.documentName(), e.broken.Error())
	}
	note, err := work(e)
	if err != nil || bytes.Equal(e.text, onDisk) && len(e.secrets) == 0 {
		return "", err
	}
	doc, err := parseDocument(e.text)
	if err != nil {
		return "", fault.New(fault.Invalid, "That change would break the document: %w", err)
	}
	if err := refuseOverridden(g.state.Load().doc.Overruled(e.text)); err != nil && !e.whole {
		return "", err
	}
	undo, err := g.putSecrets(ctx, e.secrets)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(e.text, onDisk) {
		if err := g.saveDocument(ctx, onDisk, e.text, actor.Name, note); err != nil {
			return "", errors.Join(err, undo())
		}
	}
	return note, g.apply(ctx, doc, nil)
}

// asProblem says why a document cannot be used, and where if that is known.
func asProblem(err error) *config.Problem {
	if problem, placed := errors.AsType[*config.Problem](err); placed {
		return problem
	}
	return &config.Problem{Message: err.Error()}
}

// asInvalid makes a mistake that the document's reader found fit to show.
func asInvalid(err error) error {
	if problem, ok := errors.AsType[*config.Problem](err); ok {
		return fault.Field(problem.Path, "%s", problem.Message)
	}
	return err
}

// Reload reads the file and its references now, without waiting for the watcher.
func (g *Gateway) Reload(ctx context.Context, actor auth.User) error {
	err := g.manage(ctx, actor, func(ctx context.Context) (string, error) { return "", g.adopt(ctx, g.state.Load().doc.Text) })
	if err == nil {
		_, err = g.others.reapply.AskAll(ctx, struct{}{})
	}
	return err
}

// Revisions lists the latest versions of the document, newest first.
func (g *Gateway) Revisions(ctx context.Context, actor auth.User, limit int) ([]Revision, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	return g.store.Revisions(ctx, limit)
}

// RevisionText returns a version of the document with its secrets masked.
func (g *Gateway) RevisionText(ctx context.Context, actor auth.User, id int64) (string, error) {
	if err := requireAdmin(actor); err != nil {
		return "", err
	}
	text, err := g.revision(ctx, id)
	return g.options.Redactor.Text(string(config.MaskText(text))), err
}

func (g *Gateway) revision(ctx context.Context, id int64) ([]byte, error) {
	text, err := g.store.RevisionText(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "There is no revision %d.", id)
	}
	return text, err
}

// Restore makes an earlier version the document again, as a new revision.
func (g *Gateway) Restore(ctx context.Context, actor auth.User, id int64) error {
	return g.editDocument(ctx, actor, func(e *edit) (note string, err error) {
		if e.text, err = g.revision(ctx, id); err != nil {
			return "", err
		}
		e.whole = true
		return sentence("Restored revision %d", id)
	})
}
