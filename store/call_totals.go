package store

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// MinutesKept is how far back CallBuckets can take steps of less than an hour.
	MinutesKept = 3 * time.Hour
	// settling is how long after its id is drawn a row is sure to be with the writer.
	settling = time.Second
	// worthSumming spares the writer a commit for calls that are as quickly read as they are.
	worthSumming = 1000
)

// callTotal is one row of call_totals, less its span.
type callTotal struct {
	start                          int64
	user, session, server, outcome string
	calls, durationUs              int64
}

// Quiet reports whether nothing has been logged for a few seconds.
func (s *Store) Quiet() bool { return time.Since(time.UnixMicro(s.ids.last.Load())) > 5*time.Second }

// SumCalls adds the latest calls to the totals, which makes CallBuckets quicker
// and changes none of its answers. It reads while calls go on being logged.
func (s *Store) SumCalls(ctx context.Context) error {
	s.summing.Lock()
	defer s.summing.Unlock()
	upTo := min(micros(time.Now().Add(-settling)), s.ids.last.Load()) // later ids are higher even if the clock goes back
	if err := s.submitCalls(); err != nil {
		return err
	}
	mark, err := readOne(ctx, s, scalar[int64], `SELECT id FROM call_totals_mark`)
	if err != nil {
		return err
	}
	columns := func(t *callTotal) []any {
		return []any{&t.start, &t.user, &t.session, &t.server, &t.outcome, &t.calls, &t.durationUs}
	}
	// The minutes of older calls would be deleted unread, so those go by the hour.
	recent := micros(time.Now().Add(-MinutesKept).Truncate(time.Hour))
	totals, err := readAll(ctx, s, columns, `
		SELECT id - id % CASE WHEN id < $3 THEN 3600000000 ELSE 60000000 END, user_id, session_id, server, outcome, count(*), sum(duration_us)
		FROM calls WHERE id > $1 AND id <= $2 GROUP BY 1, 2, 3, 4, 5`, mark, upTo, recent)
	var calls int64
	for _, t := range totals {
		calls += t.calls
	}
	if err != nil || calls < worthSumming {
		return err
	}
	return s.addTotals(ctx, totals, recent, upTo)
}

// addTotals writes whole steps of time, a few at once so that calls are not kept waiting.
func (s *Store) addTotals(ctx context.Context, totals []callTotal, recent, upTo int64) error {
	const perWrite = 200
	slices.SortFunc(totals, func(a, b callTotal) int { return int(a.start/1e6 - b.start/1e6) })
	var statements []statement
	for i, t := range totals {
		for _, span := range []int64{time.Hour.Microseconds(), time.Minute.Microseconds()} {
			if span == time.Hour.Microseconds() || t.start >= recent {
				statements = append(statements, stmt(`
					INSERT INTO call_totals VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
					ON CONFLICT (span, start, user_id, session_id, server, outcome)
					DO UPDATE SET calls = call_totals.calls + $7, duration_us = call_totals.duration_us + $8`,
					span, t.start-t.start%span, t.user, t.session, t.server, t.outcome, t.calls, t.durationUs))
			}
		}
		mark := upTo
		if i+1 < len(totals) {
			if mark = totals[i+1].start - 1; mark < t.start || len(statements) < perWrite {
				continue
			}
		}
		if err := s.write(ctx, append(statements, stmt(`UPDATE call_totals_mark SET id = $1`, mark))...); err != nil {
			return err
		}
		statements = nil
	}
	return nil
}

func (s *Store) pruneTotals(ctx context.Context, before time.Time) error {
	const query = `DELETE FROM call_totals WHERE span = $1 AND start < $2`
	return s.write(ctx,
		stmt(query, time.Hour.Microseconds(), micros(before.Truncate(time.Hour))),
		stmt(query, time.Minute.Microseconds(), micros(time.Now().Add(-MinutesKept))))
}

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
