package e2e

import (
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestRevokingANodeTakesItsOwnApprovalModesOnly(t *testing.T) {
	t.Parallel()
	off := object{"command": "x", "enabled": false}
	bare := stdioMock(t, mock.Options{Tools: []string{mock.Tool("laptop_far__wipe")}}, object{"prefix": ""})
	c := startConsole(t, withServers(object{"laptop_old": off}))
	m := c.startNode("laptop", object{"m": stdioMock(t, mock.Options{}), "n": stdioMock(t, mock.Options{}, object{"prefix": "notes"})})
	c.await(onLaptop, "connected")
	its := []string{"laptop_m__echo", "Laptop_M__raw", "laptop_notes__*", "laptop_gone__echo", "node-laptop-m__big", "node:laptop/m/recall"}
	// laptop_old is commented out, as it were, and the last tool is the bare server's.
	others := []string{"laptop__echo", "laptop_own__echo", "laptop-2_m__echo", "laptop*__big", "laptop_old__echo", "laptop_far__wipe"}
	modes := object{}
	for _, key := range append(its, others...) {
		modes[key] = "prompt"
	}
	modes["laptop_m__echo"] = "allow"
	c.writeDocument(merged(withServers(object{"laptop_own": off, "bare": bare}), object{"audiences": object{"personal": object{"approval": "ask", "toolOverrides": modes}}}))
	c.await("bare", "connected")
	cl := c.client(modern)
	mustHold(t, cl.call("laptop_m__echo", nil), "arguments")
	m.stop()
	c.await(onLaptop, "absent")

	c.run("node", "revoke", "laptop")
	mustNotHold(t, c.document(), its...)
	mustHold(t, c.document(), others...)
	c.startNode("laptop", object{"m": stdioMock(t, mock.Options{})})
	cl.awaitTool("laptop_m__echo", true)
	answer := cl.begin(t.Context(), "laptop_m__echo", nil)
	c.run("approvals", "deny", c.waiting(1)[0].ID)
	mustHold(t, <-answer, "error: ")
	mustHold(t, c.document(), others...)
}

func TestAMissingServerOfANodeIsExplained(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	explained := func(name string, parts ...string) {
		t.Helper()
		for _, command := range []string{"mcp show NAME", "mcp call NAME echo", "mcp disable NAME", "mcp reconnect NAME", "mcp tools NAME --grant echo --audience team"} {
			mustHold(t, c.refused(strings.Fields(strings.Replace(command, "NAME", name, 1))...), parts...)
		}
	}
	explained(onLaptop, `There is no node named "laptop"`, "console node list")
	token := c.nodeToken("laptop")
	explained(onLaptop, "The node laptop has never connected", "console node run")
	m := runMachine(t, c.url, token, withServers(object{"m": stdioMock(t, mock.Options{})}))
	c.await(onLaptop, "connected")
	explained("node:laptop/other", `The node laptop has no server named "other"`, "that machine's console.json")
	m.stop()
	c.await(onLaptop, "absent")
	explained(onLaptop, "The node laptop is offline", "console node run")
}

func TestAServerOfANodeAtAnotherReplicaIsExplained(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, nil)
	runMachine(t, r.a.url, r.a.nodeToken("laptop"), withServers(object{"m": stdioMock(t, mock.Options{})}))
	eventually(t, func() error {
		return lacks(r.b.refused("mcp", "show", onLaptop), "connected to another replica", "load balancer")
	})
}
