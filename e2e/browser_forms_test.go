package e2e

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/views"
)

func TestBrowserFailedProbeKeepsInput(t *testing.T) {
	npmBin(t, "node")
	c, b := signedIn(t, nil)
	b.open("/settings/mcp/add")
	b.fill("[name=text]", "{ broken")
	b.click("#paste > .row > button")
	b.waitFor("[name=text][aria-invalid]")
	b.look("add-unreadable")

	b.paste(`node -e 'console.error("no licence key"); process.exit(3)'`)
	b.fill("[name=name]", "crashy")
	b.clickText(".for-command button", "Add variable")
	b.fill("[name=envName]", "API_KEY")
	b.fill("[name=envValue]", "canary-typed-in-the-form")
	b.clickText("summary", "Advanced")
	b.fill("[name=requestTimeoutMs]", "soon")
	b.click("#save")
	b.waitText(".field:has([name=requestTimeoutMs]) .field-error", "number of seconds")
	b.fill("[name=requestTimeoutMs]", "2.5")
	b.click("#save")
	b.waitText("#outcome", "no licence key")
	b.look("add-failed")
	if b.value("[name=envValue]") != "canary-typed-in-the-form" || strings.Contains(c.document(), "crashy") {
		t.Fatalf("the form lost its input, or was saved: %s", c.document())
	}

	b.click("#save-anyway")
	b.waitText("#servers .status", "Unreachable")
	if entry := savedEntry(t, c, "crashy"); !strings.HasPrefix(entry.Env["API_KEY"], "${secret:") || entry.RequestTimeoutMs != 2500 {
		t.Errorf("saved as %+v", entry)
	}
	b.clickText("#servers a", "crashy")
	b.waitText("#overview .banner", "no licence key")
	b.look("overview-failed")
}

func TestBrowserSnippetIsReviewedBeforeItRuns(t *testing.T) {
	c, b := signedIn(t, nil)
	b.open("/settings/mcp/add")
	b.paste(fmt.Sprintf(`{"mcpServers": {
		"remote": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"X-Key": "${HOME}"}},
		"files": {"command": %q, "args": [%q], "pin": true, "env": {"REGION": "europe-west"}}}}`, npmBin(t, "mcp-server-filesystem"), t.TempDir()))
	b.waitText("#review", "${HOME}")
	b.waitText("#review", "http://127.0.0.1:1/mcp")
	b.look("add-snippet")

	b.clickText("#paste-choices button", "files")
	b.waitGone("#review")
	b.fill("[name=envStore]", "plain")
	b.clickText(".for-command button", "Add variable")
	b.fill(".pair + .pair [name=envName]", "NODE_OPTIONS")
	b.fill(".pair + .pair [name=envValue]", "--inspect")
	b.click("#save")
	b.waitText("#review", "NODE_OPTIONS is dropped")
	b.look("add-warned")
	if b.waitText("ui-toast", "Nothing has run"); strings.Contains(c.document(), "files") {
		t.Fatal("it was saved before its warning was seen")
	}
	b.click("#save")
	b.waitText("#servers .status", "Connected")
	if entry := savedEntry(t, c, "files"); entry.Env["REGION"] != "europe-west" || !entry.Pin {
		t.Errorf("saved as %+v", entry)
	}
}

func TestBrowserEditKeepsSecrets(t *testing.T) {
	want := config.Entry{
		Transport: config.Stdio, Command: "server", Args: []string{"--token", "canary-in-an-argument", "it's $HOME", ""}, Enabled: new(false), Pin: true,
		Env:    map[string]string{"API_KEY": "canary-typed-by-hand", "FROM_ENV": "${HOME}", "LINES": "\none\ntwo"},
		Prefix: new(""), ConnectionTimeoutMs: 1234, ToolFilter: config.ToolFilter{Exclude: []string{"a,b"}},
	}
	c, b := signedIn(t, "// my notes\n"+documentOf(map[string]config.Entry{"vault": want}))
	b.open(views.ServerURL("edit", "vault"))
	mustNotHold(t, b.html(), "canary")
	b.look("edit")
	want.Cwd = t.TempDir()
	b.fill("[name=cwd]", want.Cwd)
	b.click("#save")
	b.waitText("ui-toast", "Saved vault")
	if got := savedEntry(t, c, "vault"); !reflect.DeepEqual(got, want) || !strings.HasPrefix(c.document(), "// my notes") {
		t.Errorf("saved as %s", c.document())
	}
	mustNotHold(t, b.html(), "canary")
}
