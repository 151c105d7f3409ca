package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// ErrNotFound reports that no row matched.
var ErrNotFound = errors.New("not found")

// statement is one query with its arguments.
type statement struct {
	query string
	args  []any
}

func stmt(query string, args ...any) statement { return statement{query, args} }

// write runs the statements in one transaction.
func (s *Store) write(ctx context.Context, statements ...statement) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error { return execAll(ctx, tx, statements...) })
}

// writeOne runs a statement that must change a row.
func (s *Store) writeOne(ctx context.Context, query string, args ...any) error {
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error { return execOne(ctx, tx, query, args...) })
}

func execAll(ctx context.Context, tx *sql.Tx, statements ...statement) error {
	for _, st := range statements {
		if _, err := tx.ExecContext(ctx, st.query, st.args...); err != nil {
			return err
		}
	}
	return nil
}

func execOne(ctx context.Context, tx *sql.Tx, query string, args ...any) error {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return ErrNotFound
}

// transact runs one transaction at a time, among all replicas too, so what work
// reads still holds when it writes. Only the call log is written meanwhile.
func (s *Store) transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return s.attempt(ctx, func(ctx context.Context) error {
		s.writing.Lock()
		defer s.writing.Unlock()
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // the first error is the one to report
		if s.Shared() {
			if err := takeWriteLock(ctx, tx); err != nil {
				return err
			}
		}
		if err := work(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// readAll scans each row into the fields that columns points at.
func readAll[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) (all []T, err error) {
	err = s.attempt(ctx, func(ctx context.Context) (err error) {
		all, err = scanAll(ctx, s.db, columns, query, args...)
		return err
	})
	return all, err
}

// querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func scanAll[T any](ctx context.Context, from querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func readOne[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) (T, error) {
	var item T
	err := s.attempt(ctx, func(ctx context.Context) error {
		return s.db.QueryRowContext(ctx, query, args...).Scan(columns(&item)...)
	})
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return item, err
}

func scalar[T any](value *T) []any { return []any{value} }

// conditions builds a WHERE clause whose values all travel as arguments.
type conditions struct {
	clauses []string
	args    []any
}

// add appends a clause if value is set. In the clause, ? stands for the value.
func (c *conditions) add(clause string, value any) {
	if value != "" && value != int64(0) {
		c.args = append(c.args, value)
		c.clauses = append(c.clauses, strings.ReplaceAll(clause, "?", fmt.Sprintf("$%d", len(c.args))))
	}
}

func (c *conditions) contains(column, text string) {
	if text != "" {
		escaped := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text)
		c.add("lower("+column+`) LIKE lower(?) ESCAPE '\'`, "%"+escaped+"%")
	}
}

func (c *conditions) where() string {
	if len(c.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.clauses, " AND ")
}

// stamp scans Unix milliseconds into a time.
type stamp time.Time

func (t *stamp) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if ms != 0 {
		*t = stamp(time.UnixMilli(ms))
	}
	return nil
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// clock hands out ids that are times in microseconds, and never the same one twice.
type clock struct{ last atomic.Int64 }

// skipTo makes later ids higher than this one.
func (c *clock) skipTo(id int64) {
	for last := c.last.Load(); last < id && !c.last.CompareAndSwap(last, id); {
		last = c.last.Load()
	}
}

func (c *clock) next() int64 {
	for {
		last := c.last.Load()
		if id := max(last+1, time.Now().UnixMicro()); c.last.CompareAndSwap(last, id) {
			return id
		}
	}
}
