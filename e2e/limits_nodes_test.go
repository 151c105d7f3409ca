//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

// startLaxNode runs a node whose own limits are far above the console's, under the same cap on memory.
func (c *console) startLaxNode(name string, servers object) machine {
	lax := object{"limits": object{"toolsPerServer": 1 << 20, "messageBytes": 1 << 30, "logBytes": 1 << 30, "documentBytes": 1 << 26}}
	m := runMachine(c.t, c.url, c.nodeToken(name), merged(withServers(servers), lax))
	m.capMemory(memoryCap)
	return m
}

func TestLimitsOfANode(t *testing.T) {
	t.Parallel()
	c, cl := atLimit(t, nil)
	j, line := newJournal(t), strings.Repeat("e ", 496)[:991]+"." // 1 KB, with what a line is charged besides
	servers := object{
		"below": stdioMock(t, mock.Options{Stderr: line + "\n", StderrRepeat: 255}), "above": stdioMock(t, mock.Options{Stderr: line + "\n", StderrRepeat: 256}),
		"asking": stdioMock(t, mock.Options{Journal: string(j)}),
	}
	for _, name := range numbered("off%d", 5) {
		servers[name] = object{"command": "x", "enabled": false}
	}
	far := c.startLaxNode("far", servers)
	// The line that says "connected" is the one too many.
	for name, last := range map[string]string{"below": `"seq":256,`, "above": `"seq":257,`} {
		c.await("node:far/"+name, "connected")
		route := "/servers/node:far%2F" + name + "/log"
		eventually(t, func() error { return lacks(c.api("GET", route, nil), last) })
		mustHold(t, c.api("GET", route, nil), map[string]string{"below": `[{"seq":1,`, "above": `[{"seq":2,`}[name])
	}

	c.await("node:far/asking", "connected")
	questions := numbered(`{"jsonrpc":"2.0","id":"open%d","method":"elicitation/create","params":{"message":"m"}}`+"\n", 65)
	cl.begin(t.Context(), "far_asking__raw", object{"text": strings.Join(questions, "")})
	j.await(t, "limit of 64 open questions", 1)
	eventually(t, func() error { return lacks(fmt.Sprint(strings.Count(cl.heard.String(), "elicitation/create")), "64") })
	mustCount(t, j.String(), "open questions", 1)

	v := c.visit()
	mustNotHold(t, v.read(t, "/settings/nodes", nil), "All 8 servers")
	far.writeDocument(strings.Replace(far.document(), `"off0":`, `"more":{"command":"x","enabled":false},"off0":`, 1))
	c.await("node:far/more", "disabled")
	mustHold(t, v.read(t, "/settings/nodes", nil), "All 9 servers")
}

func TestHeavyLimitOfANodesTools(t *testing.T) {
	soakTime(t)
	c, cl := atLimit(t, nil)
	generated := 20000 - len(mock.ToolNames)
	c.startLaxNode("far", object{"below": stdioMock(t, mock.Options{Generated: generated}), "above": stdioMock(t, mock.Options{Generated: generated + 1})})
	mustHold(t, c.await("node:far/above", "invalid").Reason, "20000", "limits.toolsPerServer")
	c.await("node:far/below", "connected")
	last := fmt.Sprint("generated_", generated-1)
	mustHold(t, cl.call("far_below__"+last, nil), last)
}

func TestHeavyLimitOfANodesLists(t *testing.T) {
	soakTime(t)
	c, cl := atLimit(t, nil)
	listing := func(size int) object {
		return transports["streamable-http"](t, mock.Options{Tools: []string{padded(`{"name":"wordy","inputSchema":{"type":"object"},"description":"%s"}`, size)}})
	}
	// The rest of a server's lists takes about 1 KB.
	servers := object{}
	for _, name := range numbered("s%d", 8) {
		servers[name] = listing(8<<20 - 2<<10)
	}
	far := c.startLaxNode("far", servers)
	for name := range servers {
		c.await("node:far/"+name, "connected")
	}
	far.writeDocument(strings.Replace(far.document(), `"s0":`, `"more":`+toJSON(listing(16<<10))+`,"s0":`, 1))
	mustHold(t, c.await("node:far/more", "invalid").Reason, "lists together", "limits.messageBytes")
	mustHold(t, cl.call("far_s7__wordy", nil), "wordy")
}

func TestHeavyLimitOfANodesEntries(t *testing.T) {
	soakTime(t)
	c, _ := atLimit(t, nil)
	// The rest of what a node declares takes about 200 bytes.
	entries := func(size int) object {
		return object{"m": object{"command": "x", "enabled": false, "instruction": padded("%s", size)}}
	}
	c.startLaxNode("below", entries(10<<20-300))
	c.startLaxNode("above", entries(10<<20))
	c.await("node:below/m", "disabled")
	eventually(t, func() error { return lacks(c.api("GET", "/nodes", nil), "limits.documentBytes") })
	c.await("node:above/m", "absent")
}
