package store

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// maxRowsPerInsert bounds the statements that are kept prepared, one for each count of rows.
const maxRowsPerInsert = 48

// callWriter commits the rows of concurrent calls together. The first call to
// join a batch writes it, so a lone call is handed to no other goroutine.
type callWriter struct {
	broken   atomic.Bool
	inFlight atomic.Int32

	mu sync.Mutex
	// open is the batch that calls may still join.
	open *callBatch

	// turn guards the rest. On SQLite, which has one writer, it is Store.writing.
	turn *sync.Mutex
	// owed are the rows that are not written yet.
	owed          []*Call
	inserts       [maxRowsPerInsert + 1]*sql.Stmt
	sharedInserts [maxRowsPerInsert + 1]string
	values        []any
	closed        bool
}

type callBatch struct {
	rows      []*Call
	committed sync.WaitGroup
	err       error
}

// LogCall returns once the row has committed. After an error the row is kept,
// and goes in with the next write that works.
func (s *Store) LogCall(call *Call) error {
	call.ID = s.ids.next()
	return s.submitCalls(call)
}

// CountInFlight tells the log of calls that begin or end. A row waits a moment
// for company only while there are others.
func (s *Store) CountInFlight(change int32) { s.calls.inFlight.Add(change) }

// CallLogWritable reports whether calls can be logged. It costs nothing unless
// the last write failed, in which case it tries that write again.
func (s *Store) CallLogWritable() error {
	if !s.calls.broken.Load() {
		return nil
	}
	return s.submitCalls()
}

func (s *Store) submitCalls(rows ...*Call) error {
	w := &s.calls
	w.mu.Lock()
	batch, first := w.open, w.open == nil
	if first {
		batch = &callBatch{}
		batch.committed.Add(1)
		w.open = batch
	}
	batch.rows = append(batch.rows, rows...)
	w.mu.Unlock()
	if !first {
		batch.committed.Wait()
		return batch.err
	}

	defer batch.committed.Done()
	if w.inFlight.Load() > 1 {
		runtime.Gosched() // calls that are about to finish can then share this commit
	}
	ctx := context.Background()
	if s.Shared() {
		var done func()
		ctx, done = s.watch(ctx, callLogLimit) // before the wait for a turn, which counts too
		defer done()
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	w.mu.Lock()
	w.open = nil
	w.mu.Unlock()
	w.owed = append(w.owed, batch.rows...)
	batch.err = s.insertOwed(ctx)
	w.broken.Store(batch.err != nil)
	return batch.err
}

// insertOwed writes many rows a statement, which spares a transaction its BEGIN and COMMIT.
func (s *Store) insertOwed(ctx context.Context) error {
	w := &s.calls
	if w.closed {
		return errors.New("the call log is closed")
	}
	for len(w.owed) > 0 {
		rows := w.owed[:min(len(w.owed), maxRowsPerInsert)]
		var refused int
		var err error
		if s.Shared() {
			refused, err = s.insertShared(ctx, rows)
		} else {
			err = s.insertLocal(rows)
		}
		if err != nil {
			return explain(ctx, err)
		}
		w.owed = slices.Delete(w.owed, refused, len(rows))
	}
	return nil
}

func (s *Store) insertLocal(rows []*Call) (err error) {
	w, count := &s.calls, len(rows)
	if w.inserts[count] == nil {
		if w.inserts[count], err = s.logDB.Prepare(`INSERT INTO calls (` + callFields + `) VALUES ` + s.placeholders(count, callWidth)); err != nil {
			return err
		}
	}
	_, err = w.inserts[count].Exec(w.valuesOf(rows)...)
	return err
}

// valuesOf lists the callFields of each row, in a slice that the next use overwrites.
func (w *callWriter) valuesOf(rows []*Call) []any {
	w.values = w.values[:0]
	for _, c := range rows {
		w.values = append(w.values, c.ID, c.DurationUs, c.SessionID, c.Session, c.UserID, c.Server, c.Method, c.Name,
			string(c.Outcome), c.Detail, c.Arguments, c.Result)
	}
	return w.values
}

// startCallWriter makes sure that new ids follow the stored ones, even if the wall clock has gone back.
func (s *Store) startCallWriter(ctx context.Context) error {
	last, err := readOne(ctx, s, scalar[int64],
		`SELECT max(id) FROM (SELECT max(id) AS id FROM calls UNION SELECT closed FROM call_totals_mark) AS latest`)
	s.ids.last.Store(last)
	return err
}

func (s *Store) stopCallWriter() error {
	s.calls.turn.Lock()
	defer s.calls.turn.Unlock()
	if s.calls.closed {
		return nil
	}
	defer func() { s.calls.closed = true }()
	return s.attempt(context.Background(), s.insertOwed)
}
