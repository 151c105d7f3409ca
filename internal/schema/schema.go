// Package schema says how arguments differ from a tool's input schema.
package schema

import (
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"mcpconsole/internal/plain"
)

// Checker is a compiled schema. A nil one finds fault with nothing.
type Checker struct{ schema *jsonschema.Resolved }

const (
	draft7 = "http://json-schema.org/draft-07/schema#"
	// maxNodes bounds a schema with its references written out, and so the work of a check.
	maxNodes = 20_000
)

// Compile returns nil for a schema that it cannot use: one that is recursive,
// has a lookahead pattern, or refers to another document, which is never loaded.
func Compile(raw []byte) *Checker {
	x := expander{room: maxNodes}
	if json.Unmarshal(raw, &x.root) != nil {
		return nil
	}
	expanded, err := json.Marshal(x.expand(x.root))
	var schema jsonschema.Schema
	if err != nil || x.room < 0 || json.Unmarshal(expanded, &schema) != nil {
		return nil
	}
	if schema.Schema != draft7 {
		schema.Schema = "" // the validator would fail every value under a draft that it does not know
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil
	}
	return &Checker{resolved}
}

// expander writes references out. Left in, a few of them could keep the
// validator busy for ever. room falls below zero if the schema is unusable.
type expander struct {
	root any
	room int
}

func (x *expander) expand(node any) any {
	if x.room--; x.room < 0 {
		return nil
	}
	switch node := node.(type) {
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			items[i] = x.expand(item)
		}
		return items
	case map[string]any:
		members, referred := map[string]any{}, []any{}
		for key, value := range node {
			if ref, isText := value.(string); isText && (strings.EqualFold(key, "$ref") || strings.EqualFold(key, "$dynamicRef")) {
				referred = append(referred, x.expand(x.follow(ref)))
			} else {
				members[key] = x.expand(value)
			}
		}
		if len(referred) > 0 {
			return map[string]any{"allOf": append(referred, members)}
		}
		return members
	}
	return node
}

func (x *expander) follow(ref string) any {
	pointer, local := strings.CutPrefix(ref, "#/")
	node := x.root
	for key := range strings.SplitSeq(pointer, "/") {
		members, _ := node.(map[string]any)
		node = members[key]
	}
	if !local || node == nil {
		x.room = -1
	}
	return node
}

// Check returns the first thing that is wrong with the arguments, or nothing.
func (c *Checker) Check(arguments []byte) string {
	var value any
	if c == nil || json.Unmarshal(arguments, &value) != nil {
		return ""
	}
	if err := c.schema.Validate(value); err != nil {
		return plain.Line(strings.TrimPrefix(err.Error(), "validating root: "), 500)
	}
	return ""
}
