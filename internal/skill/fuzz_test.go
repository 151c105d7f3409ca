package skill

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// FuzzParse checks that a skill that was read is fit to offer, and is read the same when written out.
func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("---\ndescription: Use when: it's room #12\nargument-hint: [a] [b]\nx: &a {b: [*a]}\ndisable-model-invocation: true\n---\n$ARGUMENTS"))
	name := regexp.MustCompile(`^[a-z0-9_-]{1,57}$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse(data, "folder")
		if err != nil {
			return
		}
		if !name.MatchString(s.Name) || s.Description == "" || strings.ContainsAny(s.Description, "\r\n\x1b") || s.Body == "" {
			t.Fatalf("read %+v", s)
		}
		text := "---\nname: " + strconv.Quote(s.Name) + "\ndescription: '" + strings.ReplaceAll(s.Description, "'", "''") + "'\n---\n" + s.Body
		if again, err := Parse([]byte(text), "other"); err != nil || again.Name != s.Name || again.Description != s.Description || again.Body != s.Body {
			t.Fatalf("%+v was read again as %+v (%v)", s, again, err)
		}
	})
}
