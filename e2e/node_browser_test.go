package e2e

import (
	"regexp"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestNodesInTheBrowser(t *testing.T) {
	t.Parallel()
	c, b := signedIn(t, withServers(object{"own": stdioMock(t, mock.Options{})}))
	b.open("/settings/nodes")
	b.waitText("#nodes", "No nodes yet")
	b.fill(`#node-form [name="name"]`, "my laptop")
	b.clickText("button", "Create node")
	b.waitText("#node-form", "lower-case letters")
	b.fill(`#node-form [name="name"]`, "laptop")
	b.clickText("button", "Create node")
	b.waitText("#new-node", "console node run --url "+c.url)
	b.waitText("#nodes", "Never connected")
	b.look("node-new")
	token := regexp.MustCompile(`mccnode_\w+`).FindString(b.text("#new-node"))
	m := runMachine(t, c.url, token, withServers(object{"m": stdioMock(t, mock.Options{Stderr: "<b>warming</b> up\n"}), "broken": object{"command": "no-such-command"}}))
	b.waitText("#nodes", "Unreachable")
	c.await(onLaptop, "connected")
	b.look("nodes")

	b.open("/settings/mcp")
	b.waitText("#servers", "On the node laptop")
	b.look("node-servers")
	b.clickText("a", "Edit settings")
	b.waitText("main", "configured on the node laptop")
	b.look("node-server-settings")
	b.open("/settings/mcp/server/overview?name=" + onLaptop)
	b.look("node-server")
	b.click("header [role=switch]")
	b.waitText("header", "Disabled")
	c.await(onLaptop, "disabled")
	b.click("header [role=switch]")
	b.waitText("header", "Connected")
	b.clickText("button", "Probe")
	b.waitText("#dialog", "The server works")
	b.open("/settings/mcp/server/tools?name=" + onLaptop)
	b.look("node-server-tools")
	b.open("/settings/mcp/server/logs?name=" + onLaptop)
	b.waitText("main", "<b>warming</b> up")
	m.stop()
	b.waitText("main", "is not connected")
	b.look("node-server-gone")

	b.open("/settings/nodes")
	b.waitText("#nodes", "Last seen")
	b.look("node-offline")
	mustNotHold(t, b.html(), token)
	b.clickText("#nodes button", "New token")
	b.clickText("dialog[open] button", "New token")
	b.waitText("#new-node", "mccnode_")
	mustNotHold(t, b.html(), token)
	b.clickText("#nodes button", "Revoke")
	b.clickText("dialog[open] button", "Revoke")
	b.waitText("#nodes", "No nodes yet")
}
