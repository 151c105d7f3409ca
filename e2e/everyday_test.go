package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestRealServersFromAddToCall(t *testing.T) {
	t.Parallel()
	docs := t.TempDir()
	must(t, os.WriteFile(filepath.Join(docs, "note.txt"), []byte("hello from disk"), 0o600))
	c := startConsole(t, nil)
	mustHold(t, c.link, c.url+"/login/link?token=")

	mustHold(t, c.run("mcp", "add", "everything", "--", npmBin(t, "mcp-server-everything")), "Saved everything", "and 4 more for its resources and prompts")
	c.run("mcp", "add", "files", "--command", npmBin(t, "mcp-server-filesystem"), "--arg", docs, "--include", "read_*,list_*")
	c.await("everything", "connected")
	if row := c.await("files", "connected"); row.Tools == 0 || row.Tools >= row.ToolsFound {
		t.Fatalf("the filter should expose some of the tools: %+v", row)
	}
	mustHold(t, c.run("mcp", "list"), "everything", "stdio", "connected")
	mustHold(t, c.run("mcp", "probe", "files"), "files__read_text_file")

	created := fromJSON[struct{ ID, Token, URL string }](t, c.run("session", "create", "laptop", "--json"))
	for _, version := range mcp.SupportedProtocolVersions() {
		cl := c.connect(created.Token, version)
		mustHold(t, cl.greeting, version, "Server everything (tools everything__*)")
		if names := cl.toolNames(); !slices.Contains(names, "everything__echo") || slices.Contains(names, "files__write_file") {
			t.Fatalf("%s lists %v", version, names)
		}
		mustHold(t, cl.call("everything__echo", object{"message": "hi"}), "Echo: hi")
		mustHold(t, cl.call("files__read_text_file", object{"path": filepath.Join(docs, "note.txt")}), "hello from disk")
		mustHold(t, cl.call("files__write_file", object{"path": filepath.Join(docs, "new.txt"), "content": "x"}), "error: ", "toolFilter")
	}
	if _, err := os.Stat(filepath.Join(docs, "new.txt")); err == nil {
		t.Fatal("a filtered tool ran")
	}

	type calls struct{ Total int }
	if all, denied := fromJSON[calls](t, c.run("calls", "--json")), fromJSON[calls](t, c.run("calls", "--outcome", "denied", "--json")); all.Total != 15 || denied.Total != 5 {
		t.Fatalf("the log has %d calls, %d denied; want 15 and 5", all.Total, denied.Total)
	}
	mustNotHold(t, c.run("calls", "--json"), "note.txt", "hello from disk")

	cl := c.connect(created.Token, legacy)
	ended := cl.listen()
	c.run("session", "revoke", "laptop")
	<-ended
	if status, _ := cl.post(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, nil); status != 401 {
		t.Fatalf("a revoked token got HTTP %d", status)
	}
}

// server-filesystem swaps its folders for a client's roots, if it is given them.
func TestClientRootsDoNotWidenAServer(t *testing.T) {
	t.Parallel()
	allowed, other := t.TempDir(), t.TempDir()
	c := startConsole(t, withServers(object{"files": object{"command": npmBin(t, "mcp-server-filesystem"), "args": []string{allowed}, "sharing": "session"}}))
	c.await("files", "connected")
	cl := c.client(legacy)
	cl.answer = func(string) string { return toJSON(object{"roots": []object{{"uri": "file://" + other}}}) }
	for range 2 {
		text := cl.call("files__list_allowed_directories", nil)
		mustHold(t, text, allowed)
		mustNotHold(t, text, other)
	}
}
