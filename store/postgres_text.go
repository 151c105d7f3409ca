package store

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/stdlib"
)

// PostgreSQL refuses text with a NUL or invalid UTF-8, and servers and users can
// send both. Replacing them would make a switch miss its tool, so each such byte
// is stored as escapeMark and two hex digits, and is read back as it was.

// escapeMark is a noncharacter, which Unicode sets aside for a program's own use.
const escapeMark = "\uFDD0"

func escapeText(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.Contains(text, escapeMark) {
		return text
	}
	var escaped []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 || text[:size] == escapeMark {
			escaped, size = fmt.Appendf(escaped, "%s%02x", escapeMark, text[0]), 1
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}

func unescapeText(text string) string {
	before, rest, found := strings.Cut(text, escapeMark)
	if !found {
		return text
	}
	plain := []byte(before)
	for part := range strings.SplitSeq(rest, escapeMark) {
		digits := min(len(part), 2)
		plain, _ = hex.AppendDecode(plain, []byte(part[:digits])) // escapeText wrote them
		plain = append(plain, part[digits:]...)
	}
	return string(plain)
}

// escapingConnector escapes every argument and unescapes every result, so that no query can forget to.
type escapingConnector struct{ driver.Connector }

func (c escapingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return escapingConn{conn.(*stdlib.Conn)}, nil
}

type escapingConn struct{ *stdlib.Conn }

func (escapingConn) CheckNamedValue(arg *driver.NamedValue) error {
	if text, isText := arg.Value.(string); isText {
		if escaped := escapeText(text); len(escaped) != len(text) {
			arg.Value = escaped
		}
	}
	return nil
}

func (c escapingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.Conn.QueryContext(ctx, query, args)
	if err != nil {
		return nil, err
	}
	return unescapingRows{rows}, nil
}

type unescapingRows struct{ driver.Rows }

func (r unescapingRows) Next(values []driver.Value) error {
	if err := r.Rows.Next(values); err != nil {
		return err
	}
	for i, value := range values {
		if text, isText := value.(string); isText {
			values[i] = unescapeText(text)
		}
	}
	return nil
}
