package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"mcpconsole/internal/json5"
)

// Aliases multiply values.
const (
	maxYAMLDepth  = 256
	maxYAMLValues = 100_000
	maxYAMLBytes  = 1 << 20

	tooDeepYAML       = "the values nest too deeply: the limit is 256"
	tooManyYAMLValues = "there are too many values: the limit is 100,000"
)

// ParseYAML reads YAML into the tree that the document's reader takes. Scalars
// keep their spelling, so that 1.10 and 007 reach a command as they were typed.
func ParseYAML(text []byte) (*json5.Node, error) {
	if !utf8.Valid(text) || slices.Contains(text, 0) {
		return nil, &Problem{Message: "the file is not UTF-8 text; save it as UTF-8"}
	}
	source := strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n")
	tokens := lexer.Tokenize(source)
	if err := checkCost(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, problemAt(syntax.GetToken(), syntax.GetMessage()+pasteHint(source)) // the full error quotes lines, which may hold secrets
	} else if err != nil {
		return nil, &Problem{Message: "the file is not YAML"}
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(documents) == 0 {
		return nil, &Problem{Message: "the file is empty"}
	} else if len(documents) > 1 {
		return nil, problemAt(documents[1].Body.GetToken(), "a second YAML document starts here; join the two")
	}
	t := &yamlTree{anchors: map[string]ast.Node{}}
	return t.node(documents[0].Body, 0), t.err
}

// pasteHint names what a file copied from a page or a chat tends to have, and an editor does not show.
func pasteHint(source string) string {
	for i, line := range strings.Split(source, "\n") {
		switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", i+1)
		case strings.Contains(indent, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, and YAML takes only spaces", i+1)
		case strings.Contains(line, "\u00A0"):
			return fmt.Sprintf("; line %d has a no-break space, where YAML needs a plain one", i+1)
		}
	}
	return ""
}

func problemAt(at *token.Token, message string) error {
	if at == nil {
		return &Problem{Message: message}
	}
	return &Problem{Line: at.Position.Line, Column: at.Position.Column, Message: message}
}

// yamlTree converts one document, and keeps its first mistake.
type yamlTree struct {
	anchors       map[string]ast.Node
	values, bytes int
	err           error
}

func (t *yamlTree) fail(at ast.Node, message string) {
	if t.err == nil {
		t.err = problemAt(at.GetToken(), message)
	}
}

func (t *yamlTree) node(from ast.Node, depth int) *json5.Node {
	at := from.GetToken().Position
	n := &json5.Node{Line: at.Line, Column: at.Column}
	if t.values++; t.values > maxYAMLValues {
		t.fail(from, tooManyYAMLValues+", with keys and all that aliases repeat")
	} else if depth > maxYAMLDepth {
		t.fail(from, tooDeepYAML)
	}
	if t.err != nil {
		return n
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		t.anchors[from.Name.GetToken().Value] = from.Value
		return t.node(from.Value, depth+1)
	case *ast.AliasNode:
		if anchored := t.anchors[from.Value.GetToken().Value]; anchored != nil {
			return t.node(anchored, depth+1)
		}
		t.fail(from, "a value that starts with * is an alias, and this one has no anchor; put quotes around a pattern")
	case *ast.TagNode:
		if from.Start.Value == "!!str" {
			return t.node(from.Value, depth+1)
		}
		t.fail(from, "a value that starts with ! is a tag, and tags are not read; put quotes around it")
	case *ast.MappingNode:
		n.Kind = json5.Object
		t.members(n, from, depth)
	case *ast.SequenceNode:
		n.Kind = json5.Array
		for _, value := range from.Values {
			n.Children = append(n.Children, t.node(value, depth+1))
		}
	case *ast.NullNode:
	case *ast.BoolNode, *ast.IntegerNode:
		n.Kind, n.Text = json5.String, from.GetToken().Value
		if same, err := json5.Parse([]byte(n.Text)); err == nil && same.Text == n.Text {
			n.Kind = same.Kind
		}
	case *ast.LiteralNode:
		n.Kind, n.Text = json5.String, from.Value.Value
	case ast.ScalarNode:
		n.Kind, n.Text = json5.String, from.GetToken().Value
	default:
		t.fail(from, "this form of YAML is not read; write plain keys, lists and values")
	}
	if t.bytes += len(n.Text); t.bytes > maxYAMLBytes {
		t.fail(from, "the values, with all that aliases repeat, are over the limit of 1 MB")
	}
	return n
}

func (t *yamlTree) members(n *json5.Node, from *ast.MappingNode, depth int) {
	var merged []*json5.Node
	for _, pair := range from.Values {
		switch value := t.node(pair.Value, depth+1); {
		case !pair.Key.IsMergeKey():
			key := t.node(pair.Key, depth+1)
			if value.Key, value.Line, value.Column = key.Text, key.Line, key.Column; n.Get(value.Key) != nil {
				t.fail(pair.Key, "this key is given twice")
			}
			n.Children = append(n.Children, value)
		case value.Kind == json5.Array:
			merged = append(merged, value.Children...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		if source.Kind != json5.Object {
			t.fail(from, "<< takes a mapping, or a list of them")
		}
		for _, member := range source.Children {
			if n.Get(member.Key) == nil {
				n.Children = append(n.Children, member)
			}
		}
	}
}
