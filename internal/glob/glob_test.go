package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"read", "read", true}, {"read", "Read", false}, {"read", "reads", false}, {"*", "", true}, {"", "a", false},
		{"read_*", "read_", true}, {"*_file", "read_file", true}, {"a*b*c", "a-c-b-c", true}, {"a*b*c", "acb", false},
		{"a*a", "a", false}, {"**", "x", true}, {"a?c", "abc", false}, {"[a]*", "[a]/b", true},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %t", c.pattern, c.name, got)
		}
	}
}
