package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckNamesTheFault(t *testing.T) {
	for _, draft := range []string{"", draft7, "http://json-schema.org/draft-04/schema#", "https://json-schema.org/draft/2020-12/schema"} {
		checker := Compile([]byte(`{"$schema":"` + draft + `","type":"object","required":["at"],"additionalProperties":false,
			"properties":{"at":{"$ref":"#/$defs/place"},"$ref":{"type":"integer"},"mail":{"type":"string","format":"email"}},
			"$defs":{"place":{"type":"object","properties":{"city":{"type":"string"}}}}}`))
		for arguments, want := range map[string]string{
			`{"at":{},"$ref":12345678901234567890,"mail":"formats are not enforced"}`: "",
			`{}`:                 `"at"`,
			`{"at":{"city":7}}`:  "city",
			`{"at":{},"more":1}`: "more",
		} {
			if got := checker.Check([]byte(arguments)); !strings.Contains(got, want) || (got == "") != (want == "") {
				t.Errorf("under %q, %s gives %q", draft, arguments, got)
			}
		}
	}
}

func TestUnusableSchemasAreNotCompiled(t *testing.T) {
	doubling := `"d40":{}`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, schema := range []string{
		`{"$ref":"#"}`,
		`{"$ref":"#/$defs/a","$defs":{"a":{"$ref":"#/$defs/a"}}}`,
		`{"$ref":"#/$defs/d0","$defs":{` + doubling + `}}`,
		`{"$ref":"#/$defs/absent"}`,
		`{"$ref":"file://` + t.TempDir() + `/schema.json"}`,
		`{"properties":{"a":{"pattern":"^(?!x)"}}}`,
		`{"required":true}`,
	} {
		if Compile([]byte(schema)) != nil {
			t.Errorf("%.80s was compiled", schema)
		}
	}
}
