package store

import (
	"database/sql"
	"database/sql/driver"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// cell carries one value between either database and a backup's JSON.
type cell[T any] struct{ sql.Null[T] }

func (c *cell[T]) Scan(value any) error {
	if c.V, c.Valid = value.(T); c.Valid {
		return nil
	}
	return c.Null.Scan(value)
}

// appendJSON spells out the two kinds of value that the call log has millions of.
func (c *cell[T]) appendJSON(line []byte) ([]byte, error) {
	if !c.Valid {
		return append(line, "null"...), nil
	}
	switch value := any(&c.V).(type) {
	case *string:
		return jsontext.AppendQuote(line, *value)
	case *int64:
		return strconv.AppendInt(line, *value, 10), nil
	}
	text, err := json.Marshal(&c.V)
	return append(line, text...), err
}

// appendRow appends the cells as a line of JSON.
func appendRow(line []byte, cells []any) (_ []byte, err error) {
	line = append(line, '[')
	for i := 0; err == nil && i < len(cells); i++ {
		if i > 0 {
			line = append(line, ',')
		}
		line, err = cells[i].(interface{ appendJSON([]byte) ([]byte, error) }).appendJSON(line)
	}
	return append(line, "]\n"...), err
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
