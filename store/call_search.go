package store

import (
	"context"
	"fmt"
	"math"
	"time"
)

// The call log has no index but its time, since each would slow every call. The
// hourly totals stand in for one.

const hourMicros = int64(time.Hour / time.Microsecond)

// stretch is the ids from one up to another.
type stretch struct{ from, to int64 }

// stretchesWith returns, newest first, the parts of the log outside which a filter matches nothing.
func (s *Store) stretchesWith(ctx context.Context, f CallFilter) ([]stretch, error) {
	if f.Search != "" {
		return s.stretchesWithName(ctx, f)
	}
	c := f.grouping()
	if len(c.clauses) == 0 {
		return []stretch{{0, math.MaxInt64}}, nil
	}
	mark, err := readOne(ctx, s, scalar[int64], selectMark)
	if err != nil {
		return nil, err
	}
	c.add("span = ?", hourMicros)
	c.add("start > ?", max(micros(f.Since)-hourMicros, 0))
	// Past this many hours with a match, a page is seldom still short, and the rest is read in order.
	const mostHours = 100
	hours, err := readAll(ctx, s, scalar[int64], fmt.Sprintf(`SELECT DISTINCT start FROM call_totals%s ORDER BY start DESC LIMIT %d`, c.where(), mostHours), c.args...)
	stretches := []stretch{{mark + 1, math.MaxInt64}}
	for _, start := range hours {
		stretches = append(stretches, stretch{start, min(start+hourMicros, mark+1)})
	}
	if len(hours) == mostHours {
		stretches[mostHours].from = 0
	}
	return stretches, err
}

// countByTotals counts rows only in the first hour, which retention or the
// filter may have cut, and after the last that was summed.
func (s *Store) countByTotals(ctx context.Context, f CallFilter) (int, error) {
	c := f.grouping()
	return readOne(ctx, s, scalar[int], fmt.Sprintf(`
		WITH first AS (SELECT min(id) AS since, min(id) - min(id) %% %[2]d + %[2]d AS whole FROM calls WHERE id >= %[1]d)
		SELECT coalesce(sum(calls), 0) FROM (
			SELECT user_id, session_id, server, outcome, calls FROM call_totals WHERE span = %[2]d AND start >= (SELECT whole FROM first)
			UNION ALL
			SELECT user_id, session_id, server, outcome, 1 FROM calls WHERE id >= %[1]d AND id < (SELECT whole FROM first)
			UNION ALL
			SELECT user_id, session_id, server, outcome, 1 FROM calls
			WHERE id >= (SELECT CASE WHEN id >= whole THEN id + 1 ELSE whole END FROM first, call_totals_mark)
		) AS counted%[3]s`, micros(f.Since), hourMicros, c.where()), c.args...)
}
