package store

import (
	"database/sql"
	"database/sql/driver"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// cell carries one value between either database and a backup's JSON.
type cell[T any] struct{ sql.Null[T] }

func (c *cell[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	if !c.Valid {
		return out.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(out, &c.V)
}

func (c *cell[T]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	c.Null = sql.Null[T]{Valid: in.PeekKind() != 'n'}
	return json.UnmarshalDecode(in, &c.V)
}

// textCell is escaped as it is for PostgreSQL, since JSON takes only valid UTF-8.
type textCell struct{ cell[string] }

func (c *textCell) Scan(value any) error {
	err := c.cell.Scan(value)
	c.V = escapeText(c.V)
	return err
}

func (c *textCell) Value() (driver.Value, error) {
	if !c.Valid {
		return nil, nil
	}
	return unescapeText(c.V), nil
}
