package e2e

import (
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestRemovingAServerKeepsASecretThatOnlyAnOverrideReads(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"heir": stdioMock(t, mock.Options{})}))
	c.replaceServer("first", stdioMock(t, mock.Options{}, object{"env": object{"TOKEN": "the-shared-token", "OTHER_TOKEN": "its-very-own-token"}}))
	mustHold(t, c.run("secrets", "list"), "first.TOKEN", "first.OTHER_TOKEN")
	c.env = []string{"CONSOLE_mcp__servers__heir__env__TOKEN=${secret:first.TOKEN}"}
	c.restart()
	c.run("mcp", "remove", "first")
	mustNotHold(t, c.run("secrets", "list"), "first.OTHER_TOKEN")
	c.restart() // a process that runs has the value already
	mustHold(t, c.run("mcp", "call", "heir", "process"), "TOKEN=the-shared-token")
}

func TestRemovingTheModelUnderAnOverride(t *testing.T) {
	t.Parallel()
	address := serveHTTP(t, http.NotFoundHandler())
	c := startConsole(t, nil)
	c.api("PUT", "/model", object{"baseUrl": address, "name": "small", "apiKey": "the-typed-key"})
	key := fromJSON[struct{ Secrets []struct{ Name string } }](t, c.api("GET", "/secrets", nil)).Secrets[0].Name
	before := c.document()
	// Also when the override only repeats the document, the model would stay.
	for variable, value := range map[string]string{"CONSOLE_model__name": "small", "CONSOLE_model__baseUrl": address + "/other"} {
		c.env = []string{variable + "=" + value}
		c.restart()
		if status, text := c.apiAs(c.adminToken(), "DELETE", "/model", nil); status != http.StatusConflict || lacks(text, variable) != nil || c.document() != before {
			t.Fatalf("HTTP %d: %s, and the document is %s", status, text, c.document())
		}
		mustHold(t, c.run("secrets", "list"), key)
	}

	c.env = []string{"CONSOLE_env__KEY=${secret:" + key + "}"}
	c.restart()
	c.api("DELETE", "/model", nil)
	mustNotHold(t, c.document(), "small", key)
	mustHold(t, c.run("secrets", "list"), key)
	c.env = nil
	c.restart()
	c.api("DELETE", "/model", nil)
	mustNotHold(t, c.run("secrets", "list"), key)
}

func TestSharingIsNotAskedOfAServerThatOnlyTheEnvironmentDefines(t *testing.T) {
	t.Parallel()
	entry := stdioMock(t, mock.Options{})
	c := startConsole(t, withServers(object{"written": entry}), "CONSOLE_mcp__servers__outside="+toJSON(entry))
	c.await("outside", "connected")
	change := object{"audiences": object{"team": object{"mode": "all"}}}
	mustHold(t, c.api("POST", "/access/preview", change), `"askSharing":["written"]`)
	c.api("POST", "/access", merged(change, object{"sharing": object{"written": "shared"}}))
	mustNotHold(t, c.document(), "outside")
	mustHold(t, c.connect(c.newToken("ci", object{"audience": "team"}), modern).call("outside__echo", nil), "arguments")
}
