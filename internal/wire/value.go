package wire

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Text returns raw's content if it is a JSON string, and otherwise "".
func Text(raw Raw) string {
	if len(raw) < 2 || raw[0] != '"' {
		return ""
	}
	return string(unquote(raw))
}

// Quote encodes a string.
func Quote(s string) Raw { return appendQuoted(make([]byte, 0, len(s)+2), s) }

// IsTrue reports whether raw is the literal true.
func IsTrue(raw Raw) bool { return raw.Kind() == 't' }

// IsNull reports whether raw is absent or the literal null.
func IsNull(raw Raw) bool { return len(raw) == 0 || raw.Kind() == 'n' }

// Array encodes items as a JSON array.
func Array(items []Raw) Raw {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	array := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

// Encode marshals a value that the console built itself, so failure is a bug.
func Encode(value any) Raw {
	raw, err := json.Marshal(value, Lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return raw
}

// Flatten puts valid JSON on one line, in place. A line break can only be
// white space there, but it would end a stdio message or an SSE field.
func Flatten(data []byte) []byte {
	for _, lineBreak := range []byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return data
}

// Both conversions turn invalid UTF-8 into U+FFFD, which is all that their errors report.

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}
