// Package glob matches tool names against patterns in which only * is special.
package glob

import (
	"slices"
	"strings"
)

// Match reports whether name fits pattern. Case matters.
func Match(pattern, name string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return head == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		var part string
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// First returns the first pattern that name fits.
func First(patterns []string, name string) (string, bool) {
	if i := slices.IndexFunc(patterns, func(p string) bool { return Match(p, name) }); i >= 0 {
		return patterns[i], true
	}
	return "", false
}
