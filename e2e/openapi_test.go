package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mcpconsole/e2e/mock"
)

type apiContent struct {
	Content map[string]struct{ Schema jsonschema.Schema }
}

func (c apiContent) schemaName() string {
	return strings.TrimPrefix(c.Content["application/json"].Schema.Ref, "#/components/schemas/")
}

// The description is refused while a route has no line, and the console's log then names the route.
func TestOpenAPIMatchesWhatEachRouteTakesAndAnswers(t *testing.T) {
	c := startConsole(t, withServers(object{"one": stdioMock(t, mock.Options{Library: "a"}, object{"env": object{"KEY": "${secret:one}"}})}))
	c.run("secrets", "set", "one", "some-value")
	c.await("one", "connected")
	c.newToken("one")
	c.run("mcp", "call", "one", "echo")
	spec := fromJSON[struct {
		Paths map[string]map[string]struct {
			RequestBody apiContent
			Responses   map[string]apiContent
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](t, c.api("GET", "/openapi.json", nil))

	answered := 0
	for _, method := range []string{"get", "post", "put", "patch", "delete"} {
		for route, operations := range spec.Paths {
			op, exists := operations[method]
			if !exists || op.Responses["200"].schemaName() == "" {
				continue
			}
			path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(route, "/revisions/{id}", "/revisions/0", 1), "one")
			// A route that reads a body names the body's type when it refuses an unknown member.
			status, text := c.apiAs(c.adminToken(), strings.ToUpper(method), path, object{"stranger": 1})
			body := strings.TrimSuffix(op.RequestBody.schemaName(), ".Body")
			if strings.Contains(text, "stranger") != (body != "") || !strings.Contains(text, body) {
				t.Errorf("%s %s is said to take %q, but answered %s", method, route, body, text)
			}
			if body != "" {
				status, text = c.apiAs(c.adminToken(), strings.ToUpper(method), path, object{})
			}
			response := op.Responses["default"]
			if status == http.StatusOK {
				response, answered = op.Responses["200"], answered+1
			}
			schema, err := spec.Components.Schemas[response.schemaName()].Resolve(nil)
			must(t, err)
			var value any
			must(t, json.Unmarshal([]byte(text), &value))
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s %s: %.600v", method, route, err)
			}
		}
	}
	if answered < 30 {
		t.Errorf("only %d routes gave a result to check", answered)
	}
}
