package upstream

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/wire"
)

// Tool is one tool of a server. It is immutable.
type Tool struct {
	Name       string
	Definition wire.Object
	Hints      Hints
	Mirror     []wire.ParamHeader
	// Fault says why the tool is withheld: clients would reject the whole list over it.
	Fault string
}

// Hints are a tool's annotations. Nil means that the server did not say.
type Hints struct {
	ReadOnly    *bool `json:"readOnly,omitempty"`
	Destructive *bool `json:"destructive,omitempty"`
	Idempotent  *bool `json:"idempotent,omitempty"`
	OpenWorld   *bool `json:"openWorld,omitempty"`
}

// GobEncode keeps a hint of false apart from none between replicas, as gob alone would not.
func (h Hints) GobEncode() ([]byte, error) { return json.Marshal(h) }

// GobDecode undoes GobEncode.
func (h *Hints) GobDecode(data []byte) error { return json.Unmarshal(data, h) }

// NewTool reads a tool's definition.
func NewTool(definition wire.Object) *Tool {
	t := &Tool{Name: definition.Text("name"), Definition: definition}
	annotations := definition.Open("annotations")
	hint := func(name string) *bool {
		value := annotations.Get(name)
		if kind := value.Kind(); kind == 't' || kind == 'f' {
			return new(kind == 't')
		} else if value != nil {
			t.Fault = fmt.Sprintf("Its annotation %s is not true or false.", name)
		}
		return nil
	}
	t.Hints = Hints{hint("readOnlyHint"), hint("destructiveHint"), hint("idempotentHint"), hint("openWorldHint")}
	var err error
	if t.Mirror, err = wire.ParamHeaders(definition.Get("inputSchema")); err != nil {
		t.Fault = fmt.Sprintf("Its input schema is invalid: %v.", err)
	}
	t.Fault = cmp.Or(shapeFault(definition), t.Fault)
	return t
}

// shapeFault checks what the official clients check before they accept a list.
func shapeFault(definition wire.Object) string {
	schema := definition.Open("inputSchema")
	if schema.Text("type") != "object" {
		return `Its input schema lacks "type": "object" at the root, which MCP requires.`
	}
	for _, property := range schema.Open("properties") {
		if property.Value.Kind() != '{' && booleanSchemas[string(property.Value)] == "" {
			return fmt.Sprintf("The schema of its argument %q is not a schema.", property.Name)
		}
	}
	if definition.Open("execution").Text("taskSupport") == "required" {
		return "It runs only as an MCP task, which the console does not relay."
	}
	return ""
}

// Hash identifies the definition, whatever its spacing and order of members.
func (t *Tool) Hash() string {
	canonical := t.Definition.Raw()
	_ = canonical.Canonicalize(wire.Lenient) // if it cannot be, the bytes as they came will do
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:16])
}

var schemaTypes = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

// Warnings lists what common model APIs will reject in the input schema.
func (t *Tool) Warnings() (warnings []string) {
	_ = wire.WalkSchema(t.Definition.Get("inputSchema"), func(node wire.Object, path []string, direct bool) error {
		where := cmp.Or(strings.Join(path, "."), "The schema")
		warn := func(format string, args ...any) {
			if text := where + " " + fmt.Sprintf(format, args...); !slices.Contains(warnings, text) {
				warnings = append(warnings, text)
			}
		}
		switch kind := node.Text("type"); {
		case kind == "array" && node.Get("items") == nil:
			warn("is an array without items, which OpenAI and Gemini reject.")
		case kind != "" && !slices.Contains(schemaTypes, kind):
			warn("has the type %q, which JSON Schema does not know and model APIs reject.", kind)
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
			if direct && len(path) == 0 && node.Get(keyword) != nil {
				warn("has %s at its root, which OpenAI and Anthropic reject.", keyword)
			}
		}
		if direct && len(path) == 1 && (len(where) > 64 || strings.ContainsFunc(where, oddInName)) {
			warn("is a property name that Anthropic rejects: it allows up to 64 letters, digits and _ . -")
		}
		return nil
	})
	if output := t.Definition.Get("outputSchema"); output != nil && !compiles(output) {
		warnings = append(warnings, "Clients before MCP "+wire.Modern+" would reject its output schema, so they get the tool without it.")
	}
	return warnings
}

func oddInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-", r)
}
