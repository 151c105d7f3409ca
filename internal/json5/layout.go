package json5

import (
	"strings"
	"unicode/utf8"
)

const blank = " \t\r\n"

// An item is one child with the text around it: lead, body, gap, a comma, then
// trail. A trail may end in a line comment, so a line break always follows one.
type item struct{ lead, body, gap, trail string }

// A layout rebuilds the inside of an array or object, child by child.
type layout struct {
	head       string // comments on the opening line
	done, todo []item // the last of todo is only a lead: the text before the closer
	eol        string
	indent     string // of a child's line
	inline     bool   // the children share a line
	endComma   bool
}

func (s *style) layoutOf(n *Node) *layout {
	l := &layout{eol: s.eol, indent: s.indentAt(n.Start), head: trailOf(s.src[n.Start+1:]), endComma: s.trailingCommas}
	pos := n.Start + 1 + len(l.head)
	outer, hasTrail := l.indent, l.head != ""
	l.indent, l.inline = outer+s.step, len(n.Children) > 0
	for _, child := range n.Children {
		it := item{lead: s.src[pos:child.from]}
		if l.inline && strings.ContainsAny(it.lead, newlines) {
			l.indent, l.inline = s.indentAt(child.from), false
		}
		pos, l.endComma = child.End, child.comma > 0
		if l.endComma {
			it.gap, pos = s.src[pos:child.comma], child.comma+1
		}
		it.trail = trailOf(s.src[pos:])
		pos += len(it.trail)
		hasTrail = hasTrail || it.trail != ""
		l.todo = append(l.todo, it)
	}
	if l.inline = l.inline && !hasTrail; l.inline {
		l.indent = outer
	}
	tail := s.src[pos : n.End-1]
	if len(n.Children) == 0 && !startsLine(tail) {
		tail = s.eol + outer + strings.TrimLeft(tail, blank)
	}
	l.todo = append(l.todo, item{lead: tail})
	return l
}

// trailOf returns the start of s, if only comments remain on that line.
func trailOf(s string) string {
	for rest := s; ; {
		rest = strings.TrimLeft(rest, " \t")
		if startsLine(rest) {
			return s[:len(s)-len(rest)]
		}
		size := commentSize(rest)
		if size == 0 {
			return ""
		}
		rest = rest[size:]
	}
}

func startsLine(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return isNewline(r)
}

func (l *layout) keep(body string) {
	l.todo[0].body = body
	l.done, l.todo = append(l.done, l.todo[0]), l.todo[1:]
}

// drop hands the child's lead to whatever follows, so comments above it survive.
func (l *layout) drop() {
	lead := l.todo[0].lead
	l.todo = l.todo[1:]
	next, last := &l.todo[0].lead, len(l.todo) == 1
	if startsLine(*next) || last && !strings.ContainsAny(lead, newlines) {
		*next = strings.TrimRight(lead, blank) + *next
	} else {
		*next = lead + strings.TrimLeft(*next, " \t")
	}
}

func (l *layout) insert(body string) {
	lead := l.eol + l.indent
	if l.inline {
		lead = " "
		if next := &l.todo[0].lead; len(l.done) == 0 && *next == "" {
			if lead = ""; len(l.todo) > 1 {
				*next = " "
			}
		}
	}
	l.done = append(l.done, item{lead: lead, body: body})
}

func (l *layout) String() string {
	var out strings.Builder
	out.WriteString(l.head)
	for i, it := range l.done {
		out.WriteString(it.lead + it.body + it.gap)
		if i < len(l.done)-1 || l.endComma {
			out.WriteByte(',')
		}
		out.WriteString(it.trail)
	}
	out.WriteString(l.todo[0].lead)
	if strings.Trim(out.String(), blank) == "" {
		return ""
	}
	return out.String()
}
