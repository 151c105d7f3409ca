package plain

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file, which is UTF-8 unless a byte-order mark says UTF-16.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	for i, line := range bytes.Split(data, []byte("\n")) {
		if err != nil || !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("line %d: the file is not UTF-8 text; save it as UTF-8", i+1)
		}
	}
	return string(data), nil
}
