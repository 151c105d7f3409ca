package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

// plant writes a file below the home folder of the console's user.
func (c *console) plant(name, text string) string {
	path := filepath.Join(c.userHome, name)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(c.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestImportIsOneRevisionThatWorks(t *testing.T) {
	c := startConsole(t, "// my notes\n{}")
	entry := stdioMock(t, mock.Options{}, object{"env": object{"API_KEY": "canary-from-the-file"}})
	file := c.plant("openclaw.json", `{mcp: {servers: {"Team Notes": `+toJSON(entry)+`, "team.notes": `+toJSON(entry)+`, broken: {}}},
		tools: {deny: ["team-notes-2__echo"]}, // only the second
	}`)
	revisions := func() int { return strings.Count(c.run("config", "history"), "\n") }
	before := revisions()

	preview := c.run("mcp", "import", file, "--dry-run")
	mustHold(t, preview, "Read as OpenClaw", "mockserver", "Denied to everyone: echo", "broken (skipped)", "Would import 2 servers")
	mustHold(t, c.refused("mcp", "import", file), "--yes")
	mustHold(t, c.refused("mcp", "import", c.plant("cut.json", "{mcpServers: {\na: {"), "--yes"), "line 2")
	if c.document() != "// my notes\n{}" || revisions() != before {
		t.Fatalf("the document changed: %s", c.document())
	}

	imported := c.run("mcp", "import", file, "--yes", "--json")
	c.await("Team Notes", "connected")
	c.await("team.notes", "connected")
	if tools := c.client("2025-11-25").toolNames(); !slices.Contains(tools, "team-notes__echo") || slices.Contains(tools, "team-notes-2__echo") {
		t.Errorf("the tools are %v", tools)
	}
	document := c.document()
	mustHold(t, document, "// my notes", "${secret:")
	mustHold(t, c.run("mcp", "import", file, "--yes"), "already here", "Nothing to import")
	if c.document() != document || revisions() != before+1 {
		t.Errorf("%d revisions made\n%s", revisions()-before, c.document())
	}

	exported, notes, _ := c.try("mcp", "export")
	mustHold(t, exported, "${TEAM_NOTES_API_KEY}", "team-notes-2__echo")
	mustHold(t, notes, "Set TEAM_NOTES_API_KEY")
	mustNotHold(t, preview+imported+document+exported+notes+c.run("mcp", "export", "--format", "mcpServers")+c.log.String(), "canary")
}

func TestImportWithNoConsoleRunning(t *testing.T) {
	c := newConsole(t, nil)
	file := c.plant(".cursor/mcp.json", `{"mcpServers": {"a": {"command": "absent", "env": {"K": "${input:key}"}}, "b": {"command": "absent"}}}`)
	mustHold(t, c.run("mcp", "import"), "Cursor", file, "a, b")
	mustHold(t, c.refused("mcp", "import", file, "--only", "c", "--yes"), `no server named "c"`)
	mustHold(t, c.refused("mcp", "import", file, "--from", "emacs"), "must be one of")
	mustHold(t, c.run("mcp", "import", file, "--only", "A", "--disabled", "--yes"), "console secrets set a.input.key")
	if savedEntry(t, c, "a").Enabled == nil || strings.Contains(c.document(), `"b"`) {
		t.Errorf("saved as %s", c.document())
	}
	c.run("secrets", "set", "a.input.key", "value")
}

func TestImportReadsOnlyWhatWasPreviewed(t *testing.T) {
	c := startConsole(t, nil)
	found := c.plant(".cursor/mcp.json", `{"mcpServers": {"a": {"command": "absent"}}}`)
	mark := fromJSON[struct{ Mark string }](t, c.api("POST", "/import", object{"found": found, "dryRun": true})).Mark
	c.plant(".cursor/mcp.json", `{"mcpServers": {"a": {"command": "another"}}}`)
	for want, request := range map[int]object{
		http.StatusConflict: {"found": found, "mark": mark},
		http.StatusNotFound: {"found": c.plant("elsewhere.json", `{"mcpServers": {"a": {"command": "absent"}}}`)},
	} {
		if status, body := c.apiAs(c.adminToken(), "POST", "/import", request); status != want || c.server("a").Status != "absent" {
			t.Errorf("HTTP %d: %s", status, body)
		}
	}
}
