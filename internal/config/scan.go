package config

import (
	"iter"
	"strings"
)

// Nearly every word of a document could start a secret's pattern, and package regexp takes
// seconds over some megabytes. These scanners find the few places that are worth a closer look.

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-'
}

func isNameByte(b byte) bool { return isWordByte(b) || b == '.' }

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// runs yields each longest stretch of bytes that belong.
func runs(text string, belongs func(byte) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && belongs(text[i]) {
				i++
			}
			if i > start && !yield(span{start, i}) {
				return
			}
		}
	}
}

// assignment is a name that is followed by =, a colon or spaces, and perhaps the quote that opens a value.
type assignment struct {
	span
	name, operator, quote string
}

func assignments(text string) iter.Seq[assignment] {
	return func(yield func(assignment) bool) {
		for name := range runs(text, isNameByte) {
			rest := text[name.end:]
			size := operatorSize(rest)
			if size == 0 {
				continue
			}
			a := assignment{span{name.start, name.end + size}, text[name.start:name.end], rest[:size], ""}
			if size < len(rest) && isQuote(rest[size]) {
				a.quote, a.end = rest[size:size+1], a.end+1
			}
			if !yield(a) {
				return
			}
		}
	}
}

func operatorSize(text string) (size int) {
	switch {
	case text == "":
	case text[0] == '=':
		return 1
	case text[0] == ':':
		size = 1
	case len(text) > 1 && isQuote(text[0]) && text[1] == ':':
		size = 2
	}
	for size < len(text) && text[size] == ' ' {
		size++
	}
	return size
}

// statements yields the lines of text, each with those that carry on its key or its flag with a colon or a quoted value.
func statements(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start, end := 0, 0; end < len(text); {
			_, after, _ := strings.Cut(text[end:], "\n")
			next := strings.TrimLeft(after, " \t\n\f\r,/")
			if end = len(text) - len(next); next != "" && (next[0] == ':' || isQuote(next[0])) {
				continue
			} else if !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}
