package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/views"
)

func TestOverridesAreInForceMarkedAndNeverWritten(t *testing.T) {
	c := startConsole(t, withServers(object{
		"my-notes": stdioMock(t, mock.Options{}, object{"disabled": true, "environment": object{"KEPT": "1"}}),
		"other":    stdioMock(t, mock.Options{}),
	}), "CONSOLE_MCP__SERVERS__MY_NOTES__ENABLED=true", "CONSOLE_mcp__servers__my-notes__env__EXTRA=from-outside",
		"CONSOLE_mcp__servers__other__colour=red", `CONSOLE_tools__deny=["my-notes__crash"]`)
	c.await("my-notes", "connected")
	mustHold(t, c.await("other", "invalid").Reason, "CONSOLE_mcp__servers__other__colour")
	mustHold(t, c.run("mcp", "call", "my-notes", "process"), "from-outside", "KEPT")
	c.refused("mcp", "call", "my-notes", "crash")
	_, notes, _ := c.try("mcp", "show", "my-notes")
	mustHold(t, notes, "mcp.servers.my-notes.enabled is overridden by CONSOLE_MCP__SERVERS__MY_NOTES__ENABLED")
	mustHold(t, c.refused("mcp", "disable", "my-notes"), "CONSOLE_MCP__SERVERS__MY_NOTES__ENABLED")

	c.run("mcp", "configure", "my-notes", "--timeout", "7")
	c.run("mcp", "tools", "my-notes", "--grant", "echo", "--audience", "team")
	mustHold(t, c.document(), "7000", "team", `"disabled"`)
	mustNotHold(t, c.document(), "enabled", "EXTRA", "crash")

	c.env = []string{"CONSOLE_mcp__enabled=false"}
	_, notes, _ = c.try("mcp", "list")
	mustHold(t, notes, "CONSOLE_mcp__enabled has no effect")
}

func TestMistypedOverrideStopsTheConsole(t *testing.T) {
	for _, pair := range []string{
		"CONSOLE_mcp_enabled=false", "CONSOLE_mcp__enabeld=false", "CONSOLE_mpc__enabled=false", "CONSOLE_mcp__enabled=nope",
		"CONSOLE_tools__deny=x", "CONSOLE_mcp__frobnicate=1", "CONSOLE_mcp____enabled=false",
	} {
		name, _, _ := strings.Cut(pair, "=")
		mustHold(t, newConsole(t, nil, pair).refused("status"), name)
	}
}

func TestRotationSurvivesACrashOnEitherSideOfItsCommit(t *testing.T) {
	c := newConsole(t, nil)
	c.run("secrets", "set", "a", "some-value")
	path := filepath.Join(c.home, "secret.key")
	old, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append([]byte(strings.Repeat("ab", 32)+"\n"), old...), 0o600))
	c.run("secrets", "rotate-key")
	rotated, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(rotated, old...), 0o600))
	mustHold(t, c.run("secrets", "list")+c.run("config", "show", "1"), "a ", "servers")
	must(t, os.WriteFile(path, old, 0o600))
	mustHold(t, c.refused("secrets", "list"), "is not the key")
}

func TestRotationOfAKeyFromTheEnvironment(t *testing.T) {
	old, next := strings.Repeat("01", 32), strings.Repeat("02", 32)
	c := startConsole(t, nil, "CONSOLE_SECRET_KEY="+old)
	c.run("secrets", "set", "kept", "some-value")
	mustHold(t, c.refused("secrets", "rotate-key"), "CONSOLE_SECRET_KEY")
	c.api("POST", "/key/rotate", object{"key": next})
	c.kill()
	c.refused("secrets", "list")
	c.env = []string{"CONSOLE_SECRET_KEY=" + old + "," + next}
	mustHold(t, c.run("secrets", "list"), "kept")
}

const typedSecret = "typed-by-hand-42"

func (b *browser) editConfig(from, to string) {
	b.t.Helper()
	b.fill("[name=text]", strings.Replace(b.value("[name=text]"), from, to, 1))
	b.click("#config .primary")
}

