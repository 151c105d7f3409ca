package json5

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

var (
	decimal     = regexp.MustCompile(`^(0|[1-9]\d*)?(?:\.(\d*))?([eE][+-]?\d+)?$`)
	hexadecimal = regexp.MustCompile(`^0[xX][[:xdigit:]]+$`)
)

// literal reads null, a boolean or a number.
func (p *parser) literal() (Kind, string) {
	rest := p.src[p.pos:]
	after := strings.TrimLeftFunc(rest, func(r rune) bool {
		return r == '+' || r == '-' || r == '.' || isNamePart(r)
	})
	word := rest[:len(rest)-len(after)]
	kind, text := Number, word
	switch word {
	case "null":
		kind, text = Null, ""
	case "true", "false":
		kind = Bool
	case "":
		p.expected("a value")
		return Null, ""
	default:
		if text = number(word); text == "" {
			p.expected("a value (text needs quotes)")
			return Null, ""
		}
	}
	p.pos += len(word)
	return kind, text
}

// number respells a JSON5 number for JSON, or returns "" if word is not one.
func number(word string) string {
	sign := ""
	if word[0] == '-' || word[0] == '+' {
		sign, word = strings.TrimPrefix(word[:1], "+"), word[1:]
	}
	switch {
	case word == "NaN":
		return word
	case word == "Infinity":
		return sign + word
	case hexadecimal.MatchString(word):
		n, _ := new(big.Int).SetString(word[2:], 16)
		return sign + n.String()
	}
	m := decimal.FindStringSubmatch(word)
	if m == nil || m[1]+m[2] == "" {
		return ""
	}
	return sign + strings.TrimSuffix(cmp.Or(m[1], "0")+"."+m[2], ".") + m[3]
}

func (p *parser) key() string {
	if p.peek() == '"' || p.peek() == '\'' {
		return p.quoted()
	}
	var name strings.Builder
	for fits := isNameStart; ; fits = isNamePart {
		start, r := p.pos, p.peek()
		if p.take(`\u`) {
			if r = p.hex(4); !fits(r) {
				p.fail(start, "this character needs a quoted key")
			}
		} else if !fits(r) || !p.take(string(r)) {
			break
		}
		name.WriteRune(r)
	}
	if name.Len() == 0 {
		p.expected(`a key or "}"`)
	}
	return name.String()
}

func isNameStart(r rune) bool {
	return r == '$' || r == '_' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
}

func isNamePart(r rune) bool {
	return isNameStart(r) || r == '\u200C' || r == '\u200D' || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
}

func (p *parser) quoted() string {
	start, quote := p.pos, p.src[p.pos:p.pos+1]
	p.pos++
	var text strings.Builder
	for {
		size := max(0, strings.IndexAny(p.src[p.pos:], quote+"\\\n\r"))
		text.WriteString(p.src[p.pos : p.pos+size])
		p.pos += size
		switch {
		case p.take(quote):
			return text.String()
		case p.take(`\`):
			text.WriteString(p.escape())
		default:
			p.fail(start, "this string is not closed on its line")
			return ""
		}
	}
}

// escape reads what follows a backslash.
func (p *parser) escape() string {
	if p.take("\r\n") {
		return ""
	}
	start, r := p.pos, p.peek()
	p.take(string(r))
	switch i := strings.IndexRune("bfnrtv", r); {
	case i >= 0:
		return "\b\f\n\r\t\v"[i : i+1]
	case isNewline(r):
		return ""
	case r == 'x':
		return string(p.hex(2))
	case r == 'u':
		return string(p.codePoint())
	case r == '0' && (p.peek() < '0' || p.peek() > '9'):
		return "\x00"
	case '0' <= r && r <= '9':
		p.fail(start-1, badEscape)
	}
	return string(r)
}

const badEscape = `this escape is not valid; write a backslash as \\`

// codePoint reads the digits of a \u escape, and its other half if it is one of a pair.
func (p *parser) codePoint() rune {
	first := p.hex(4)
	if back := p.pos; utf16.IsSurrogate(first) && p.take(`\u`) {
		if pair := utf16.DecodeRune(first, p.hex(4)); pair != unicode.ReplacementChar || p.err != nil {
			return pair
		}
		p.pos = back
	}
	return first
}

func (p *parser) hex(digits int) rune {
	text := p.src[p.pos:min(p.pos+digits, len(p.src))]
	n, err := strconv.ParseUint(text, 16, 16)
	if err != nil || len(text) < digits {
		p.fail(p.pos-2, badEscape)
		return 0
	}
	p.pos += digits
	return rune(n)
}
