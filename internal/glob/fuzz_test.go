package glob

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzMatch checks Match against a regular expression, and that Intersect and After agree with Match.
func FuzzMatch(f *testing.F) {
	f.Add("read_*", "*_file", "read_file", uint8(2))
	f.Add("a*a*a", "**", "aa", uint8(1))
	f.Add("é*", "", "é\n[", uint8(0))
	f.Fuzz(func(t *testing.T, pattern, other, name string, cut uint8) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(name) || len(pattern) > 200 {
			return
		}
		want := regexp.MustCompile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `\z`).MatchString(name)
		if Match(pattern, name) != want {
			t.Fatalf("Match(%q, %q) is not %t", pattern, name, want)
		}
		if by, both := First(Intersect([]string{pattern}, []string{other}), name); both && (!want || !Match(other, name)) {
			t.Fatalf("%q admits %q, which %q or %q does not", by, name, pattern, other)
		}
		if at := int(cut); at < len(name) && utf8.RuneStart(name[at]) && pattern+name == strings.ToLower(pattern+name) {
			if _, got := First(After(pattern, name[:at]), name[at:]); got != want {
				t.Fatalf("After(%q, %q) admitting %q is not %t", pattern, name[:at], name[at:], want)
			}
		}
	})
}
