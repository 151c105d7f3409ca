package rank

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// analyser turns text into terms. It remembers stems, which cost the most.
type analyser map[string]string

// unspaced reports whether a letter's script is written without spaces between words.
func unspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// terms emits the stem of each word and of each part of a camelCase word. Of
// unspaced text it emits each character, and each pair of neighbours.
func (a analyser) terms(text string, emit func(term string)) {
	runes := []rune(norm.NFKC.String(text))
	for i := 0; i < len(runes); {
		start := i
		switch i++; {
		case unspaced(runes[start]):
			if emit(string(runes[start])); i < len(runes) && unspaced(runes[i]) {
				emit(string(runes[start : i+1]))
			}
		case inWord(runes[start]):
			for i < len(runes) && inWord(runes[i]) && !unspaced(runes[i]) {
				i++
			}
			a.compound(runes[start:i], emit)
		}
	}
}

func (a analyser) list(text string) (terms []string) {
	a.terms(text, func(term string) { terms = append(terms, term) })
	return terms
}

func (a analyser) compound(word []rune, emit func(string)) {
	start := 0
	for i := 1; i < len(word); i++ {
		// The second case ends the capitals of HTMLParser, and leaves URLs whole.
		if unicode.IsUpper(word[i]) && (unicode.IsLower(word[i-1]) || i+2 < len(word) && unicode.IsLower(word[i+1])) {
			a.word(string(word[start:i]), emit)
			start = i
		}
	}
	if a.word(string(word[start:]), emit); start > 0 {
		a.word(string(word), emit)
	}
}

func (a analyser) word(word string, emit func(string)) {
	stem, known := a[word]
	if !known {
		if lower := strings.ToLower(word); !english.IsStopWord(lower) {
			stem = english.Stem(lower, true)
		}
		a[word] = stem
	}
	if stem != "" {
		emit(stem)
	}
}
