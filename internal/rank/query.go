package rank

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// fade lowers each later word, as a request names its subject first and its details after.
	fade = 0.05
	// A single Chinese character says less than a pair, and a corrected word less than a written one.
	characterWeight  = 0.5
	correctionWeight = 0.6
)

// concept is one word of a query, with all the terms that would answer it.
type concept struct {
	weight float32
	forms  []form
}

// form has a likeness of 1 for the word as written, and less for a stand-in.
type form struct {
	*term
	likeness float32
}

// read returns a concept for each distinct word of a query, and for each two
// neighbours that a tool writes as one: "web page" finds "webpage".
func (ix *Index) read(query string) (concepts []concept) {
	words := analyser{}.list(withoutPaths(query))
	seen := map[string]bool{}
	for i, word := range words {
		if seen[word] {
			continue
		}
		seen[word] = true
		weight := 1 / (1 + fade*float32(i))
		if first, size := utf8.DecodeRuneInString(word); size == len(word) && unspaced(first) {
			weight *= characterWeight
		}
		concepts = append(concepts, concept{weight, ix.forms(word)})
	}
	for i := 1; i < len(words); i++ {
		if joined := words[i-1] + words[i]; ix.terms[joined] != nil && !seen[joined] {
			seen[joined] = true
			concepts = append(concepts, concept{1, []form{{ix.terms[joined], 1}}})
		}
	}
	return concepts
}

func (ix *Index) forms(word string) (forms []form) {
	written := ix.terms[word]
	if written != nil {
		forms = append(forms, form{written, 1})
	} else if correctable(word) {
		for _, meant := range ix.byInitial[word[0]] {
			if oneEditApart(word, meant) {
				forms = append(forms, form{ix.terms[meant], correctionWeight})
			}
		}
	}
	for _, v := range vocabulary()[word] {
		t := ix.terms[v.word]
		if t == nil {
			continue
		}
		if written != nil { // a rare stand-in must not outweigh the common word that was asked for
			v.weight *= min(1, written.rarity/t.rarity)
		}
		forms = append(forms, form{t, v.weight})
	}
	return forms
}

// filePath matches what starts at a home, current or drive folder, or at the
// root and ends in an extension. That leaves out URLs, and routes like /users/me.
var filePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w/:.~}-])(?:(?:~|\.\.?|[A-Za-z]:)[/\\][\w./\\-]*\w|/[\w./-]+\.[A-Za-z]\w*)`)
})

// withoutPaths replaces each file's path with what it says about the tool that
// is wanted. The names of a user's folders and files would only mislead.
func withoutPaths(query string) string {
	return filePath().ReplaceAllStringFunc(query, func(match string) string {
		// The match may begin with the last character of a Chinese word.
		before := match[:strings.IndexFunc(match, func(r rune) bool { return r < utf8.RuneSelf })]
		return before + " file path " + path.Ext(strings.ReplaceAll(match, `\`, "/"))
	})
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
