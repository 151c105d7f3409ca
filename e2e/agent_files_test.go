package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

// writeAgentFile writes a file whose one server is a mock, and returns its path.
func writeAgentFile(t testing.TB, dir, server string, options mock.Options, more string) string {
	path := filepath.Join(dir, "mcp-config.yaml")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(path, fmt.Appendf(nil, "mcpServers:\n  %s:\n    command: %s\n    args:\n      - '%s'\n%s",
		server, build(t, "mcpconsole/e2e/mock/mockserver"), toJSON(options), more), 0o600))
	return path
}

type agentFile struct {
	Path, State, Hash string
	Servers           []struct{ Name string }
}

func (c *console) agentFile(path string) agentFile {
	c.t.Helper()
	for _, file := range fromJSON[struct{ Files []agentFile }](c.t, c.run("agents", "files", "--json")).Files {
		if file.Path == path {
			return file
		}
	}
	return agentFile{State: "unused"}
}

// acceptFile accepts a file, and returns the name of its first server once that is connected.
func (c *console) acceptFile(path string) string {
	c.t.Helper()
	file := c.agentFile(path)
	c.run("agents", "accept", path, file.Hash)
	c.await(file.Servers[0].Name, "connected")
	return file.Servers[0].Name
}

func TestAgentFileRunsOnlyAsAccepted(t *testing.T) {
	t.Parallel()
	workspace, first, second := t.TempDir(), newJournal(t), newJournal(t)
	c := startConsole(t, object{"env": object{"KEY": "${secret:shared}"}, "agents": object{"a": object{"workspace": workspace}, "b": object{"workspace": workspace + "/."}}})
	c.run("secrets", "set", "shared", "a-stored-secret")
	a, b := c.connect(c.newToken("a", object{"agent": "a"}), modern), c.connect(c.newToken("b", object{"agent": "b"}), legacy)
	path := writeAgentFile(t, workspace, "notes", mock.Options{Journal: string(first)}, "    env: {KEY: '${KEY}', API_TOKEN: a-typed-secret}\n")
	shown := c.run("agents", "files")
	mustHold(t, shown, "is new. Agents: a, b", "env.KEY reads the stored secret shared, by way of env.KEY")
	mustNotHold(t, shown, "a-stored-secret", "a-typed-secret")
	c.restart()
	a.mustList("")
	if first.String() != "" {
		t.Fatal("a server ran before its file was accepted")
	}

	name := c.acceptFile(path)
	b = c.connect(b.token, legacy)
	a.call("notes__remember", object{"text": "one process"})
	mustHold(t, b.call("notes__recall", nil), "one process")
	mustHold(t, c.client(modern).call("notes__recall", nil), "error: ", "does not have this server")
	c.connect(c.newToken("team", object{"agent": "a", "audience": "team"}), modern).mustList("")
	mustHold(t, c.api("GET", "/servers", nil), `"file":`+toJSON(path))
	mustHold(t, c.refused("mcp", "configure", name, "--disable")+c.refused("mcp", "unset", name), "Change that file")

	writeAgentFile(t, workspace, "notes", mock.Options{Journal: string(second)}, "    env: {API_TOKEN: the-first-secret}\n")
	seen := c.agentFile(path)
	writeAgentFile(t, workspace, "notes", mock.Options{Journal: string(second)}, "    env: {API_TOKEN: the-other-secret}\n")
	mustHold(t, c.refused("agents", "accept", path, seen.Hash), "not as you were shown")
	own := writeAgentFile(t, filepath.Join(c.home, "agents", "a"), "own", mock.Options{Journal: string(second)}, "")
	c.restart()
	c.await(name, "connected")
	mustHold(t, a.call("notes__process", nil), "KEY=a-stored-secret")
	if second.String() != "" || c.agentFile(path).State != "changed" {
		t.Fatalf("a change ran before it was accepted, or does not wait: %s", second)
	}

	c.acceptFile(own)
	a.mustList("notes")
	must(t, os.WriteFile(own, []byte("mcpServers: [\n"), 0o600))
	mustHold(t, c.refused("agents", "accept", own, "any"), "cannot be accepted")
	must(t, os.Remove(own))
	mustHold(t, a.call("own__echo", nil), `"echo"`)
	c.run("agents", "accept", own, c.agentFile(own).Hash)
	a.mustList("own")
	mustHold(t, a.call("notes__echo", nil), `"echo"`)
}

func TestAgentFileTakesNothingOver(t *testing.T) {
	t.Parallel()
	c := startConsole(t, merged(withServers(object{"files": stdioMock(t, mock.Options{Library: "document"})}), object{
		"tools": object{"deny": []string{"files__crash"}}, "audiences": object{"team": object{"servers": []string{"files"}}},
		"agents": object{"few": object{"servers": []string{"files"}}},
	}))
	pid := c.await("files", "connected").PID
	name := c.acceptFile(writeAgentFile(t, c.home, "FILES", mock.Options{Library: "file"}, "    prefix: files\n"))
	prefix := fromJSON[struct{ Prefix string }](t, c.api("GET", "/servers/"+name, nil)).Prefix

	cl := c.client(modern)
	mustHold(t, cl.call("files__process", nil), fmt.Sprint("pid=", pid))
	mustHold(t, cl.result("resources/read", object{"uri": "mock://common"}), "document has")
	mustHold(t, cl.call(prefix+"__echo", nil), `"echo"`)
	mustHold(t, cl.call(prefix+"__crash", nil), "tools.deny")
	c.connect(c.newToken("team", object{"audience": "team"}), modern).mustList(prefix)
	c.connect(c.newToken("few", object{"agent": "few"}), modern).mustList(prefix)
	mustHold(t, c.refused("mcp", "add", strings.Replace(name, "FILES", "other", 1), "--no-probe", "--command", "x"), "reserved")
}

func TestRemovingAServerKeepsASecretThatAnAgentFileReads(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.api("POST", "/servers", object{"name": "m", "entry": stdioMock(t, mock.Options{}, object{"env": object{"TOKEN": "shared-value"}})})
	borrower := c.acceptFile(writeAgentFile(t, c.home, "borrower", mock.Options{}, "    env:\n      TOKEN: ${secret:m.TOKEN}\n"))
	c.run("mcp", "unset", "m")
	c.restart()
	c.await(borrower, "connected")
	mustHold(t, c.run("mcp", "call", borrower, "process"), "TOKEN=shared-value")
}
