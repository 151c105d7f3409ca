package json5

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEditsFollowTheFilesStyle(t *testing.T) {
	type object = map[string]any
	for _, c := range []struct {
		name, text, path string
		value            any // nil deletes
		want             string
	}{
		{"plain JSON stays plain", "{\n  \"a\": {}\n}\n", "a.b.c", []string{"x", "y"},
			"{\n  \"a\": {\n    \"b\": {\n      \"c\": [\"x\", \"y\"]\n    }\n  }\n}\n"},
		{"tabs, CRLF, BOM, bare keys and commas", "\uFEFF{\r\n\ta: 1,\r\n}\r\n", "b", object{"x-y": 2},
			"\uFEFF{\r\n\ta: 1,\r\n\tb: {\r\n\t\t\"x-y\": 2,\r\n\t},\r\n}\r\n"},
		{"a comma goes before the comment", "{\n  a: 1 // one\n}", "b", 2, "{\n  a: 1, // one\n  b: 2\n}"},
		{"one line stays one line", "{ a: { b: 1 } }", "a.c", object{"d": true}, "{ a: { b: 1, c: { d: true } } }"},
		{"only comments inside", "{\n  // later\n}", "a", 1, "{\n  \"a\": 1\n  // later\n}"},
		{"an equal value is untouched", "{a: 0x10, b: 'x'}", "a", 16, "{a: 0x10, b: 'x'}"},
		{"elements keep their comments", "{a: [\n  'x', // ex\n  'y', // why\n  'z', // zed\n]}", "a", []string{"x", "z", "w"},
			"{a: [\n  'x', // ex\n  'z', // zed\n  \"w\",\n]}"},
		{"a new first element", "{a: [1, 2]}", "a", []int{0, 1, 2}, "{a: [0, 1, 2]}"},
		{"delete the last", "{\n  \"a\": 1,\n  \"b\": 2\n}", "b", nil, "{\n  \"a\": 1\n}"},
		{"delete the only", "{\n  \"a\": 1\n}", "a", nil, "{}"},
		{"delete in a line", "{ a: 1, b: 2, c: 3 }", "a", nil, "{ b: 2, c: 3 }"},
		{"delete spares other lines' comments", "{\n  // old: 0,\n  a: 1, // gone\n  b: 2, // kept\n}", "a", nil, "{\n  // old: 0,\n  b: 2, // kept\n}"},
		{"delete what is absent", "{a: 1}", "b.c", nil, "{a: 1}"},
	} {
		path := strings.Split(c.path, ".")
		got, err := Edit([]byte(c.text), func(root *Node) error {
			root.Remove(path...)
			return nil
		})
		if c.value != nil {
			got, err = Set([]byte(c.text), path, c.value)
		}
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.name, got, err, c.want)
		}
	}
}

func TestSetRefusesToOverwriteWhatItCannotRead(t *testing.T) {
	for _, text := range []string{"{a: [1]}", "{a: "} {
		if got, err := Set([]byte(text), []string{"a", "b"}, 1); err == nil {
			t.Errorf("%s became %s", text, got)
		}
	}
}

// checkEdit requires that editing the text and editing its tree agree.
func checkEdit(t rapid.TB, text []byte, change func(*Node) error) []byte {
	want, _ := Parse(text)
	if change(want) != nil {
		return text
	}
	edited, err := Edit(text, change)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Parse(edited)
	if err != nil || !sorted(got).Equal(sorted(want)) {
		t.Fatalf("%q became %q (%v), want %s", text, edited, err, want.JSON())
	}
	if json.Valid(text) && !json.Valid(edited) {
		t.Fatalf("%q is no longer plain JSON: %q", text, edited)
	}
	return edited
}

func sorted(n *Node) *Node {
	slices.SortStableFunc(n.Children, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
	for _, child := range n.Children {
		sorted(child)
	}
	return n
}

func TestAnySeriesOfEdits(t *testing.T) {
	paths := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "new key"}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(documents.Draw(t, "text"))
		if root, _ := Parse(text); rapid.Bool().Draw(t, "plain") {
			text = root.JSON()
		}
		for range 8 {
			path := paths.Draw(t, "path")
			if rapid.Bool().Draw(t, "delete") {
				text = checkEdit(t, text, func(n *Node) error { n.Remove(path...); return nil })
				continue
			}
			var value any = rapid.SliceOfN(rapid.SampledFrom([]any{nil, true, 1, "a"}), 0, 4).Draw(t, "list")
			if rapid.Bool().Draw(t, "object") {
				value, _ = Parse([]byte(documents.Draw(t, "value")))
			}
			before, _ := Parse(text)
			comments := len(Comments(text))
			text = checkEdit(t, text, func(n *Node) error { return n.Put(path, value) })
			if before.Get(path...) == nil && len(Comments(text)) != comments {
				t.Fatalf("adding %q lost a comment: %q", path, text)
			}
		}
	})
}
