// Package plain makes untrusted text safe to print in a terminal or a log.
package plain

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var colourCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Text drops colour codes, control characters other than newline and tab, and
// the marks that reverse the direction of text.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, colourCodes.ReplaceAllLiteralString(s, ""))
}

// Line is Text on a single line, cut to about limit bytes.
func Line(s string, limit int) string {
	if isPlainLine(s) {
		return Cut(s, limit)
	}
	return Cut(strings.Join(strings.Fields(Text(s)), " "), limit)
}

// isPlainLine reports whether s is words of printable ASCII with one space between each.
func isPlainLine(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == ' ' && (i == 0 || i == len(s)-1 || s[i+1] == ' ') {
			return false
		}
	}
	return true
}

// Cut shortens s to about limit bytes and marks the cut.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Count writes a number with its noun, such as "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

var pageTitle = regexp.MustCompile(`(?is)<title>(.*?)</title>`)

// Gist returns a line from an HTTP body that was not expected: its start, or the title of a proxy's error page.
func Gist(body []byte) string {
	if title := pageTitle.FindSubmatch(body); title != nil {
		body = title[1]
	}
	return Line(string(body), 300)
}
