package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// MinutesKept is how far back CallBuckets can take steps of less than an hour.
	MinutesKept = 3 * time.Hour
	// settling is how long after its id is drawn a row is sure to be with its writer.
	settling = time.Second
	// worthSumming spares the writer a commit for calls that are as quickly read as they are.
	worthSumming = 1000
	// mostSummed bounds what one transaction adds, so that calls are not kept waiting.
	mostSummed = 50_000

	selectMark = `SELECT id FROM call_totals_mark`
	// selectBatch counts the first $3 calls that follow $1, up to $2, and finds the last of them.
	selectBatch = `SELECT count(*), coalesce(max(id), 0) FROM (SELECT id FROM calls WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3) AS batch`
)

type callRange struct{ calls, last int64 }

func callRangeColumns(r *callRange) []any { return []any{&r.calls, &r.last} }

// Quiet reports whether this process has logged nothing for a few seconds.
func (s *Store) Quiet() bool { return time.Since(time.UnixMicro(s.ids.last.Load())) > 5*time.Second }

// SumCalls adds the latest calls to the totals, which makes reading the log
// quicker and changes no answer. It reads while calls go on being logged.
func (s *Store) SumCalls(ctx context.Context) error {
	_, err, _ := s.summing.Do("", func() (any, error) { return nil, s.sumCalls(ctx) })
	return err
}

func (s *Store) sumCalls(ctx context.Context) error {
	settled := micros(time.Now().Add(-settling))
	if err := s.submitCalls(); err != nil {
		return err
	}
	for {
		mark, err := readOne(ctx, s, scalar[int64], selectMark)
		if err != nil {
			return err
		}
		batch, err := readOne(ctx, s, callRangeColumns, selectBatch, mark, settled, mostSummed)
		if err != nil || batch.calls < worthSumming {
			return err
		}
		if err := s.sumBetween(ctx, mark, batch.last); errors.Is(err, ErrNotFound) {
			return nil // the mark was moved meanwhile, by another replica or by pruning
		} else if err != nil {
			return err
		}
	}
}

func (s *Store) sumBetween(ctx context.Context, mark, upTo int64) error {
	if err := s.write(ctx, stmt(`UPDATE call_totals_mark SET closed = $1 WHERE closed < $1`, upTo)); err != nil {
		return err
	}
	var sums *callSums
	err := s.attempt(ctx, func(ctx context.Context) (err error) {
		sums, err = sumRows(ctx, s.db, mark, upTo)
		return err
	})
	if err != nil {
		return err
	}
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.insertRows(ctx, tx, `
			INSERT INTO call_totals VALUES %s ON CONFLICT (span, start, user_id, session_id, server, outcome)
			DO UPDATE SET calls = call_totals.calls + excluded.calls, duration_us = call_totals.duration_us + excluded.duration_us`, sums.totalRows()); err != nil {
			return err
		}
		if err := s.addNameCounts(ctx, tx, sums, +1); err != nil {
			return err
		}
		// Last, as calls wait for this row.
		return execOne(ctx, tx, `UPDATE call_totals_mark SET id = $2 WHERE id = $1`, mark, upTo)
	})
}
