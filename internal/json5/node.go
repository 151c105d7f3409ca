// Package json5 reads JSON5 into a tree that knows where everything stands,
// and edits the text without disturbing its comments or layout. Its errors
// never quote a value, since values may be secrets.
package json5

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Node is one value, with its key if it is a member of an object.
type Node struct {
	Kind Kind
	Key  string
	// Text is a string's content, or any other scalar as JSON spells it.
	// Infinity and NaN, which JSON lacks, keep their own spelling.
	Text     string
	Children []*Node
	// Start and End are the byte offsets of the value.
	Start, End int
	// Line and Column, counted from 1, locate the key, or the value if it has none.
	Line, Column int

	from  int // offset of the key, or Start
	comma int // offset of the comma that follows, or 0
}

// Get follows keys down from n. It returns nil if one is missing or n is nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n == nil || n.Kind != Object {
			return nil
		}
		i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

// Put stores a Go value, or a *Node, at path, and creates missing parents.
func (n *Node) Put(path []string, value any) error {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return fmt.Errorf("encode the new value: %w", err)
	}
	fresh, err := Parse(data)
	if err != nil {
		return err
	}
	for _, key := range path {
		if n.Kind != Object && n.Kind != Null {
			return &Error{n.Line, n.Column, fmt.Sprintf("this must be an object to hold %q", key)}
		}
		n.Kind, n.Text = Object, ""
		child := n.Get(key)
		if child == nil {
			child = &Node{Key: key}
			n.Children = append(n.Children, child)
		}
		n = child
	}
	n.Kind, n.Text, n.Children = fresh.Kind, fresh.Text, fresh.Children
	return nil
}

// Remove deletes the member at path, if there is one.
func (n *Node) Remove(path ...string) {
	if gone := n.Get(path...); gone != nil && len(path) > 0 {
		parent := n.Get(path[:len(path)-1]...)
		parent.Children = slices.DeleteFunc(parent.Children, func(c *Node) bool { return c == gone })
	}
}

// Equal reports whether two trees hold the same values in the same order.
func (n *Node) Equal(other *Node) bool {
	return n.Kind == other.Kind && n.Text == other.Text &&
		slices.EqualFunc(n.Children, other.Children, func(a, b *Node) bool { return a.Key == b.Key && a.Equal(b) })
}

// JSON returns the value as compact JSON, with its order and digits kept.
// Infinity and NaN become null.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

// MarshalJSON lets a node stand wherever a Go value is encoded.
func (n *Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case String:
		return appendQuoted(out, n.Text)
	case Array, Object:
		opener, closer := n.brackets()
		out = append(out, opener...)
		for i, child := range n.Children {
			if i > 0 {
				out = append(out, ',')
			}
			if n.Kind == Object {
				out = append(appendQuoted(out, child.Key), ':')
			}
			out = child.appendJSON(out)
		}
		return append(out, closer...)
	}
	if n.Kind == Null || n.Text == "NaN" || n.Text == "Infinity" || n.Text == "-Infinity" {
		return append(out, "null"...)
	}
	return append(out, n.Text...)
}

func (n *Node) brackets() (opener, closer string) {
	if n.Kind == Object {
		return "{", "}"
	}
	return "[", "]"
}

func appendQuoted(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // fails only on invalid UTF-8, which it has replaced
	return out
}
