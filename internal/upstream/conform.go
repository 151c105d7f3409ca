package upstream

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"mcpconsole/internal/wire"
)

// The official clients reject a whole list over one member of the wrong type or range, so
// such a member is dropped wherever it is optional. A valid definition comes
// through byte for byte.

// A rule returns the value to keep, or nil to drop the member.
type rule func(wire.Raw) wire.Raw

func ofKind(kinds string) rule {
	return func(value wire.Raw) wire.Raw {
		if bytes.IndexByte([]byte(kinds), byte(value.Kind())) < 0 {
			return nil
		}
		return value
	}
}

func oneOf(words ...string) rule {
	return func(value wire.Raw) wire.Raw {
		if !slices.Contains(words, wire.Text(value)) {
			return nil
		}
		return value
	}
}

func aFraction(value wire.Raw) wire.Raw {
	if n, err := strconv.ParseFloat(string(value), 64); err != nil || n < 0 || n > 1 {
		return nil
	}
	return value
}

func notNull(value wire.Raw) wire.Raw {
	if wire.IsNull(value) {
		return nil
	}
	return value
}

// members applies rules to an object, which must have the required member.
func members(required string, rules map[string]rule) rule {
	return func(value wire.Raw) wire.Raw {
		object := wire.Open(value)
		kept := conform(object, rules)
		if object == nil || required != "" && kept.Text(required) == "" {
			return nil
		} else if slices.EqualFunc(object, kept, func(a, b wire.Member) bool { return bytes.Equal(a.Value, b.Value) }) {
			return value
		}
		return kept.Raw()
	}
}

func elements(each rule) rule {
	return func(value wire.Raw) wire.Raw {
		items, kept := wire.Elements(value), []wire.Raw{}
		for _, item := range items {
			if item = each(item); item != nil {
				kept = append(kept, item)
			}
		}
		if value.Kind() != '[' {
			return nil
		} else if slices.EqualFunc(items, kept, func(a, b wire.Raw) bool { return bytes.Equal(a, b) }) {
			return value
		}
		return wire.Array(kept)
	}
}

// conform also drops a repeated member, which clients would read otherwise than the console.
func conform(object wire.Object, rules map[string]rule) wire.Object {
	kept, seen := make(wire.Object, 0, len(object)), map[string]bool{}
	for _, member := range object {
		if rule := rules[member.Name]; rule != nil {
			member.Value = rule(member.Value)
		}
		if member.Value != nil && !seen[member.Name] {
			kept, seen[member.Name] = append(kept, member), true
		}
	}
	return kept
}

var (
	aString, anObject, aBoolean = ofKind(`"`), ofKind("{"), ofKind("tf")

	annotationRules = map[string]rule{
		"title": aString, "audience": elements(oneOf("user", "assistant")), "priority": aFraction,
		// A hint of another type is kept, and withholds its tool: it may have been meant as a warning.
		"readOnlyHint": notNull, "destructiveHint": notNull, "idempotentHint": notNull, "openWorldHint": notNull,
		"lastModified": func(value wire.Raw) wire.Raw {
			if _, err := time.Parse(time.RFC3339, wire.Text(value)); err != nil {
				return nil
			}
			return value
		},
	}
	schemaRules     = map[string]rule{"properties": anObject, "required": elements(aString)}
	definitionRules = map[string]rule{
		"name": aString, "title": aString, "description": aString, "mimeType": aString, "size": ofKind("0"), "_meta": anObject,
		"annotations":  members("", annotationRules),
		"execution":    members("", map[string]rule{"taskSupport": oneOf("forbidden", "optional", "required")}),
		"inputSchema":  members("", schemaRules),
		"outputSchema": members("", schemaRules),
		"icons":        elements(members("src", map[string]rule{"mimeType": aString, "sizes": elements(aString), "theme": oneOf("light", "dark")})),
		"arguments":    elements(members("name", map[string]rule{"title": aString, "description": aString, "required": aBoolean})),
	}
)
