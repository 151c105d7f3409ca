package handlers

import (
	"net/http"
	"net/url"
	"testing"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

func TestGeneratedFormsPostExactJSON(t *testing.T) {
	arguments, ok := schemaArguments(wire.Open(wire.Raw(`{"required": ["text"], "properties": {
		"text": {"type": "string"}, "id": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
		"flag": {"type": ["boolean", "null"]}, "size": {"type": "string", "enum": ["s", "m"]}, "tags": {"type": "array"}, "any": true}}`)))
	if !ok {
		t.Fatal("the schema got no form")
	}
	for form, want := range map[string]string{
		``:                             `{"text":""}`,
		`arg:text=+007+`:               `{"text":" 007 "}`,
		`arg:id=12345678901234567891`:  `{"text":"","id":12345678901234567891}`,
		`arg:flag=false&arg:size="m"`:  `{"text":"","flag":false,"size":"m"}`,
		`arg:tags=[1e400]&arg:any="a"`: `{"text":"","tags":[1e400],"any":"a"}`,
		`arg:id=1.5`:                   `fault in arg:id`,
		`arg:tags=1,"admin":true`:      `fault in arg:tags`,
	} {
		posted, _ := url.ParseQuery(form)
		values, err := postedArguments(&Exchange{r: &http.Request{PostForm: posted}}, arguments)
		got := string(values.Raw())
		if err != nil {
			got = "fault in " + fault.From(err).Field
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", form, got, want)
		}
	}
}

func TestSchemasThatAFormCannotExpress(t *testing.T) {
	for _, schema := range []string{`{"$ref": "#/$defs/a"}`, `{"oneOf": [{}, {}]}`, `{"type": "object", "additionalProperties": true}`} {
		if _, ok := schemaArguments(wire.Open(wire.Raw(schema))); ok {
			t.Errorf("%s got a form", schema)
		}
	}
}
