package config

import (
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

// The kinds of Reference.
const (
	KindEnv    = "env"
	KindSecret = "secret"
	KindFile   = "file"
)

// maxNesting bounds defaults within defaults, and variables that name variables.
const maxNesting = 16

var (
	variableName    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	secretReference = regexp.MustCompile(`\$\{secret:([^{}\n]+)\}`)
)

// Reference is one thing that an entry reads when it is resolved.
type Reference struct {
	Field string `json:"field"`
	// Text is the reference as written, less its default, which may be a secret.
	Text string `json:"text"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Through is the variable of the document's env section whose value holds the reference.
	Through string `json:"through,omitempty"`
}

// A part is a run of literal text, or one reference, at value[start:end].
type part struct {
	start, end  int
	isReference bool
	// text is the unescaped literal, or the reference's inside up to its default.
	text string
	// kind is empty if the reference is of no known kind.
	kind, name  string
	fallback    string
	hasFallback bool
}

func (p part) label() string { return "${" + p.text + "}" }

// splitReferences cuts a value into parts. A "${" that never closes is literal.
func splitReferences(value string) []part {
	var parts []part
	start, ends := 0, referenceEnds(value)
	literal := func(end int) {
		if end > start {
			parts = append(parts, part{start: start, end: end, text: unescape(value[start:end])})
		}
	}
	for i := 0; i < len(value); i++ {
		if strings.HasPrefix(value[i:], "$${") {
			i += 2
		} else if end, ok := ends[i]; ok {
			literal(i)
			parts = append(parts, referenceAt(value, i, end))
			start, i = end, end-1
		}
	}
	literal(len(value))
	return parts
}

// Escape keeps text from being read as a reference.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func unescape(literal string) string { return strings.ReplaceAll(literal, "$${", "${") }

// referenceEnds maps the offset of each "${" to the one after its closing brace.
func referenceEnds(value string) map[int]int {
	ends := map[int]int{}
	var open []int
	for i := range len(value) {
		if strings.HasPrefix(value[i:], "${") {
			open = append(open, i)
		} else if last := len(open) - 1; value[i] == '}' && last >= 0 {
			ends[open[last]], open = i+1, open[:last]
		}
	}
	return ends
}

func referenceAt(value string, start, end int) part {
	p := part{start: start, end: end, isReference: true}
	p.text, p.fallback, p.hasFallback = strings.Cut(value[start+2:end-1], ":-")
	kind, name, prefixed := strings.Cut(p.text, ":")
	if !prefixed {
		kind, name = KindEnv, p.text
	}
	if kind == KindEnv && variableName.MatchString(name) || (kind == KindSecret || kind == KindFile) && name != "" {
		p.kind, p.name = kind, name
	}
	return p
}

func hasReference(value string) bool {
	return strings.Contains(value, "${") && slices.ContainsFunc(splitReferences(value), func(p part) bool { return p.isReference })
}

func onlyReference(value string) bool {
	return !slices.ContainsFunc(splitReferences(value), func(p part) bool { return !p.isReference || p.fallback != "" })
}

// References lists what resolving the entry could read, defaults included.
func (e *Entry) References() []Reference {
	var all []Reference
	var collect func(field, value string, depth int)
	collect = func(field, value string, depth int) {
		for _, p := range splitReferences(value) {
			if p.kind != "" && depth <= maxNesting {
				all = append(all, Reference{Field: field, Text: p.label(), Kind: p.kind, Name: p.name})
				collect(field, p.fallback, depth+1)
			}
		}
	}
	for _, s := range e.slots() {
		collect(s.field, s.value, 0)
	}
	return all
}

// References lists an entry's references, and those that they lead to in the env section.
func (d *Document) References(e *Entry) []Reference {
	all, followed := e.References(), map[[2]string]bool{}
	for i := 0; i < len(all); i++ {
		if from := all[i]; from.Kind == KindEnv && !followed[[2]string{from.Field, from.Name}] {
			followed[[2]string{from.Field, from.Name}] = true
			for _, inner := range (&Entry{Command: d.Env[from.Name]}).References() {
				inner.Field, inner.Through = from.Field, from.Name
				all = append(all, inner)
			}
		}
	}
	return all
}

// SecretNames lists, sorted, every ${secret:NAME} that a document mentions. It
// looks in comments and in broken text too, since what it omits may be deleted.
func SecretNames(text []byte) []string {
	source := string(text)
	if root, err := json5.Parse(text); err == nil {
		source += string(root.JSON()) // with escapes decoded
	}
	var names []string
	for _, piece := range strings.SplitAfter(source, ":-") {
		for _, m := range secretReference.FindAllStringSubmatch(strings.TrimSuffix(piece, ":-")+"}", -1) {
			names = append(names, m[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
