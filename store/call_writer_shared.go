package store

import (
	"context"
	"fmt"
	"slices"
)

// sharedInsert returns the ids that went in, which leaves out one that is taken or that
// SumCalls has passed. The lock on the mark makes SumCalls wait for a statement that is under way.
const sharedInsert = `
	INSERT INTO calls (` + callFields + `)
	SELECT * FROM (VALUES (NULL::bigint, NULL::bigint, '', '', '', '', '', '', '', '', '', ''), %s) AS given -- the first row only gives the types
	WHERE column1 > (SELECT closed FROM call_totals_mark FOR SHARE)
	ORDER BY column1 ON CONFLICT DO NOTHING RETURNING id`

// insertShared takes one round trip unless a row is refused. Those that need
// another try get a new id and move to the front, and their count is returned.
func (s *Store) insertShared(ctx context.Context, rows []*Call) (refused int, err error) {
	query := &s.calls.sharedInserts[len(rows)]
	if *query == "" {
		*query = fmt.Sprintf(sharedInsert, s.placeholders(len(rows), callWidth))
	}
	written, err := scanAll(ctx, s.logDB, scalar[int64], *query, s.calls.valuesOf(rows)...)
	if err != nil || len(written) == len(rows) {
		return 0, err
	}
	var stored []Call
	if s.calls.broken.Load() { // the write that failed may have committed all the same
		ids := make([]int64, len(rows))
		for i, row := range rows {
			ids[i] = row.ID
		}
		if stored, err = scanAll(ctx, s.logDB, callColumns, `SELECT `+callFields+` FROM calls WHERE id = ANY($1)`, ids); err != nil {
			return 0, err
		}
	}
	var closed int64
	if err := s.logDB.QueryRowContext(ctx, `SELECT closed FROM call_totals_mark`).Scan(&closed); err != nil {
		return 0, err
	}
	s.ids.skipTo(closed)
	for i, row := range rows {
		same := func(other Call) bool { other.Time = row.Time; return other == *row }
		if !slices.Contains(written, row.ID) && !slices.ContainsFunc(stored, same) {
			row.ID = s.ids.next()
			rows[refused], rows[i] = row, rows[refused]
			refused++
		}
	}
	return refused, nil
}
