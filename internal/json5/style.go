package json5

import (
	"regexp"
	"slices"
	"strings"
)

// lineWidth is the longest that a new list may be and still get one line.
const lineWidth = 80

var bareKey = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

// style is how a text is written, so that additions look like the rest of it
// and plain JSON stays plain JSON.
type style struct {
	src            string
	eol, step      string
	bareKeys       bool
	trailingCommas bool
}

func styleOf(src string, root *Node) *style {
	s := &style{src: src, eol: "\n", step: "  "}
	if strings.Contains(src, "\r\n") {
		s.eol = "\r\n"
	}
	if len(root.Children) > 0 {
		if step := strings.TrimPrefix(s.indentAt(root.Children[0].from), s.indentAt(root.Start)); step != "" {
			s.step = step
		}
	}
	s.observe(root)
	return s
}

func (s *style) observe(n *Node) {
	for i, child := range n.Children {
		if first := s.src[child.from]; n.Kind == Object && first != '"' && first != '\'' {
			s.bareKeys = true
		}
		if i == len(n.Children)-1 && child.comma > 0 {
			s.trailingCommas = true
		}
		s.observe(child)
	}
}

// indentAt returns the indentation of the line that holds offset.
func (s *style) indentAt(offset int) string {
	line := s.src[strings.LastIndexByte(s.src[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// member writes a new child of parent, key included.
func (s *style) member(parent, child *Node, indent string, inline bool) string {
	value := s.format(child, indent, inline)
	switch {
	case parent.Kind == Array:
		return value
	case s.bareKeys && bareKey.MatchString(child.Key):
		return child.Key + ": " + value
	}
	return string(appendQuoted(nil, child.Key)) + ": " + value
}

// format writes a new value that starts on a line with the given indentation.
// Inline says that its siblings share one line.
func (s *style) format(n *Node, indent string, inline bool) string {
	if len(n.Children) == 0 {
		return string(n.JSON())
	}
	members := make([]string, len(n.Children))
	for i, child := range n.Children {
		members[i] = s.member(n, child, indent+s.step, false)
	}
	line := strings.Join(members, ", ")
	flat := !strings.Contains(line, "\n") && !slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Kind == Object })
	switch {
	case flat && n.Kind == Array && (inline || len(line) <= lineWidth):
		return "[" + line + "]"
	case flat && inline:
		return "{ " + line + " }"
	}
	lead := s.eol + indent + s.step
	body := lead + strings.Join(members, ","+lead)
	if s.trailingCommas {
		body += ","
	}
	opener, closer := n.brackets()
	return opener + body + s.eol + indent + closer
}
