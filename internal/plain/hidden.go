package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Run is a stretch of text, or if Hidden, of escapes for characters that cannot be seen.
type Run struct {
	Text   string
	Hidden bool
}

const blankBraille = '\u2800'

// hidden reports whether a character draws nothing, passes for a space, or reorders its neighbours.
func hidden(r rune) bool {
	if r == ' ' || r == '\n' {
		return false
	}
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Reveal writes each hidden character as JSON would escape it, so that JSON
// text keeps its meaning and its reader sees all of it.
func Reveal(s string) (runs []Run) {
	for s != "" {
		end := strings.IndexFunc(s, hidden)
		isHidden := end == 0
		if isHidden {
			end = strings.IndexFunc(s, func(r rune) bool { return !hidden(r) })
		}
		if end < 0 {
			end = len(s)
		}
		text := s[:end]
		if isHidden {
			text = escape(text)
		}
		runs, s = append(runs, Run{text, isHidden}), s[end:]
	}
	return runs
}

func escape(s string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&escaped, `\u%04x`, unit)
	}
	return escaped.String()
}

// Revealed is Reveal as one string.
func Revealed(s string) string {
	var all strings.Builder
	for _, run := range Reveal(s) {
		all.WriteString(run.Text)
	}
	return all.String()
}
