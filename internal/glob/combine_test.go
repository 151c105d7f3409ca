package glob

import (
	"testing"

	"pgregory.net/rapid"
)

func TestCombinedPatterns(t *testing.T) {
	word, pattern := rapid.StringMatching(`[ab]{1,4}`), rapid.StringMatching(`[ab*]{1,5}`)
	fits := func(patterns []string, name string) bool {
		_, ok := First(patterns, name)
		return ok
	}
	rapid.Check(t, func(t *rapid.T) {
		p, q, stem, name := pattern.Draw(t, "p"), pattern.Draw(t, "q"), word.Draw(t, "stem"), word.Draw(t, "name")
		if rests := After(p, stem); fits(rests, name) != Match(p, stem+name) {
			t.Fatalf("After gave %q", rests)
		}
		if both := Intersect([]string{p}, []string{q}); fits(both, name) && (!Match(p, name) || !Match(q, name)) {
			t.Fatalf("Intersect gave %q", both)
		}
	})
}
