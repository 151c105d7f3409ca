package schema

import (
	"strings"
	"testing"
)

// FuzzCheck checks any arguments against any schema. That ends, with one short line or none.
func FuzzCheck(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/n"}},"required":["a"],"$defs":{"n":{"anyOf":[{"type":"integer","multipleOf":2},{"pattern":"^a"}]}}}`, `{"a":3}`)
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"items":{"$ref":"#/$defs/a"}}}}`, `[[1]]`)
	f.Add(`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"enum":[1]}],"uniqueItems":true,"dependencies":{"a":["b"]}}`, `[{},{}]`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		if complaint := Compile([]byte(schema)).Check([]byte(arguments)); len(complaint) > 500+len("…") || strings.Contains(complaint, "\n") {
			t.Fatalf("got %q", complaint)
		}
	})
}
