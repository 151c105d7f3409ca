package gateway

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// Source is console.json for an editor, whether or not it parses.
type Source struct {
	// InDatabase is set if Path only says where the document is kept.
	InDatabase bool   `json:"-"`
	Path       string `json:"path"`
	// Text has a stand-in for each secret, which a save turns back.
	Text string `json:"text"`
	// Version goes back with the save, to detect a change made meanwhile.
	Version string `json:"version"`
	Review
	Overrides []config.Override `json:"overrides,omitempty"`
}

// Review is what is wrong with a document's text.
type Review struct {
	// Broken is why it cannot be put in force at all.
	Broken *config.Problem `json:"broken,omitempty"`
	// Held are the mistakes that each keep one server from starting.
	Held     []config.Problem `json:"held,omitempty"`
	Warnings []config.Problem `json:"warnings,omitempty"`
}

var errStale = fault.New(fault.Conflict, "The document was changed after you opened it. Nothing was saved, so that neither change is lost.")

// onDisk returns the file's bytes, which are nil if it is missing, and the text to edit.
func (g *Gateway) onDisk(ctx context.Context) (file, text []byte, err error) {
	file, err = g.readDocument(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, g.state.Load().doc.Text, nil
	}
	return file, file, err
}

// conceal also hides what is secret in the document in force, since in a text
// that does not parse, secrets are only told by their looks. The caller holds g.writing.
func (g *Gateway) conceal(text []byte) config.Concealed { return g.concealer()(text) }

// concealer is conceal for several texts. It searches the document in force only once.
func (g *Gateway) concealer() func(text []byte) config.Concealed {
	tag := func(secret string) string { return g.versionOf([]byte(secret))[:10] }
	known, inForce := slices.AppendSeq(g.options.Redactor.Values(), maps.Values(g.secrets)), g.state.Load().doc
	present := inForce.Conceal(known, tag)
	return func(text []byte) config.Concealed {
		if bytes.Equal(text, inForce.Text) {
			return present
		}
		return config.Conceal(text, slices.Concat(known, present.Secrets()), tag)
	}
}

// Source returns the file for editing.
func (g *Gateway) Source(ctx context.Context, actor auth.User) (Source, error) {
	if err := requireAdmin(actor); err != nil {
		return Source{}, err
	}
	g.writing.Lock()
	defer g.writing.Unlock()
	_, text, err := g.onDisk(ctx)
	if err != nil {
		return Source{}, err
	}
	return Source{g.store.Shared(), g.documentName(), g.conceal(text).Text, g.versionOf(text), review(g.parsed(text)), g.state.Load().doc.Overrides}, nil
}

// parsed is parseDocument, which the document in force does not need again.
func (g *Gateway) parsed(text []byte) (*config.Document, error) {
	if doc := g.state.Load().doc; bytes.Equal(text, doc.Text) {
		return doc, nil
	}
	return parseDocument(text)
}

func review(doc *config.Document, err error) (r Review) {
	if err != nil {
		return Review{Broken: asProblem(err)}
	}
	r.Warnings = slices.Clone(doc.Warnings)
	for _, s := range doc.Servers {
		r.Held, r.Warnings = append(r.Held, s.Problems...), append(r.Warnings, s.Warnings...)
	}
	return r
}

// revealed parses an edited Source.Text with its secrets and its line ends put back.
func (g *Gateway) revealed(original []byte, version, edited string) (*config.Document, error) {
	if version != g.versionOf(original) {
		return nil, errStale
	}
	if crlf := bytes.Count(original, []byte("\r\n")); crlf > 0 && crlf == bytes.Count(original, []byte("\n")) {
		edited = strings.ReplaceAll(strings.ReplaceAll(edited, "\r\n", "\n"), "\n", "\r\n")
	}
	text, err := g.conceal(original).Reveal(edited)
	if err != nil {
		return nil, err
	}
	return parseDocument(text)
}

// ReviewSource checks an edited text without saving it. The error is a Conflict if the file has changed.
func (g *Gateway) ReviewSource(ctx context.Context, actor auth.User, edited, version string) (Review, error) {
	if err := requireAdmin(actor); err != nil {
		return Review{}, err
	}
	g.writing.Lock()
	defer g.writing.Unlock()
	_, original, err := g.onDisk(ctx)
	if err != nil {
		return Review{}, err
	}
	doc, err := g.revealed(original, version, edited)
	if errors.Is(err, errStale) {
		return Review{}, err
	}
	return review(doc, err), nil
}

// SaveSource replaces the file with an edited Source.Text. It is the one edit
// that may overwrite a file that does not parse, as its author has seen that file.
func (g *Gateway) SaveSource(ctx context.Context, actor auth.User, edited, version string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		// An edit by hand that was not noticed yet gets its own revision first.
		if err := g.reload(ctx); err != nil {
			return "", err
		}
		file, original, err := g.onDisk(ctx)
		if err != nil {
			return "", err
		}
		doc, err := g.revealed(original, version, edited)
		if problem, placed := errors.AsType[*config.Problem](err); placed {
			return "", fault.New(fault.Invalid, "Nothing was saved: %w", problem)
		} else if err != nil || bytes.Equal(doc.Text, file) {
			return "", err
		}
		const note = "Edited the document"
		if err := g.saveDocument(ctx, file, doc.Text, actor.Name, note); err != nil {
			return "", err
		}
		return note, g.apply(ctx, doc, nil)
	})
}

// RevisionChange is one revision beside the one before it and the one in force, all concealed.
type RevisionChange struct{ Before, Text, InForce string }

// RevisionChange returns what is needed to show a revision's differences.
func (g *Gateway) RevisionChange(ctx context.Context, actor auth.User, id int64) (RevisionChange, error) {
	if err := requireAdmin(actor); err != nil {
		return RevisionChange{}, err
	}
	var before []byte
	text, err := g.revision(ctx, id)
	if err == nil && id > 1 {
		before, err = g.revision(ctx, id-1)
	}
	if err != nil {
		return RevisionChange{}, err
	}
	g.writing.Lock()
	defer g.writing.Unlock()
	conceal := g.concealer()
	return RevisionChange{conceal(before).Text, conceal(text).Text, conceal(g.state.Load().doc.Text).Text}, nil
}
