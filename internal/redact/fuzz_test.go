package redact

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzText puts a secret into text in each spelling, beside another that may overlap it.
func FuzzText(f *testing.F) {
	f.Add("hunter2/+=&", "hunter2", "key=", "\n")
	f.Fuzz(func(t *testing.T, secret, other, before, after string) {
		if len(secret) < minLength || secret != strings.TrimSpace(secret) || strings.Contains(secret, "\n") || !utf8.ValidString(secret) {
			return
		}
		var set Set
		set.Add(secret, other)
		inJSON, _ := json.Marshal(secret)
		quoted := strconv.Quote(secret)
		for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1])} {
			// What is left must have come from the text around the secret.
			left := strings.ReplaceAll(set.Text(before+form+after), Marker, "")
			if len(left) > len(before)+len(after) {
				t.Fatalf("%q became %q", before+form+after, set.Text(before+form+after))
			}
		}
	})
}
