package foreign

import (
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

// All of these accept a nil node, which stands for an absent key.

func children(n *json5.Node) []*json5.Node {
	if n == nil {
		return nil
	}
	return n.Children
}

func text(n *json5.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func is(n *json5.Node, word string) bool { return strings.EqualFold(text(n), word) }

func isKind(n *json5.Node, kind json5.Kind) bool { return n != nil && n.Kind == kind }

func isSet(n *json5.Node) bool { return n != nil && n.Kind != json5.Null }

func has(n *json5.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
}

func anyHas(section *json5.Node, keys ...string) bool {
	return slices.ContainsFunc(children(section), func(n *json5.Node) bool { return has(n, keys...) })
}

func anyIs(section *json5.Node, key string, words ...string) bool {
	return slices.ContainsFunc(children(section), func(n *json5.Node) bool { return lists(words, strings.TrimSpace(text(n.Get(key)))) })
}

// anyCase is Get for keys that match in any case.
func anyCase(n *json5.Node, path ...string) *json5.Node {
	for _, key := range path {
		i := slices.IndexFunc(children(n), func(c *json5.Node) bool { return strings.EqualFold(c.Key, key) })
		if i < 0 {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

// take removes some members, and returns the first that was there.
func take(n *json5.Node, keys ...string) (first *json5.Node) {
	for _, key := range keys {
		if first == nil {
			first = n.Get(key)
		}
		n.Remove(key)
	}
	return first
}

// put stores a value, unless it is nil or something that is no object is in the
// way, which the entry's reader then reports.
func put(n *json5.Node, value any, path ...string) {
	if node, isNode := value.(*json5.Node); !isNode || node != nil {
		_ = n.Put(path, value)
	}
}

// eachString visits the strings below n, with the keys that lead to each.
func eachString(n *json5.Node, path []string, visit func(path []string, n *json5.Node)) {
	if n.Kind == json5.String {
		visit(path, n)
	}
	for _, child := range n.Children {
		at := path
		if n.Kind == json5.Object {
			at = append(slices.Clip(path), child.Key)
		}
		eachString(child, at, visit)
	}
}

// members returns the members of a section that must be an object, if it is there.
func (r *reading) members(n *json5.Node) []*json5.Node {
	if isSet(n) && n.Kind != json5.Object {
		r.fail(n, "%s must be an object, with a name for each item", n.Key)
		return nil
	}
	return children(n)
}

// list reads the names of an access rule. It is nil only if the rule is absent.
func (r *reading) list(n *json5.Node) []string {
	if !isSet(n) {
		return nil
	}
	names, items := []string{}, n.Children
	if n.Kind != json5.Array {
		items = []*json5.Node{n}
	}
	for _, item := range items {
		if item.Kind != json5.String && item.Kind != json5.Number {
			r.fail(item, "%s must be a list of names", n.Key)
		} else if name := strings.TrimSpace(item.Text); name != "" {
			names = append(names, name)
		}
	}
	return names
}
