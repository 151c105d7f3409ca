package store

import (
	"context"
	"fmt"
	"time"
)

// CallBucket sums one server's calls over one step of time.
type CallBucket struct {
	Server string `json:"server"`
	// Step counts from the filter's Since.
	Step  int `json:"step"`
	Calls int `json:"calls"`
	// Errors are the calls that errored or failed.
	Errors int `json:"errors"`
	// Answered are the calls that the server answered, and DurationUs is their sum.
	Answered   int   `json:"answered"`
	DurationUs int64 `json:"durationUs"`
}

// CallBuckets sums the matching calls by server and step of time. The filter's
// Search is not applied. Since and step are whole hours, or within MinutesKept, whole minutes.
func (s *Store) CallBuckets(ctx context.Context, f CallFilter, step time.Duration) ([]CallBucket, error) {
	c, span := f.grouping(), time.Hour
	if step%span != 0 {
		span = time.Minute
	}
	columns := func(b *CallBucket) []any {
		return []any{&b.Server, &b.Step, &b.Calls, &b.Errors, &b.Answered, &b.DurationUs}
	}
	return readAll(ctx, s, columns, fmt.Sprintf(`
		SELECT server, (start - %[1]d) / %[2]d, sum(calls),
			coalesce(sum(calls) FILTER (WHERE outcome IN ('error', 'failed')), 0),
			coalesce(sum(calls) FILTER (WHERE outcome IN ('ok', 'error')), 0),
			coalesce(sum(duration_us) FILTER (WHERE outcome IN ('ok', 'error')), 0)
		FROM (
			SELECT start, user_id, session_id, server, outcome, calls, duration_us FROM call_totals WHERE span = %[3]d AND start >= %[1]d
			UNION ALL
			SELECT id, user_id, session_id, server, outcome, 1, duration_us FROM calls
			WHERE id >= (SELECT CASE WHEN id < %[1]d THEN %[1]d ELSE id + 1 END FROM call_totals_mark)
		) AS summed%[4]s GROUP BY 1, 2 ORDER BY 1, 2`, micros(f.Since), step.Microseconds(), span.Microseconds(), c.where()), c.args...)
}
