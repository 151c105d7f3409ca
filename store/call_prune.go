package store

import (
	"context"
	"database/sql"
	"time"
)

// PruneCalls deletes the calls that ended before a time, a little at a time so
// that new ones are not kept waiting.
func (s *Store) PruneCalls(ctx context.Context, before time.Time) error {
	const mostPruned = 2000
	for {
		batch, err := readOne(ctx, s, callRangeColumns, selectBatch, 0, micros(before)-1, mostPruned)
		if err != nil {
			return err
		} else if batch.calls == 0 {
			break
		}
		if err := s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error { return s.pruneUpTo(ctx, tx, batch.last) }); err != nil {
			return err
		}
	}
	const query = `DELETE FROM call_totals WHERE span = $1 AND start < $2`
	return s.write(ctx,
		stmt(query, hourMicros, micros(before.Truncate(time.Hour))),
		stmt(query, time.Minute.Microseconds(), micros(time.Now().Add(-MinutesKept))),
		stmt(`DELETE FROM call_names WHERE calls = 0`))
}

func (s *Store) pruneUpTo(ctx context.Context, tx *sql.Tx, last int64) error {
	mark, err := scanOne(ctx, tx, scalar[int64], selectMark)
	if err != nil {
		return err
	}
	counted, err := sumRows(ctx, tx, 0, min(mark, last))
	if err == nil {
		err = s.addNameCounts(ctx, tx, counted, -1)
	}
	if err != nil {
		return err
	}
	// Moving the mark stops a SumCalls that has read these rows from adding them.
	return execAll(ctx, tx,
		stmt(`DELETE FROM calls WHERE id <= $1`, last),
		stmt(`UPDATE call_totals_mark SET id = $1 WHERE id < $1`, last))
}
