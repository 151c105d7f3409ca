package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
)

// addNameCounts adds calls, or with a sign of -1 takes them away.
func (s *Store) addNameCounts(ctx context.Context, tx *sql.Tx, sums *callSums, sign int64) error {
	return s.insertRows(ctx, tx, `
		INSERT INTO call_names VALUES %s ON CONFLICT (name, user_id, session_id, server, outcome)
		DO UPDATE SET calls = call_names.calls + excluded.calls,
			last_id = CASE WHEN excluded.calls > 0 THEN excluded.last_id ELSE call_names.last_id END`, sums.nameRows(sign))
}

// stretchesWithName is stretchesWith for a search.
func (s *Store) stretchesWithName(ctx context.Context, f CallFilter) ([]stretch, error) {
	mark, err := readOne(ctx, s, scalar[int64], selectMark)
	if err != nil {
		return nil, err
	}
	// With this many names a page is soon full, and the rest is read in order.
	const mostNames = 100
	c := s.matching(f)
	found, err := readAll(ctx, s, func(v *stretch) []any { return []any{&v.from, &v.to} },
		fmt.Sprintf(`SELECT first_id, last_id + 1 FROM call_names%s ORDER BY last_id DESC LIMIT %d`, c.where(), mostNames), c.args...)
	if len(found) == mostNames {
		found[mostNames-1].from = 0
	}
	stretches := []stretch{{mark + 1, math.MaxInt64}}
	for _, next := range found {
		if newer := &stretches[len(stretches)-1]; next.to >= newer.from {
			newer.from = min(newer.from, next.from)
		} else {
			stretches = append(stretches, next)
		}
	}
	return stretches, err
}

// countByNames counts only the rows that were not summed, unless the filter's Since cuts through a name's calls.
func (s *Store) countByNames(ctx context.Context, f CallFilter) (int, error) {
	c := s.matching(f)
	return readOne(ctx, s, scalar[int], fmt.Sprintf(`
		WITH summed AS (
			SELECT coalesce(sum(calls), 0) AS calls, coalesce(min(first_id) < %[2]d, false) AS cut FROM call_names%[1]s AND last_id >= %[2]d
		)
		SELECT CASE WHEN cut THEN 0 ELSE calls END + (
			SELECT count(*) FROM calls%[1]s
			AND id >= (SELECT CASE WHEN cut OR id < %[2]d THEN %[2]d ELSE id + 1 END FROM summed, call_totals_mark)
		) FROM summed`, c.where(), micros(f.Since)), c.args...)
}
