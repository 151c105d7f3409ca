package store

import (
	"fmt"
	"strings"
)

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

// contains adds a search that ignores the case of ASCII letters, which SQLite's LIKE does by itself.
func (s *Store) contains(c *conditions, column, text string) {
	like := " LIKE "
	if s.Shared() {
		like = " ILIKE "
	}
	if text != "" {
		escaped := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text)
		c.add(column+like+`? ESCAPE '\'`, "%"+escaped+"%")
	}
}

func (c *conditions) where() string {
	if len(c.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.clauses, " AND ")
}
