package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"mcpconsole/e2e/mock"
	"mcpconsole/views"
)

func TestBrowserImportsWhatItFinds(t *testing.T) {
	c, b := signedIn(t, nil)
	c.plant(".codex/config.toml", "[mcp_servers.notes]\ncommand = 'absent'")
	c.plant(".openclaw/openclaw.json", toJSON(object{"tools": object{"deny": []string{"tracker__delete_*"}}, "mcp": object{"servers": object{
		"tracker": stdioMock(t, mock.Options{}, object{"timeout": 20, "env": object{
			"REGION": "${REGION:-eu}", "API_KEY": "canary-in-the-file", "TOKEN": object{"source": "exec", "provider": "vault", "id": "tracker/token"},
		}}),
		"unwanted": object{"url": "http://127.0.0.1:1/mcp", "headers": object{"X-Note": "${HOME}"}},
		"typo":     object{"command": "absent", "tolFilter": object{}},
		"<b>x</b>": object{"command": "absent", "args": []string{hostileText}, "enabled": false},
	}}}))
	b.open(views.ServersPath)
	b.waitText("#found", "Codex")
	b.look("import-found")
	b.clickText("#found a", "Review")
	b.waitText("#import-preview", "Denied to everyone: delete_*")
	b.waitText("#import-preview", "did you mean")
	b.look("import-preview")
	if mustNotHold(t, b.html(), "canary"); evaluate[bool](b, `() => Boolean(window.hacked || document.getElementById('planted'))`) {
		t.Fatal("the file's text became markup")
	}
	b.click("[name=only][value=unwanted]")
	b.fill("#import-preview [type=password]", "canary-typed")
	b.click("#import-apply")
	b.waitText("ui-toast", "Imported 2 servers")
	b.waitText("#servers .status", "Connected")
	mustNotHold(t, c.document(), "canary", "unwanted")

	b.click("#export-link")
	b.waitText("#export", "${TRACKER_API_KEY}")
	b.look("export")
	mustNotHold(t, b.html(), "canary")
	mustHold(t, evaluate[string](b, `async () => (await fetch(document.querySelector('[download]').href)).text()`), `"tracker__delete_*"`)
}

func TestBrowserImportsByUploadAndPaste(t *testing.T) {
	c, b := signedIn(t, nil)
	b.open(views.ImportPath)
	b.click("#preview")
	b.waitText(".field-error", "Choose a file")
	b.look("import")
	b.do(chromedp.SetUploadFiles("[name=file]", []string{
		c.plant("secrets.json", `{"McpServers": {"wiki": {"Headers": {"Authorization": "ENC:abc"}}}}`),
		c.plant("netclaw.json", `{"McpServers": {"wiki": {"Transport": "http", "Url": "http://127.0.0.1:1/mcp"}}}`),
	}))
	b.click("#preview")
	b.waitText("#import-preview", "only Netclaw can decrypt")
	b.look("import-upload")
	b.click("[name=disabled]")
	b.click("#import-apply")
	b.waitText("#servers .status", "Disabled")

	b.open(views.ImportPath)
	b.clickText(".segments label", "Paste text")
	b.fill("[name=text]", "mcpServers:\n  a: [")
	b.click("#preview")
	b.waitText(".field-error", "line 2")
	b.look("import-paste")

	b.open(views.ServersPath + "/add")
	b.paste("[mcp_servers.one]\ncommand = 'absent'\nenabled = false\n[mcp_servers.two]\ncommand = 'absent'\nenabled = false")
	b.click("#import-all")
	b.waitText("#import-preview", "Read as Codex")
	b.look("add-import")
	b.click("#import-apply")
	b.waitText("ui-toast", "Imported 2 servers")
}

func TestBrowserImportsOneOfManyServers(t *testing.T) {
	t.Parallel()
	c, b := signedIn(t, nil)
	servers := object{}
	for i := range 40 {
		servers[fmt.Sprintf("team-%03d", i)] = object{"command": "absent", "enabled": false}
	}
	b.open(views.ServersPath + "/add")
	b.paste(toJSON(object{"context_servers": servers, "mcpServers": object{"other": object{"command": "absent"}}}))
	b.waitText("#paste-choices", `also has servers under the key "mcpServers"`)
	b.look("add-many")
	b.click("#import-all")
	b.waitText("#import-preview", "All 40 new servers")
	b.click("#tick-all")
	b.click("[name=only][value=team-001]")
	b.waitFor("#tick-all:indeterminate")
	b.lookAt("import-many", true)
	b.click("#import-apply")
	b.waitText("ui-toast", "Imported 1 server.")
	mustHold(t, c.document(), "team-001")
}

func TestBrowserAddsFromTheCatalog(t *testing.T) {
	// This npx runs the tests' own copy of the server, so nothing is downloaded.
	c := newConsole(t, nil)
	npx := c.plant("bin/npx", "#!/bin/sh\n[ \"$2\" = @modelcontextprotocol/server-filesystem ] && exec '"+npmBin(t, "node")+"' '"+npmBin(t, "mcp-server-filesystem")+"' \"$3\"\n")
	must(t, os.Chmod(npx, 0o700))
	c.env = []string{"PATH=" + filepath.Dir(npx)}
	c.start()
	b := newBrowser(t, c.url)
	b.signIn(c.link)

	b.clickText("#servers a", "Browse the catalog")
	b.waitText(".catalog", "@playwright/mcp")
	b.look("catalog")
	b.open(views.URL(views.CatalogPath, "id", "notion"))
	b.waitFor("[name=token][type=password]")
	b.look("catalog-notion")

	b.open(views.CatalogPath)
	b.clickText(".catalog a", "Filesystem")
	b.click("#save")
	b.waitText(".field:has([name=folder]) .field-error", "needs it")
	b.look("catalog-filesystem")
	folder := t.TempDir()
	b.fill("[name=folder]", folder)
	b.click("#save")
	b.waitText("#servers .status", "Connected")
	if args := savedEntry(t, c, "filesystem").Args; !strings.HasSuffix(strings.Join(args, " "), "server-filesystem "+folder) {
		t.Errorf("saved as %v", args)
	}
}
