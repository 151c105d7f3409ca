// Package redact scrubs known secret values from text that is about to be
// shown or logged.
package redact

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

// minLength keeps short values, which turn up in ordinary text, out of the set.
const minLength = 6

// Set is safe for concurrent use, and its zero value is ready. A replaced
// secret stays in it, since it may still be valid somewhere.
type Set struct {
	mu       sync.Mutex
	values   map[string]struct{}
	replacer *strings.Replacer
}

// Add records secrets, with the spellings that URLs, quoting and line-by-line
// logs give them.
func (s *Set) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]struct{}{}
	}
	for _, secret := range secrets {
		for _, form := range spellings(secret) {
			form = strings.TrimSpace(form)
			if _, known := s.values[form]; !known && len(form) >= minLength {
				s.values[form] = struct{}{}
				s.replacer = nil
			}
		}
	}
}

func spellings(secret string) []string {
	quoted := strconv.Quote(secret)
	return append(strings.Split(secret, "\n"), url.QueryEscape(secret), url.PathEscape(secret), quoted[1:len(quoted)-1])
}

// Retire drops a token that has long been superseded. Those that rotate by the
// hour would otherwise pile up for as long as the console runs.
func (s *Set) Retire(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range spellings(token) {
		delete(s.values, form)
	}
	s.replacer = nil
}

// Values returns every known secret, in each of its spellings.
func (s *Set) Values() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.values))
}

// Text returns text without any known secret.
func (s *Set) Text(text string) string {
	s.mu.Lock()
	if s.replacer == nil {
		// Longest first, so that a secret is not left half shown by its own prefix.
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), longestFirst) {
			pairs = append(pairs, value, Marker)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(text)
}
