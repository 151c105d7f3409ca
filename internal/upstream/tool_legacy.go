package upstream

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/wire"
)

// ForLegacyClient fits a tool's definition to the revisions before the modern
// one, whose clients reject a whole list over one schema. It changes no meaning:
// a property of true or false is spelt as an object, and an output schema that
// such a client cannot take is left out.
func ForLegacyClient(definition wire.Object) wire.Object {
	if output := definition.Get("outputSchema"); output != nil && !compiles(output) {
		definition = definition.Without("outputSchema")
	}
	for _, name := range []string{"inputSchema", "outputSchema"} {
		schema := definition.Open(name)
		properties, respelt := schema.Open("properties"), false
		for i, property := range properties {
			if spelling, isBoolean := booleanSchemas[string(property.Value)]; isBoolean {
				properties[i].Value, respelt = wire.Raw(spelling), true
			}
		}
		if respelt {
			definition = definition.With(name, schema.With("properties", properties.Raw()).Raw())
		}
	}
	return definition
}

var booleanSchemas = map[string]string{"true": `{}`, "false": `{"not":{}}`}

// keywordKinds are the JSON types that validators insist on, by first character.
var keywordKinds = map[string]string{
	"exclusiveMinimum": "0", "exclusiveMaximum": "0", "minimum": "0", "maximum": "0", "minLength": "0", "maxLength": "0",
	"minItems": "0", "maxItems": "0", "multipleOf": "0", "required": "[", "enum": "[", "allOf": "[", "anyOf": "[", "oneOf": "[",
	"properties": "{", "pattern": `"`, "format": `"`, "$ref": `"`, "type": `"[`, "items": "{[tf", "uniqueItems": "tf", "id": "",
}

// foreignPattern finds, in a pattern whose valid escapes and classes are blanked,
// what Python or Go accept and JavaScript's Unicode mode does not.
var (
	validEscape    = regexp.MustCompile(`\\[pP]\{[\w=]+\}|\\u\{\w+\}|\\[\^$\\.*+?()[\]{}|/dDwWsSbBfnrtvcxuk0-9]`)
	validClass     = regexp.MustCompile(`\[(?:[^\]\\]|\\-)*\]|\{\d+(?:,\d*)?\}`)
	foreignPattern = regexp.MustCompile(`[\\{}[\]]|\(\?[^:=!<]|[*+?]\+`)
)

// compiles reports whether a schema describes an object, in terms that the TypeScript client's validator takes.
func compiles(schema wire.Raw) bool {
	resolved := map[string]bool{"": true}
	return wire.Open(schema).Text("type") == "object" && wire.WalkSchema(schema, func(node wire.Object, _ []string, _ bool) error {
		kind, ref := node.Text("type"), node.Text("$ref")
		resolved[ref] = resolved[ref] || resolves(schema, ref)
		mistyped := slices.ContainsFunc(node, func(m wire.Member) bool {
			kinds, checked := keywordKinds[m.Name]
			return checked && ofKind(kinds)(m.Value) == nil
		})
		pattern := validClass.ReplaceAllString(validEscape.ReplaceAllString(node.Text("pattern"), "x"), "x")
		if mistyped || !resolved[ref] || kind != "" && !slices.Contains(schemaTypes, kind) ||
			node.Get("nullable") != nil && node.Get("type") == nil || foreignPattern.MatchString(pattern) {
			return errors.ErrUnsupported
		}
		return nil
	}) == nil
}

func resolves(schema wire.Raw, ref string) bool {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return ref == "" || strings.HasPrefix(ref, "#") || strings.Contains(string(schema), `"$id"`)
	}
	for step := range strings.SplitSeq(pointer, "/") {
		step, _ = url.PathUnescape(step)
		items := wire.Elements(schema)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			schema = items[i]
		} else {
			schema = wire.Open(schema).Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return schema != nil
}
