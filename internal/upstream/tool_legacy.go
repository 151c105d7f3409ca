package upstream

import (
	"errors"
	"net/url"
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

// compiles reports whether a schema describes an object, by known types and references that lead somewhere.
func compiles(schema wire.Raw) bool {
	return wire.Open(schema).Text("type") == "object" && wire.WalkSchema(schema, func(node wire.Object, _ []string, _ bool) error {
		if kind, ref := node.Text("type"), node.Text("$ref"); kind != "" && !slices.Contains(schemaTypes, kind) || !resolves(schema, ref) {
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
