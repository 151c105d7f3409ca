// Package redact scrubs known secret values from text that is about to be
// shown or logged.
package redact

import (
	"slices"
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
	mu sync.RWMutex
	// added spares a secret that is added again the work of spelling it.
	added map[string]bool
	// byStart holds each spelling under its first minLength bytes.
	byStart map[string][]string
	// pairs marks the first two bytes of each, which spares most places in a text the map.
	pairs [256][4]uint64
}

// Add records secrets, in each of their spellings.
func (s *Set) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byStart == nil {
		s.added, s.byStart = map[string]bool{}, map[string][]string{}
	}
	var fresh []string
	for _, secret := range secrets {
		if !s.added[secret] {
			s.added[secret], fresh = true, append(fresh, secret)
		}
	}
	for _, form := range spellings(fresh...) {
		if start := form[:minLength]; !slices.Contains(s.byStart[start], form) {
			s.byStart[start] = append(s.byStart[start], form)
			s.pairs[form[0]][form[1]/64] |= 1 << (form[1] % 64)
		}
	}
}

// Retire drops a token that has long been superseded. Those that rotate by the
// hour would otherwise pile up for as long as the console runs.
func (s *Set) Retire(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.added, token)
	for _, form := range spellings(token) {
		start := form[:minLength]
		if rest := slices.DeleteFunc(s.byStart[start], func(known string) bool { return known == form }); len(rest) > 0 {
			s.byStart[start] = rest
		} else {
			delete(s.byStart, start)
		}
	}
}

// Values returns every known secret, in each of its spellings.
func (s *Set) Values() (all []string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, forms := range s.byStart {
		all = append(all, forms...)
	}
	return all
}

// Text returns text without any known secret. Those that overlap share one Marker.
func (s *Set) Text(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var out strings.Builder
	done := 0
	for i := 0; i+minLength <= len(text); i++ {
		if s.pairs[text[i]][text[i+1]/64]&(1<<(text[i+1]%64)) == 0 {
			continue
		}
		for _, form := range s.byStart[text[i:i+minLength]] {
			if i+len(form) <= done || !strings.HasPrefix(text[i:], form) {
				continue
			} else if i >= done {
				out.WriteString(text[done:i] + Marker)
			}
			done = i + len(form)
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
