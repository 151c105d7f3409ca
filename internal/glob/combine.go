package glob

import (
	"slices"
	"strings"
)

// Intersect keeps the patterns of each list that the other admits in full. It
// may admit less than both lists do, and never more.
func Intersect(a, b []string) []string {
	var both []string
	for _, pattern := range slices.Concat(a, b) {
		covers := func(wider string) bool { return Match(wider, pattern) }
		if slices.ContainsFunc(a, covers) && slices.ContainsFunc(b, covers) && !slices.Contains(both, pattern) {
			both = append(both, pattern)
		}
	}
	return both
}

// After returns the patterns for what must follow stem in a name that fits
// pattern. Case does not matter in the stem.
func After(pattern, stem string) (rests []string) {
	stem = strings.ToLower(stem)
	for i := range pattern {
		// A star stays, as it may reach past the stem.
		head := strings.ToLower(pattern[:i])
		if pattern[i] == '*' {
			head += "*"
		}
		if Match(head, stem) {
			rests = append(rests, pattern[i:])
		}
	}
	return rests
}
