package main

import (
	"context"
	"slices"

	"mcpconsole/internal/wire"
)

// person is the client behind the console, and accepts every form as it is offered.
type person struct{}

func (person) Notify(string, wire.Object) {}

func (person) Ask(_ context.Context, requests wire.Object) wire.Reply {
	answers := wire.Object{}
	for _, request := range requests {
		form := wire.Open(request.Value).Open("params").Open("requestedSchema")
		answers = answers.With(request.Name, wire.Object{{Name: "action", Value: wire.Quote("accept")}, {Name: "content", Value: sample(form)}}.Raw())
	}
	return wire.Result(answers)
}

var samples = map[string]string{"string": `"text"`, "number": "2", "integer": "2", "boolean": "true", "array": "[]", "object": "{}"}

// sample fills in an object schema with its defaults, and with any value where one is required.
func sample(schema wire.Object) wire.Raw {
	values := wire.Object{}
	for _, property := range schema.Open("properties") {
		rule := wire.Open(property.Value)
		required := slices.ContainsFunc(wire.Elements(schema.Get("required")), func(name wire.Raw) bool { return wire.Text(name) == property.Name })
		if preset := rule.Get("default"); preset != nil {
			values = values.With(property.Name, preset)
		} else if value, known := samples[rule.Text("type")]; required && known {
			values = values.With(property.Name, wire.Raw(value))
		}
	}
	return values.Raw()
}
