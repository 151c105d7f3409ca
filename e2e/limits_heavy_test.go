//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func (c *console) awaitCount(status string, want int) {
	c.t.Helper()
	for last := -1; last != want; { // patience starts anew for as long as the count grows
		eventually(c.t, func() error {
			time.Sleep(200 * time.Millisecond)
			count := strings.Count(c.api("GET", "/servers", nil), `"status":"`+status+`"`)
			if count <= last {
				return fmt.Errorf("%d servers are %s, want %d", count, status, want)
			}
			last = count
			return nil
		})
	}
}

func TestHeavyLimitOfTheDocument(t *testing.T) {
	soakTime(t)
	c, _ := atLimit(t, nil)
	const limit = 10 << 20
	small := c.document()
	sized := func(size int, mark string) string {
		lines := strings.Repeat("// a line of the notes that someone keeps here, with \"quotes\" in it\n", size/70)
		return padded(lines+"// "+mark+" %s\n"+small, size)
	}
	c.writeDocument(sized(limit, "by file"))
	eventually(t, func() error { return lacks(c.api("GET", "/revisions", nil), `"id":2`) })
	_, text := c.saveDocument(sized(limit-1000, "by API"))
	mustHold(t, text, `"ok":true`)
	c.api("POST", "/servers", object{"name": "more", "entry": stdioMock(t, mock.Options{})})
	c.await("more", "connected")
	mustHold(t, c.visit().read(t, "/settings/config", nil), "by API")
	c.mustRefusePost("/servers", object{"name": "most", "entry": object{"command": "x", "instruction": padded("%s", 1000)}}, "limits.documentBytes")
	_, text = c.saveDocument(sized(limit+1, "by API"))
	mustHold(t, text, "limits.documentBytes")

	c.writeDocument(sized(limit+1, "by file"))
	eventually(t, func() error { return lacks(c.api("GET", "/status", nil), "limits.documentBytes") })
	must(t, os.Truncate(c.documentPath(), 128<<20+1))
	eventually(t, func() error { return lacks(c.api("GET", "/status", nil), "limit of 128 MiB") })
	c.await("more", "connected")
	c.writeDocument(strings.Replace(sized(limit+1, "raised"), "\n{", "\n{limits: {documentBytes: 20000000},", 1))
	c.await("more", "absent")
}

func TestHeavyLimitOfAnImport(t *testing.T) {
	soakTime(t)
	c, _ := atLimit(t, nil)
	const file = `{"mcpServers":{"new":{"command":"x"}},"history":"%s"}`
	mustHold(t, c.refused("mcp", "import", c.plant("above.json", padded(file, 10<<20+1)), "--yes"), "10 M")
	c.run("mcp", "import", c.plant("below.json", padded(file, 10<<20)), "--yes", "--disabled")
	c.await("new", "disabled")
}

func TestHeavyLimitOfServers(t *testing.T) {
	soakTime(t)
	servers, entry := object{}, transports["streamable-http"](t, mock.Options{})
	for i := range 999 {
		servers[fmt.Sprint("s", i)] = entry
	}
	c, cl := atLimit(t, servers)
	c.awaitCount("connected", 1000)
	if listed := len(cl.toolNames()); listed < 1000*len(mock.ToolNames) {
		t.Fatalf("%d tools are listed", listed)
	}
	mustHold(t, cl.call("s998__echo", nil), "arguments")
	mustHold(t, c.visit().read(t, "/settings/mcp", nil), "s1")
	c.mustRefusePost("/servers", object{"name": "more", "entry": entry}, "1000", "limits.servers")
	c.writeDocument(strings.Replace(c.document(), `"servers":{`, `"servers":{"more":{"command":"x"},`, 1))
	eventually(t, func() error { return lacks(c.api("GET", "/status", nil), "limits.servers") })
	mustHold(t, cl.call("s0__echo", nil), "arguments")
	c.raise("servers", 1001)
	c.await("more", "unreachable")
}

func TestHeavyLimitOfProcesses(t *testing.T) {
	soakTime(t)
	servers, entry := object{}, stdioMock(t, mock.Options{})
	c, cl := atLimit(t, nil)
	c.capMemory(6 * memoryCap) // a thread waits for each child, and the limit counts its untouched stack
	for i := range 255 {
		servers[fmt.Sprint("s", i)] = entry
	}
	c.writeDocument(strings.Replace(c.document(), `"servers":{`, `"servers":`+strings.TrimSuffix(toJSON(servers), "}")+",", 1))
	c.awaitCount("connected", 256)
	c.api("POST", "/servers", object{"name": "more", "entry": entry})
	row := c.await("more", "unreachable")
	mustHold(t, row.Reason+row.Remedy, "256", "limits.processes")
	mustHold(t, cl.call("more__echo", nil), "error: ")
	mustHold(t, cl.call("s254__echo", nil), "arguments")
	c.raise("processes", 257)
	c.await("more", "connected")
}

func TestHeavyLimitOfTools(t *testing.T) {
	soakTime(t)
	const generated = 20000 - 12
	c, cl := atLimit(t, object{"below": stdioMock(t, mock.Options{Generated: generated, PageSize: 1000}), "above": stdioMock(t, mock.Options{Generated: generated + 1})})
	if row := c.await("below", "connected"); row.Tools != 20000 || len(cl.toolNames()) < 20000 {
		t.Fatalf("%+v", row)
	}
	last := fmt.Sprint("generated_", generated-1)
	mustHold(t, cl.call("below__"+last, nil), last)
	mustHold(t, toJSON(c.progressive("searching", modern).search(last)), last)
	mustHold(t, c.visit().read(t, "/settings/mcp/server/tools?name=below", nil), "generated_1")
	eventually(t, func() error { return lacks(toJSON(c.server("above")), "20000", "limits.toolsPerServer") })
	c.raise("toolsPerServer", 20001)
	eventually(t, func() error { return lacks(toJSON(c.server("above")), `"Tools":20001`) })
}

func TestHeavyLimitOfAMessage(t *testing.T) {
	soakTime(t)
	const limit = 64 << 20
	for _, route := range []string{"stdio", "streamable-http", "sse", "node"} {
		t.Run(route, func(t *testing.T) {
			servers, prefix := object{}, "far_big__"
			if route != "node" {
				servers["big"], prefix = transports[route](t, mock.Options{}), "big__"
			}
			c, cl := atLimit(t, servers)
			if route == "node" {
				c.startNode("far", object{"big": stdioMock(t, mock.Options{})})
			}
			cl.awaitTool(prefix+"big", true)
			// Each leaves room for the envelope that the console or the server puts around it.
			if text := cl.call(prefix+"big", object{"bytes": limit - 200}); len(text) != limit-200 {
				t.Fatalf("got %d bytes: %.300s", len(text), text)
			}
			mustHold(t, cl.call(prefix+"big", object{"bytes": limit}), "error: ", "limits.messageBytes")
			request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + prefix + `big","arguments":{"bytes":7,"more":"%s"}}}`
			_, text := cl.post(padded(request, limit-200), nil)
			mustHold(t, text, `"xxxxxxx"`)
			_, text = cl.post(padded(request, limit+1), nil)
			mustHold(t, text, "limits.messageBytes")
			mustHold(t, cl.call(prefix+"echo", nil), "arguments")
			if route != "node" { // which has a limit of its own too
				c.raise("messageBytes", limit+1000)
				eventually(t, func() error {
					return lacks(fmt.Sprint(len(cl.call(prefix+"big", object{"bytes": limit}))), fmt.Sprint(limit))
				})
			}
		})
	}
}
