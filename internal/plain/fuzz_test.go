package plain

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// FuzzText checks that no text steers a terminal, and that JSON with its hidden characters revealed means the same.
func FuzzText(f *testing.F) {
	f.Add("\x1b[31mred\x1b\x1b[0m[2J \u202e\U000e0041é\xff", uint8(9))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		if line := Line(text, int(limit)); strings.ContainsFunc(line, unicode.IsControl) || !utf8.ValidString(line) || len(line) > int(limit)+len("…") {
			t.Fatalf("the line is %q", line)
		}
		if decoded, err := Decode([]byte(text)); err == nil && (!utf8.ValidString(decoded) || strings.Contains(decoded, "\x00")) {
			t.Fatalf("it is decoded as %q", decoded)
		}
		var want, got string
		quoted, _ := json.Marshal(text)
		shown := Revealed(string(quoted))
		if json.Unmarshal(quoted, &want) != nil || json.Unmarshal([]byte(shown), &got) != nil || got != want || strings.ContainsFunc(shown, hidden) {
			t.Fatalf("it is revealed as %q", shown)
		}
	})
}
