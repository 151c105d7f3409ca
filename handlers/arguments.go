package handlers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// Numbers go from the form to the server as the digits that were typed.
var numberForms = map[string]*regexp.Regexp{
	"integer": regexp.MustCompile(`^-?(0|[1-9]\d*)$`),
	"number":  regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`),
}

// schemaArguments turns an input schema into a form. It reports false if a form
// could not express the schema, which leaves raw JSON.
func schemaArguments(schema wire.Object) (arguments []views.Argument, ok bool) {
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "patternProperties"} {
		if schema.Get(keyword) != nil {
			return nil, false
		}
	}
	required := wire.Elements(schema.Get("required"))
	for _, property := range schema.Open("properties") {
		outer := wire.Open(property.Value)
		node := withoutNull(outer)
		arguments = append(arguments, views.Argument{
			Name:        property.Name,
			Description: cmp.Or(outer.Text("description"), node.Text("description")),
			Default:     literal(outer.Get("default")),
			Type:        cmp.Or(node.Text("type"), "JSON"),
			Required:    slices.ContainsFunc(required, func(name wire.Raw) bool { return wire.Text(name) == property.Name }),
			Choices:     choices(node),
		})
	}
	more := schema.Get("additionalProperties")
	return arguments, len(arguments) > 0 || more == nil || string(more) == "false"
}

// withoutNull reads "X or null", the usual spelling of an optional value, as X.
func withoutNull(node wire.Object) wire.Object {
	branches := slices.DeleteFunc(wire.Elements(node.Get("anyOf")), func(raw wire.Raw) bool { return wire.Open(raw).Text("type") == "null" })
	if len(branches) == 1 {
		return wire.Open(branches[0])
	}
	types := slices.DeleteFunc(wire.Elements(node.Get("type")), func(raw wire.Raw) bool { return wire.Text(raw) == "null" })
	if len(types) == 1 {
		return node.With("type", types[0])
	}
	return node
}

func choices(node wire.Object) (options []views.Option) {
	values := wire.Elements(node.Get("enum"))
	if node.Text("type") == "boolean" && values == nil {
		values = []wire.Raw{wire.Raw("true"), wire.Raw("false")}
	}
	for _, value := range values {
		options = append(options, views.Option{Value: string(value), Label: literal(value)})
	}
	for _, branch := range slices.Concat(wire.Elements(node.Get("oneOf")), wire.Elements(node.Get("anyOf"))) {
		titled := wire.Open(branch)
		if titled.Get("const") == nil {
			return nil
		}
		options = append(options, views.Option{Value: string(titled.Get("const")), Label: cmp.Or(titled.Text("title"), literal(titled.Get("const")))})
	}
	return options
}

// literal is a value as a person would type it.
func literal(value wire.Raw) string { return cmp.Or(wire.Text(value), string(value)) }

// postedArguments reads a generated form. An optional field that is left empty is not sent.
func postedArguments(x *Exchange, arguments []views.Argument) (wire.Object, error) {
	values := wire.Object{}
	for _, a := range arguments {
		text := x.field(a.FieldName())
		if a.Several {
			text = ticked(x, a)
		}
		value := wire.Raw(strings.TrimSpace(text))
		switch form := numberForms[a.Type]; {
		case text == "" && !a.Required:
			continue
		case a.Type == "string" && a.Choices == nil:
			value = wire.Quote(text)
		case text == "":
			return nil, fault.Field(a.FieldName(), "This argument is required.")
		case form != nil && a.Choices == nil && !form.Match(value):
			return nil, fault.Field(a.FieldName(), "This is not a valid %s.", a.Type)
		case !value.IsValid():
			return nil, fault.Field(a.FieldName(), `Write this as JSON, such as ["a", "b"] or {"key": 1}.`)
		}
		values = append(values, wire.Member{Name: a.Name, Value: value})
	}
	return values, nil
}

// ticked is the JSON list of the choices that were made. It is no text if there are none, and none need be sent.
func ticked(x *Exchange, a views.Argument) string {
	var values []string
	for i, choice := range a.Choices {
		if x.field(a.BoxName(i)) != "" {
			values = append(values, choice.Value)
		}
	}
	if values == nil && a.Default == "" && !a.Required {
		return ""
	}
	return "[" + strings.Join(values, ",") + "]"
}

// postedJSON reads the raw alternative to a generated form.
func postedJSON(x *Exchange) (wire.Raw, error) {
	value := wire.Raw(cmp.Or(strings.TrimSpace(x.field("json")), "{}"))
	if err := value.Compact(); err != nil {
		return nil, fault.Field("json", "This is not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	if value.Kind() != '{' {
		return nil, fault.Field("json", "The arguments must be one JSON object.")
	}
	return value, nil
}
