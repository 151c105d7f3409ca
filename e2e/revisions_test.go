package e2e

import (
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestALegacyClientGetsOnlyAnObjectAsStructuredContent(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Modern: true})}))
	c.await("m", "connected")
	const start, text = `{"resultType":"complete","content":`, `[{"type":"text","text":"[1.10]"}]`
	for sent, want := range map[string]string{
		start + text + `,"structuredContent":[1.10]}`: start + text + `}`,
		start + `[],"structuredContent":[1.10]}`:      start + text + `}`,
		start + `[],"structuredContent":{"n":1.10}}`:  start + `[],"structuredContent":{"n":1.10}}`,
	} {
		for era, want := range map[string]string{legacy: want, modern: sent} {
			if got := c.client(era).result("tools/call", toolCall("m__raw", object{"result": sent})); got != want {
				t.Errorf("%s: got %s, want %s", era, got, want)
			}
		}
	}
}

func TestTheOldestRevisionCompletesWithoutDeclaringIt(t *testing.T) {
	t.Parallel()
	server := func(revision string) object {
		hello := `{"protocolVersion":"` + revision + `","capabilities":{"tools":{},"prompts":{}},"serverInfo":{"name":"m","version":"1"}}`
		return stdioMock(t, mock.Options{Library: "asked", Results: map[string]string{"initialize": hello}})
	}
	c := startConsole(t, withServers(object{"oldest": server("2024-11-05"), "later": server("2025-03-26")}))
	for name, want := range map[string]string{"oldest": `"values":["asked `, "later": `"values":[]`} {
		c.await(name, "connected")
		mustHold(t, c.client(legacy).result("completion/complete", object{
			"ref": object{"type": "ref/prompt", "name": name + "__greet"}, "argument": object{"name": "who", "value": ""},
		}), want)
	}
}

func TestAStreamIsRefusedForABadRevisionOrToken(t *testing.T) {
	t.Parallel()
	cl := startConsole(t, withServers(object{})).client(legacy)
	refusal := func(headers map[string]string) (int, string) {
		response, err := cl.open(t.Context(), http.MethodGet, "", headers)
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode, response.Header.Get("WWW-Authenticate")
	}
	if status, _ := refusal(map[string]string{"Mcp-Protocol-Version": "1999-01-01"}); status != http.StatusBadRequest {
		t.Errorf("an unknown revision got HTTP %d", status)
	}
	cl.token = "mcc_wrong"
	_, challenge := refusal(nil)
	mustHold(t, challenge, `error="invalid_token"`)
}

func TestEveryRouteReadsABearerTokenAlike(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{}))
	get := func(path, authorization string) (int, string) {
		response, err := (&client{url: c.url + path}).open(t.Context(), http.MethodGet, "", map[string]string{"Authorization": authorization})
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode, response.Header.Get("WWW-Authenticate")
	}
	for _, path := range []string{"/mcp", "/api/v1/servers", "/metrics"} {
		for sent, want := range map[string]string{"": `Bearer realm="mcp-console"`, "Bearer wrong": `Bearer realm="mcp-console", error="invalid_token"`} {
			if status, challenge := get(path, sent); status != http.StatusUnauthorized || challenge != want {
				t.Errorf("%s with %q: HTTP %d %s", path, sent, status, challenge)
			}
		}
	}
	if status, _ := get("/api/v1/servers", "bearer  "+c.adminToken()); status != http.StatusOK {
		t.Errorf("a token after two spaces got HTTP %d", status)
	}
}
