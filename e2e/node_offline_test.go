package e2e

import (
	"os"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestCallToAnOfflineNodeSaysSo(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	servers := object{
		"m":        stdioMock(t, mock.Options{Library: "hosted"}, object{"approval": "ask", "toolFilter": object{"exclude": []string{"crash"}}}),
		"Unlisted": object{"command": "false"},
	}
	m := c.startNode("laptop", merged(object{"old": stdioMock(t, mock.Options{})}, servers))
	c.await(onLaptop, "connected")
	c.await("node:laptop/old", "connected")
	must(t, os.WriteFile(m.documentPath(), []byte(toJSON(withServers(servers))), 0o600))
	c.await("node:laptop/old", "absent")
	c.run("mcp", "tools", onLaptop, "--grant", "echo", "--audience", "team")
	admin, team := c.connect(c.newToken("own"), modern), c.connect(c.newToken("ci", object{"audience": "team"}), legacy)
	prompt := fromJSON[struct{ Prompts []struct{ Name string } }](t, admin.result("prompts/list", nil)).Prompts[0].Name
	uri := fromJSON[struct{ Resources []struct{ URI string } }](t, admin.result("resources/list", nil)).Resources[0].URI
	refusals := func() string {
		return team.refusal("tools/call", toolCall("laptop_m__recall", nil)) + team.refusal("tools/call", toolCall("laptop_unlisted__any", nil)) +
			admin.refusal("tools/call", toolCall("laptop_m__crash", nil))
	}
	online := refusals()

	m.stop()
	c.await(onLaptop, "absent")
	offline := []string{"The node laptop is offline", "console node run"}
	for _, restart := range []func(){func() {}, c.restart} {
		restart()
		admin.mustList("")
		for _, answer := range []string{
			admin.call("laptop_m__echo", nil), team.call("laptop_m__echo", nil), admin.call("laptop_unlisted__any", nil),
			admin.call("mcp__use_tool", object{"toolName": "laptop_m__echo"}),
			admin.refusal("prompts/get", object{"name": prompt}), admin.refusal("resources/read", object{"uri": uri}),
		} {
			mustHold(t, answer, append(offline, "did not run")...)
		}
		if now := refusals(); now != online {
			t.Fatalf("those who may not use a tool were told %s, and are now told %s", online, now)
		}
		for _, tool := range []string{"laptop_m__nothing", "laptop_old__echo", "desk_m__echo"} {
			mustHold(t, admin.refusal("tools/call", toolCall(tool, nil)), "Unknown tool")
		}
		mustHold(t, c.api("GET", "/sessions/ci/explain?tool=laptop_m__echo", nil), offline...)
		mustHold(t, c.api("GET", "/sessions/own/explain?tool=node:laptop/m/echo", nil), offline...)
		denied := c.api("GET", "/sessions/ci/explain?tool=laptop_m__recall", nil)
		mustHold(t, denied, "has not been granted")
		mustNotHold(t, denied, "offline")
	}
	c.run("node", "revoke", "laptop")
	mustHold(t, admin.refusal("tools/call", toolCall("laptop_m__echo", nil)), "Unknown tool")
}
