package e2e

import (
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestANewServerLeavesTheSecretOfARenamedOneAlone(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	save := func(token string) {
		c.replaceServer("billing", stdioMock(t, mock.Options{}, object{"env": object{"TOKEN": token}}))
	}
	save("the-first-token")
	source := fromJSON[struct{ Text, Version string }](t, c.api("GET", "/document", nil))
	c.api("PUT", "/document", object{"text": strings.Replace(source.Text, `"billing"`, `"archive"`, 1), "version": source.Version})

	for _, token := range []string{"the-second-token", "the-third-token"} {
		save(token)
		mustHold(t, c.run("mcp", "call", "billing", "process"), token)
		mustHold(t, c.run("mcp", "call", "archive", "process"), "the-first-token")
	}
	mustNotHold(t, c.run("secrets", "list"), "TOKEN.3")
}

func TestRemovingAServerTakesItsOwnApprovalModesOnly(t *testing.T) {
	t.Parallel()
	workspace, off := t.TempDir(), object{"command": "x", "enabled": false}
	c := startConsole(t, merged(withServers(object{"notes": off, "1vault": off, "1vault__old": off}), object{
		"agents": object{"a": object{"workspace": workspace}},
		"audiences": object{"personal": object{"toolOverrides": object{
			"notes/echo": "deny", "notes__raw": "allow", "1vault__old__read": "allow", "mcp-1vault__read": "allow",
		}}},
	}))
	c.acceptFile(writeAgentFile(t, workspace, "notes", mock.Options{}, ""))
	cl := c.connect(c.newToken("a", object{"agent": "a"}), modern)
	mustNotHold(t, strings.Join(cl.toolNames(), " "), "__echo")

	c.run("mcp", "remove", "notes")
	c.run("mcp", "remove", "1vault")
	cl.awaitTool("notes__recall", true)
	mustNotHold(t, strings.Join(cl.toolNames(), " "), "__echo")
	mustHold(t, c.document(), "1vault__old__read")
	mustNotHold(t, c.document(), "notes__raw", "mcp-1vault")
}
