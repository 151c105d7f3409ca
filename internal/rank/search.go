package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mcpconsole/internal/plain"
)

const (
	// fade lowers each later word, as a request names its subject first and its details after.
	fade = 0.05
	// A single Chinese character says less than a pair, and a corrected word less than a written one.
	characterWeight  = 0.5
	correctionWeight = 0.6
	// serverWeight is how much a tool gains from what its whole server matches.
	serverWeight = 0.3
	// repeat lowers a server's tools each time that one is picked, so that a
	// query for several things is not answered by one server alone.
	repeat = 0.88
	// exactScore puts the tools that are asked for by name above all others.
	exactScore = 1e6
	maxQuery   = 2000
)

// Search returns the positions of the best tools that admit accepts, best first.
func (ix *Index) Search(query string, limit int, admit func(position int) bool) (best []int) {
	tools, servers := make([]float32, len(ix.serverOf)), make([]float32, ix.servers)
	ix.read(plain.Cut(query, maxQuery), func(t *term, weight float32) {
		for _, p := range t.tools {
			tools[p.at] += weight * p.score
		}
		for _, p := range t.servers {
			servers[p.at] += weight * p.score
		}
	})
	for _, at := range ix.byName[strings.ToLower(strings.TrimSpace(query))] {
		tools[at] += exactScore
	}
	var found []posting
	for at, score := range tools {
		if score > 0 && admit(at) {
			found = append(found, posting{int32(at), score + serverWeight*servers[ix.serverOf[at]]})
		}
	}
	for len(best) < limit && len(found) > 0 {
		top := 0
		for i, p := range found {
			if p.score > found[top].score {
				top = i
			}
		}
		picked := found[top].at
		best, found = append(best, int(picked)), slices.Delete(found, top, top+1)
		for i, p := range found {
			if ix.serverOf[p.at] == ix.serverOf[picked] {
				found[i].score *= repeat
			}
		}
	}
	return best
}

// read emits each term of a query once, with its weight.
func (ix *Index) read(query string, emit func(t *term, weight float32)) {
	var words []string
	analyser{}.terms(query, func(word string) { words = append(words, word) })
	seen := map[*term]bool{}
	offer := func(word string, weight float32) {
		if t := ix.terms[word]; t != nil && !seen[t] {
			seen[t] = true
			emit(t, weight)
		}
	}
	for i, word := range words {
		weight := 1 / (1 + fade*float32(i))
		if first, size := utf8.DecodeRuneInString(word); size == len(word) && unspaced(first) {
			weight *= characterWeight
		}
		offer(word, weight)
	}
	for i, word := range words {
		if i > 0 { // "web page" finds "webpage"
			offer(words[i-1]+word, 1)
		}
		if ix.terms[word] == nil && correctable(word) {
			for _, meant := range ix.byInitial[word[0]] {
				if oneEditApart(word, meant) {
					offer(meant, correctionWeight)
				}
			}
		}
	}
}

// correctable leaves out short words, which are one edit from too many others.
func correctable(word string) bool { return len(word) >= 5 && 'a' <= word[0] && word[0] <= 'z' }

// oneEditApart reports whether two different words differ by one byte added or
// changed, or by two neighbours swapped.
func oneEditApart(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) < len(b) {
		return a == b[1:]
	}
	return a != "" && (a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:])
}
