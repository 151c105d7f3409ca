package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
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
		if err := checkFence(ctx); err != nil {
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
	return first(readAll(ctx, s, columns, query, args...))
}

func scanOne[T any](ctx context.Context, from querier, columns func(*T) []any, query string, args ...any) (T, error) {
	return first(scanAll(ctx, from, columns, query, args...))
}

func first[T any](all []T, err error) (item T, _ error) {
	if err == nil && len(all) > 0 {
		return all[0], nil
	}
	return item, cmp.Or(err, ErrNotFound)
}

// insertRows writes rows of equal width, many to a statement. The query has %s in their place.
func (s *Store) insertRows(ctx context.Context, tx *sql.Tx, query string, rows [][]any) error {
	var prepared *sql.Stmt
	for chunk := range slices.Chunk(rows, maxRowsPerInsert) {
		var err error
		if prepared == nil || len(chunk) < maxRowsPerInsert {
			if prepared, err = tx.PrepareContext(ctx, fmt.Sprintf(query, s.placeholders(len(chunk), len(chunk[0])))); err != nil {
				return err
			}
			defer prepared.Close()
		}
		if _, err := prepared.ExecContext(ctx, slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// placeholders spells the rows of a VALUES list. SQLite takes numbered ones too, but binds many of them slowly.
func (s *Store) placeholders(rows, width int) string {
	marks := slices.Repeat([]string{"?"}, rows*width)
	for i := 0; s.Shared() && i < len(marks); i++ {
		marks[i] = fmt.Sprintf("$%d", i+1)
	}
	var tuples []string
	for row := range slices.Chunk(marks, width) {
		tuples = append(tuples, "("+strings.Join(row, ", ")+")")
	}
	return strings.Join(tuples, ", ")
}

func scalar[T any](value *T) []any { return []any{value} }
