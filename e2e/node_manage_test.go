package e2e

import (
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestNodesServerIsSwitchedOffInTheConsole(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	m := c.startNode("laptop", object{"m": stdioMock(t, mock.Options{}), "off": stdioMock(t, mock.Options{}, object{"enabled": false})})
	c.await(onLaptop, "connected")
	admin := c.client(modern)

	c.run("mcp", "disable", "NODE:laptop/M")
	admin.mustList("")
	mustHold(t, admin.refusal("tools/call", toolCall("laptop_m__echo", nil)), "disabled")
	mustHold(t, c.refused("mcp", "enable", "node:laptop/off"), "configured on the node laptop")
	mustHold(t, c.refused("mcp", "disable", "node:laptop/other"), "no server named")

	// The switch outlasts the link, and can be flipped back without one.
	c.restart()
	c.await(onLaptop, "disabled")
	admin.mustList("")
	m.stop()
	c.await(onLaptop, "absent")
	c.run("mcp", "enable", onLaptop)
	m.dial()
	c.await(onLaptop, "connected")
	mustHold(t, admin.call("laptop_m__echo", nil), `"echo"`)

	c.run("mcp", "disable", onLaptop)
	c.run("node", "revoke", "laptop")
	mustNotHold(t, c.document(), "laptop")
	m.awaitRefusal()
}

func TestNodeKeepsItsGrantsUnderANewToken(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	m := c.startNode("laptop", object{"m": stdioMock(t, mock.Options{})})
	c.await(onLaptop, "connected")
	c.run("mcp", "tools", onLaptop, "--grant", "echo", "--audience", "team")
	team := c.connect(c.newToken("ci", object{"audience": "team"}), legacy)
	mustNotHold(t, c.api("GET", "/servers", nil), "not under mcp.servers")
	mustHold(t, c.refused("node", "rotate-token", "desk"), "no node named")

	m.token = fromJSON[struct{ Token string }](t, c.run("node", "rotate-token", "laptop", "--json")).Token
	team.mustList("")
	m.awaitRefusal()
	m.dial()
	c.await(onLaptop, "connected")
	team.mustList("", "laptop_m__echo")
}

func TestNodesServerIsPinnedInTheConsole(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	m := c.startNode("laptop", object{"m": stdioMock(t, mock.Options{}), "own": stdioMock(t, mock.Options{}, object{"pin": true})})
	c.await(onLaptop, "connected")
	mustHold(t, c.refused("mcp", "configure", "node:laptop/own", "--pin=false"), "configured on the node laptop")
	mustHold(t, c.refused("mcp", "configure", onLaptop, "--pin", "--timeout", "5"), "configured on the node laptop")
	c.run("mcp", "configure", onLaptop, "--pin")
	mustHold(t, c.document(), "pinnedOnNodes", onLaptop)

	admin := c.client(modern)
	for _, tool := range []string{"first", "second"} {
		admin.call("laptop_m__define", object{"tool": mock.Tool(tool)})
		mustHold(t, admin.refusal("tools/call", toolCall("laptop_m__"+tool, nil)), "pinned")
		if tool == "first" {
			_, accept, _ := strings.Cut(c.run("mcp", "changes", onLaptop), "console mcp changes")
			words := strings.Fields(accept)
			c.run("mcp", "changes", onLaptop, "--accept", words[len(words)-1])
		} else {
			c.run("mcp", "configure", onLaptop, "--pin=false")
		}
		mustHold(t, admin.call("laptop_m__"+tool, nil), tool)
	}
	mustNotHold(t, c.document(), "pinnedOnNodes")

	c.run("mcp", "configure", onLaptop, "--pin")
	c.run("node", "revoke", "laptop")
	mustNotHold(t, c.document(), "laptop")
	m.awaitRefusal()
}
