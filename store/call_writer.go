package store

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"mcpconsole/internal/notify"
)

// callWriter commits the rows of concurrent calls together.
type callWriter struct {
	insert *sql.Stmt
	wake   chan struct{}
	done   chan struct{}
	broken atomic.Bool

	mu     sync.Mutex
	next   *callBatch
	closed bool
}

type callBatch struct {
	rows      []*Call
	committed chan struct{}
	err       error
}

// LogCall returns once the row has committed. After an error the row is kept,
// and goes in with the next write that works.
func (s *Store) LogCall(call *Call) error {
	call.ID = s.ids.next()
	return s.calls.submit(call)
}

// CallLogWritable reports whether calls can be logged. It costs nothing unless
// the last write failed, in which case it tries that write again.
func (s *Store) CallLogWritable() error {
	if !s.calls.broken.Load() {
		return nil
	}
	return s.calls.submit()
}

func (w *callWriter) submit(rows ...*Call) error {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return errors.New("the call log is closed")
	}
	batch := w.next
	batch.rows = append(batch.rows, rows...)
	notify.Wake(w.wake)
	w.mu.Unlock()
	<-batch.committed
	return batch.err
}

func (s *Store) startCallWriter(ctx context.Context) error {
	last, err := readOne(ctx, s, scalar[int64],
		`SELECT coalesce(max(id), 0) FROM (SELECT max(id) AS id FROM calls UNION SELECT max(id) FROM events) AS latest`)
	if err != nil {
		return err
	}
	s.ids.last.Store(last) // the wall clock may have gone back
	w := &s.calls
	w.insert, err = s.logDB.PrepareContext(ctx,
		`INSERT INTO calls (`+callFields+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`)
	if err != nil {
		return err
	}
	w.wake, w.done, w.next = make(chan struct{}, 1), make(chan struct{}), &callBatch{committed: make(chan struct{})}
	go s.writeCalls()
	return nil
}

func (s *Store) writeCalls() {
	w := &s.calls
	defer close(w.done)
	var owed []*Call
	for range w.wake {
		runtime.Gosched() // calls that are about to finish can then share this commit
		w.mu.Lock()
		batch := w.next
		w.next = &callBatch{committed: make(chan struct{})}
		w.mu.Unlock()
		if owed = append(owed, batch.rows...); len(owed) > 0 {
			batch.err = s.insertCalls(owed)
		}
		if batch.err == nil {
			clear(owed)
			owed = owed[:0]
		}
		w.broken.Store(batch.err != nil)
		close(batch.committed)
	}
}

func (s *Store) insertCalls(rows []*Call) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return inTransaction(context.Background(), s.logDB, func(tx *sql.Tx) error {
		insert := tx.Stmt(s.calls.insert)
		defer insert.Close()
		for _, c := range rows {
			if _, err := insert.Exec(c.ID, c.DurationUs, c.SessionID, c.Session, c.UserID, c.Server, c.Method, c.Name,
				string(c.Outcome), c.Detail, c.Arguments, c.Result); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) stopCallWriter() {
	w := &s.calls
	w.mu.Lock()
	w.closed = true
	notify.Wake(w.wake)
	close(w.wake)
	w.mu.Unlock()
	<-w.done
}
