// Package schema says how arguments differ from a tool's input schema.
package schema

import (
	"bytes"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpconsole/internal/plain"
)

// Checker is a compiled schema. A nil one finds fault with nothing.
type Checker struct{ schema *jsonschema.Schema }

// Compile returns nil for a schema that it cannot use, such as one with a
// lookahead pattern or with a $ref to another document, which is never loaded.
func Compile(raw []byte) *Checker {
	const address = "urn:tool:input"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err != nil || compiler.AddResource(address, document) != nil {
		return nil
	}
	compiled, err := compiler.Compile(address)
	if err != nil {
		return nil
	}
	return &Checker{compiled}
}

// Check returns what is wrong with the arguments on one line, or nothing.
func (c *Checker) Check(arguments []byte) string {
	if c == nil {
		return ""
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(arguments))
	if err == nil {
		err = c.schema.Validate(value)
	}
	misfit, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return ""
	}
	faults := make([]string, len(misfit.Causes))
	for i, cause := range misfit.Causes {
		faults[i] = strings.TrimPrefix(cause.Error(), "at '': ")
	}
	return plain.Line(strings.Join(faults, "; "), 1000)
}
