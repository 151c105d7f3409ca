package json5

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 256

const (
	bom      = '\uFEFF'
	newlines = "\n\r\u2028\u2029"
)

// Error is a mistake at one place in the text.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Parse reads one JSON5 value. Its error is an *Error.
func Parse(text []byte) (*Node, error) {
	return (&parser{src: string(text)}).document()
}

// Comments returns the start and end offsets of each comment in valid text.
func Comments(text []byte) [][2]int {
	p := &parser{src: string(text), comments: [][2]int{}}
	if _, err := p.document(); err != nil {
		return nil
	}
	return p.comments
}

// A parser keeps its first error and jumps to the end of the text, so that
// every loop stops without a check of its own.
type parser struct {
	src      string
	pos      int
	err      *Error
	comments [][2]int // kept only if not nil
	// The zero-based place of offset seen.
	seen, line, column int
}

func (p *parser) document() (*Node, error) {
	if head := p.src[:min(2, len(p.src))]; head == "\xff\xfe" || head == "\xfe\xff" || strings.Contains(head, "\x00") {
		p.fail(0, "the text is encoded as UTF-16; save it as UTF-8")
	}
	if !utf8.ValidString(p.src) {
		for i, r := range p.src {
			if r == utf8.RuneError && !strings.HasPrefix(p.src[i:], "\uFFFD") {
				p.fail(i, "the text is not valid UTF-8 here; save it as UTF-8")
				break
			}
		}
	}
	p.skip()
	root := p.node()
	p.value(root, 1)
	if p.skip(); p.pos < len(p.src) {
		p.expected("the end of the text")
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

// locate resumes from the last offset asked for, which keeps parsing linear.
func (p *parser) locate(offset int) (line, column int) {
	if offset < p.seen {
		p.seen, p.line, p.column = 0, 0, 0
	}
	for i, r := range p.src[p.seen:offset] {
		switch {
		case r == '\n', r == '\r' && !strings.HasPrefix(p.src[p.seen+i:], "\r\n"):
			p.line, p.column = p.line+1, 0
		case r != bom:
			p.column++
		}
	}
	p.seen = offset
	return p.line + 1, p.column + 1
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		line, column := p.locate(offset)
		p.err = &Error{line, column, fmt.Sprintf(format, args...)}
	}
	p.pos = len(p.src)
}

func (p *parser) expected(what string) {
	switch {
	case p.pos == len(p.src):
		what += ", but the text ends here"
	case strings.ContainsRune("“”„‘’", p.peek()):
		what += ", but found a curly quote; use straight quotes"
	case strings.HasPrefix(p.src[p.pos:], "```"):
		what += "; remove the Markdown code fence"
	case p.peek() == '#':
		what += "; comments start with //"
	}
	p.fail(p.pos, "expected %s", what)
}

func (p *parser) peek() rune {
	r, _ := utf8.DecodeRuneInString(p.src[p.pos:])
	return r
}

func (p *parser) take(token string) bool {
	found := strings.HasPrefix(p.src[p.pos:], token)
	if found {
		p.pos += len(token)
	}
	return found
}

// skip passes white space and comments.
func (p *parser) skip() {
	for {
		p.pos = len(p.src) - len(strings.TrimLeftFunc(p.src[p.pos:], isSpace))
		size := commentSize(p.src[p.pos:])
		if size == 0 {
			break
		}
		if p.comments != nil {
			p.comments = append(p.comments, [2]int{p.pos, p.pos + size})
		}
		p.pos += size
	}
	if strings.HasPrefix(p.src[p.pos:], "/*") {
		p.fail(p.pos, "this comment is never closed")
	}
}

func isSpace(r rune) bool {
	return r == ' ' || '\t' <= r && r <= '\r' || r > unicode.MaxASCII && (r == bom || unicode.Is(unicode.Z, r))
}

// commentSize measures the complete comment that s starts with, if any.
func commentSize(s string) int {
	switch {
	case strings.HasPrefix(s, "//"):
		if end := strings.IndexFunc(s, isNewline); end >= 0 {
			return end
		}
		return len(s)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return end + 4
		}
	}
	return 0
}

func isNewline(r rune) bool {
	return (r < ' ' || r > unicode.MaxASCII) && strings.ContainsRune(newlines, r)
}

func (p *parser) node() *Node {
	n := &Node{from: p.pos}
	n.Line, n.Column = p.locate(p.pos)
	return n
}

func (p *parser) value(n *Node, depth int) {
	n.Start = p.pos
	switch {
	case p.take("{"):
		n.Kind = Object
		p.children(n, depth)
	case p.take("["):
		n.Kind = Array
		p.children(n, depth)
	case p.peek() == '"', p.peek() == '\'':
		n.Kind, n.Text = String, p.quoted()
	default:
		n.Kind, n.Text = p.literal()
	}
	n.End = p.pos
}

func (p *parser) children(n *Node, depth int) {
	if depth > MaxDepth {
		p.fail(n.Start, "values are nested more than %d deep", MaxDepth)
	}
	_, closer := n.brackets()
	lines := map[string]int{}
	for p.skip(); p.err == nil && !p.take(closer); p.skip() {
		child := p.node()
		if n.Kind == Object {
			child.Key = p.key()
			if first, taken := lines[child.Key]; taken {
				p.fail(child.from, "the key %q is already used on line %d", child.Key, first)
			}
			lines[child.Key] = child.Line
			if p.skip(); !p.take(":") {
				p.expected(`":" after the key (a key with spaces or punctuation needs quotes)`)
			}
			p.skip()
		}
		p.value(child, depth+1)
		n.Children = append(n.Children, child)
		if p.skip(); p.take(",") {
			child.comma = p.pos - 1
		} else if !strings.HasPrefix(p.src[p.pos:], closer) {
			p.expected(fmt.Sprintf(`"," or %q`, closer))
		}
	}
}