func TestConfigEditorSecretsAndDoctorInTheBrowser(t *testing.T) {
	c, b := signedIn(t, `{
  // was `+typedSecret+`
  mcp: { servers: {
    notes: { command: 'no-such-command', env: { TOKEN: '`+typedSecret+`' } },
    search: { command: 'sh', enabled: false, env: { KEY: '${secret:search-key}' } },
  } },
}
`)
	b.open("/settings/config")
	mustNotHold(t, b.html(), typedSecret)
	b.editConfig("notes: {", "notes: {{")
	b.waitText("#review", "Line 4")
	b.waitText(".gutter .bad", "4")
	b.look("config-error")
	b.editConfig("notes: {{", "memo: {")
	b.waitText("ui-toast", "Saved")
	mustHold(t, c.document(), "memo: { command: 'no-such-command', env: { TOKEN: '"+typedSecret+"' }", "// was "+typedSecret)

	c.run("mcp", "disable", "memo")
	original := b.value("[name=text]")
	b.editConfig("memo", "lost")
	b.waitText("#review", "changed after you opened it")
	b.look("config-stale")
	mustNotHold(t, c.document(), "lost")
	b.fill("[name=text]", original)

	c.writeDocument(strings.Replace(c.document(), "mcp: {", "mcp: [{", 1))
	b.open("/settings/config")
	mustNotHold(t, b.html(), typedSecret)
	b.editConfig("mcp: [{", "mcp: {")
	b.waitText("ui-toast", "Saved")
	mustHold(t, c.document(), "TOKEN: '"+typedSecret+"'")

	b.open("/settings/config/history")
	b.look("config-history")
	b.clickText("#revisions a", "Edited console.json")
	b.waitText(".diff .ok", "notes")
	mustNotHold(t, b.html(), typedSecret)
	b.look("config-revision")
	b.clickText("button", "Restore")
	b.click("#confirm-yes")
	b.waitText("#revisions", "Restored revision 2")

	b.open("/settings/doctor")
	b.look("doctor")
	b.clickText("button", "Move to the store")
	b.waitText("ui-toast", "Fixed")
	mustHold(t, c.document(), "${secret:notes.TOKEN}")
	b.clickText("button", "Probe all")
	b.waitText("#dialog", "Fails")
	b.look("doctor-probed")

	b.open("/settings/secrets")
	b.look("secrets")
	b.clickText("#secrets button", "Set")
	b.fill("[name=value]", "from-the-page")
	b.look("secret-set")
	b.click("#dialog .primary")
	b.waitText("ui-toast", "Stored search-key")
	b.clickText("button", "Rotate key")
	b.click("#confirm-yes")
	b.waitText("ui-toast", "rotated")
	b.offline.Store(true)
	c.restart()
	b.open("/settings/secrets")
	b.waitText("#secrets", "search-key") // the sign-in has outlived the key
	mustNotHold(t, c.run("secrets", "list"), "not set")
}

func TestTwentyCommandsAndTheBrowserLoseNoWrite(t *testing.T) {
	c, b := signedIn(t, "{ // kept\n mcp: { servers: {} } }")
	stopped := newConsole(t, nil)
	var commands sync.WaitGroup
	defer commands.Wait()
	for i := range 20 {
		for _, target := range []*console{c, stopped} {
			commands.Go(func() {
				if _, stderr, code := target.try("mcp", "add", fmt.Sprint("cli-", i), "--disabled", "--env", fmt.Sprint("TOKEN=value-", i), "--", "sh"); code != 0 {
					t.Errorf("write %d: %s", i, stderr)
				}
			})
		}
	}
	// The editor's save either lands whole or is refused as stale, and is then repeated.
	for i := range 3 {
		for mark := fmt.Sprint("// browser-", i); !strings.Contains(c.document(), mark); {
			b.open("/settings/config")
			original := b.value("[name=text]")
			b.editConfig("{", mark+"\n{")
			b.until(`() => /Saved, and|changed after/.test(document.body.innerText)`)
			if !strings.Contains(c.document(), mark) {
				b.fill("[name=text]", original)
			}
		}
	}
	commands.Wait()
	mustHold(t, c.document(), "// kept", "// browser-0", "// browser-1", "// browser-2")
	for i := range 20 {
		for _, target := range []*console{c, stopped} {
			mustHold(t, target.document(), fmt.Sprintf("${secret:cli-%d.TOKEN}", i))
		}
	}
	mustNotHold(t, c.run("secrets", "list")+stopped.run("secrets", "list"), "not set")
}

func TestFormsSaveBesideAnOverride(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"notes": stdioMock(t, mock.Options{}, object{"enabled": false})}),
		"CONSOLE_mcp__servers__notes__enabled=true", `CONSOLE_tools__deny=["notes__crash"]`,
		"CONSOLE_model__baseUrl=https://model.example/v1", "CONSOLE_model__name=small", "CONSOLE_model__apiKey=key-from-outside")
	c.await("notes", "connected")

	c.api("POST", "/access", object{"permissions": []object{{"server": "notes", "audience": "team", "every": true}}, "sharing": object{"notes": "shared"}})

	model := fromJSON[object](t, c.api("GET", "/model", nil))
	delete(model, "ok")
	c.api("PUT", "/model", merged(model, object{"instructions": "Be brief."}))
	_, refusal := c.apiAs(c.adminToken(), "PUT", "/model", merged(model, object{"apiKey": ""}))
	mustHold(t, refusal, "CONSOLE_model__apiKey")

	b := newBrowser(t, c.url)
	b.signIn(c.link)
	b.open(views.AccessPath)
	b.click("#tools button")
	b.fill("dialog [name=allow]", "notes__echo")
	b.clickText("dialog button", "Review")
	b.clickText("#review button", "Save")
	b.waitGone("dialog[open]")

	mustHold(t, c.document(), "shared", "Be brief.", "notes__echo", "false")
	mustNotHold(t, c.document(), "crash", "model.example", "apiKey")
	mustNotHold(t, c.run("secrets", "list"), "MODEL_KEY")
}
