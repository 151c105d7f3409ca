package api

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"mcpconsole/internal/foreign"
	"mcpconsole/internal/version"
	"mcpconsole/internal/wire"
)

// operation is what a route's handler cannot tell about itself.
type operation struct {
	summary string
	body    reflect.Type
	// query lists the parameters, separated by spaces.
	query string
	// progress is set if the route can send Progress lines, and media if it does not answer in JSON.
	progress bool
	media    string
}

// inspector asks a handler made by Serve for its result type, in place of running it.
type inspector struct {
	http.ResponseWriter
	result reflect.Type
}

type object = map[string]any

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// OpenAPI returns the handler that describes routes, once they are all added.
func OpenAPI(routes chi.Routes) func(*API, *Request) (wire.Raw, error) {
	document := sync.OnceValues(func() (wire.Raw, error) { return describe(routes) })
	return func(*API, *Request) (wire.Raw, error) { return document() }
}

func describe(routes chi.Routes) (wire.Raw, error) {
	paths, schemas, described := map[string]object{}, components{}, 0
	err := chi.Walk(routes, func(method, route string, handler http.Handler, _ ...func(http.Handler) http.Handler) (err error) {
		op, known := operations[method+" "+route]
		if !known {
			return fmt.Errorf("%s %s needs a line in api.operations", method, route)
		} else if paths[route] == nil {
			paths[route] = object{}
		}
		described++
		paths[route][strings.ToLower(method)], err = op.describe(route, handler, schemas)
		return err
	})
	if err != nil {
		return nil, err
	} else if described != len(operations) {
		return nil, fmt.Errorf("api.operations has %d lines for %d routes", len(operations), described)
	}
	return json.Marshal(object{
		"openapi": "3.1.0", "info": object{"title": "MCP Console", "version": version.Number},
		"servers": []object{{"url": "/api/v1"}}, "security": []object{{"token": []string{}}}, "paths": paths,
		"components": object{"schemas": schemas, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, json.Deterministic(true))
}

func (op operation) describe(route string, handler http.Handler, schemas components) (_ object, err error) {
	content := func(t reflect.Type, isBody bool) object {
		ref, failed := schemas.add(t, isBody)
		if failed != nil {
			err = failed
		}
		return object{"application/json": object{"schema": object{"$ref": ref}}}
	}
	parameters, text := []object{}, object{"type": "string"}
	for _, m := range pathParameter.FindAllStringSubmatch(route, -1) {
		parameters = append(parameters, object{"name": m[1], "in": "path", "required": true, "schema": text})
	}
	for name := range strings.FieldsSeq(op.query) {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	answer := object{op.media: object{"schema": text}}
	if op.media == "" {
		asked := &inspector{}
		handler.ServeHTTP(asked, nil)
		answer = content(asked.result, false)
	}
	if op.progress {
		answer[ProgressType] = object{"schema": object{"type": "string", "description": `Lines of {"progress": …}, then the result.`}}
	}
	described := object{"summary": op.summary, "parameters": parameters, "responses": object{
		"200":     object{"description": "Done.", "content": answer},
		"default": object{"description": "Refused, or failed.", "content": content(reflect.TypeFor[Failure](), false)},
	}}
	if op.body != nil {
		described["requestBody"] = object{"content": content(op.body, true)}
	}
	return described, err
}

type components map[string]*jsonschema.Schema

// add returns the reference to a type's schema. In a body, no member is required: the operation says what it lacks.
func (c components) add(t reflect.Type, isBody bool) (ref string, err error) {
	name := t.String()
	if isBody {
		name += ".Body"
	}
	c[name], err = jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[wire.Raw]():  {Description: "Any JSON value."},
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
		// The generator cannot follow a type that holds itself.
		reflect.TypeFor[[]foreign.File](): {Type: "array", Description: "More files, each with the members of the first."},
	}})
	if isBody {
		loosen(c[name])
	}
	return "#/components/schemas/" + name, err
}

func loosen(schema *jsonschema.Schema) {
	if schema != nil {
		schema.Required = nil
		loosen(schema.Items)
		loosen(schema.AdditionalProperties)
		for _, property := range schema.Properties {
			loosen(property)
		}
	}
}
