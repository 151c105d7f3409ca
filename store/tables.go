package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// table is one of the console's own tables.
type table struct {
	name    string
	columns []column
}

type column struct{ name, kind string }

// tablesAt lists the tables of a schema version, each after those that it refers to. It runs the
// migrations in memory, so it finds every table that they make, and none of another program's.
func tablesAt(ctx context.Context, version int) ([]table, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // nothing is kept
	if err := (&Store{}).migrateTo(ctx, tx, version); err != nil {
		return nil, err
	}
	tables, err := scanAll(ctx, tx, func(t *table) []any { return []any{&t.name} },
		`SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'schema_versions' AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
	for i := 0; err == nil && i < len(tables); i++ {
		tables[i].columns, err = scanAll(ctx, tx, func(c *column) []any { return []any{&c.name, &c.kind} },
			`SELECT name, type FROM pragma_table_info($1) ORDER BY cid`, tables[i].name)
	}
	return tables, err
}

func (t table) columnList() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

// cells returns a holder for each column of a row.
func (t table) cells() ([]any, error) {
	cells := make([]any, len(t.columns))
	for i, c := range t.columns {
		switch c.kind {
		case "TEXT":
			cells[i] = &textCell{}
		case "INTEGER", "BIGINT":
			cells[i] = &cell[int64]{}
		case "BOOLEAN":
			cells[i] = &cell[bool]{}
		case "BLOB":
			cells[i] = &cell[[]byte]{}
		default:
			return nil, fmt.Errorf("a backup cannot hold %s.%s, whose type is %s", t.name, c.name, c.kind)
		}
	}
	return cells, nil
}
