package store

import (
	"context"
	"time"
)

// Revision is one version of the document. Its text is stored encrypted, since
// a secret may have been typed into it.
type Revision struct {
	ID      int64     `json:"id"`
	Author  string    `json:"author"`
	Note    string    `json:"note"`
	Created time.Time `json:"created"`
}

const revisionLabel = "revision"

// AddRevision records the text that is now in force.
func (s *Store) AddRevision(ctx context.Context, text []byte, author, note string) error {
	return s.writeSealed(ctx, func(key sealer) []statement {
		return []statement{stmt(`
			INSERT INTO revisions (id, document, author, note, created_at)
			SELECT coalesce(max(id), 0) + 1, $1, $2, $3, $4 FROM revisions`,
			key.seal(revisionLabel, text), author, note, millis(time.Now()))}
	})
}

// Revisions lists the latest revisions, newest first.
func (s *Store) Revisions(ctx context.Context, limit int) ([]Revision, error) {
	columns := func(r *Revision) []any { return []any{&r.ID, &r.Author, &r.Note, (*stamp)(&r.Created)} }
	return readAll(ctx, s, columns, `SELECT id, author, note, created_at FROM revisions ORDER BY id DESC LIMIT $1`, limit)
}

// RevisionText returns one revision's text. The id 0 stands for the newest.
func (s *Store) RevisionText(ctx context.Context, id int64) ([]byte, error) {
	sealed, err := readOne(ctx, s, scalar[[]byte],
		`SELECT document FROM revisions WHERE id = $1 OR $1 = 0 ORDER BY id DESC LIMIT 1`, id)
	if err != nil {
		return nil, err
	}
	return s.keys.open(revisionLabel, sealed)
}
