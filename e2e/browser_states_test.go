package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
	"mcpconsole/views"
)

// sees opens a page, waits until it says text, and looks at it.
func (b *browser) sees(path, text, name string) {
	b.t.Helper()
	b.open(path)
	b.waitText("main", text)
	b.look(name)
}

func TestBrowserShowsEachStateOfAServer(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("warehouse_", 6)
	servers := object{
		"connecting": stdioMock(t, mock.Options{Ignore: []string{"initialize"}}, object{"connectionTimeoutMs": 600000}),
		"not-responding": intercept(t, mock.NewHTTP(mock.Options{}), func(w http.ResponseWriter, m mock.Message) bool {
			if m.Method == "tools/call" {
				w.WriteHeader(http.StatusBadGateway)
			}
			return m.Method == "tools/call"
		}),
		"awaiting-auth": newGuarded(t, provider.Quirks{}).entry(),
		"auth-failed":   newGuarded(t, provider.Quirks{}).entry(object{"headers": object{"Authorization": "Bearer wrong-token"}}),
		"unreachable":   object{"url": "http://" + freeAddress(t) + "/mcp"},
		"idle":          stdioMock(t, mock.Options{}, object{"start": "on-demand"}),
		"disabled":      object{"command": "no-such-command", "enabled": false},
		"invalid":       object{"command": "server", "toolFiltre": object{}},
		"unset":         stdioMock(t, mock.Options{}, object{"env": object{"KEY": "${secret:" + long + "}"}}),
		long:            stdioMock(t, mock.Options{Tools: []string{mock.Tool(long)}}, object{"colour": "blue", "instruction": "Answers questions about stock."}),
	}
	c := startConsole(t, object{"mcp": object{"sessionIdleTtlMs": 300, "servers": servers}, "tools": object{"deny": []string{"nowhere__*"}}}, "CONSOLE_MCP__SERVERS__"+long+"__ENABLED=true")
	c.await("not-responding", "connected")
	cl := c.client(legacy)
	for range 3 {
		cl.call("not-responding__echo", nil)
	}
	b := newBrowser(t, c.url)
	b.signIn(c.link)
	for _, state := range []string{"connecting", "not-responding", "awaiting-auth", "auth-failed", "unreachable", "idle", "disabled", "invalid"} {
		b.sees(views.ServerURL("overview", state), c.await(state, state).Reason, "state-"+state)
	}
	b.sees(views.ServerURL("overview", "unset"), "is not set", "state-unset")
	b.sees(views.ServerURL("overview", long), "Connected", "state-connected")
	b.sees(views.ServersPath, "Not responding", "states")
	b.sees(views.ServerURL("edit", "invalid"), "did you mean", "edit-invalid")
	b.open(views.ServerURL("tool", "not-responding", "item", "echo"))
	b.click("#try button.primary")
	b.waitText("#result", "HTTP 502")
	b.look("tool-failed")
	b.sees(views.ServerURL("tools", "unreachable"), "Not listed yet", "tools-unlisted")
	b.sees(views.ServerURL("tools", long, "q", "nothing"), "Nothing matches", "tools-no-match")
	b.sees(views.ServerURL("tool", long, "item", long), "Try it", "tool-long")
	b.sees(views.ServerURL("prompts", long), "No prompts", "prompts-empty")
	b.sees(views.ServerURL("logs", "disabled"), "Nothing logged yet", "logs-empty")
	b.sees(views.ServerURL("login", "auth-failed"), "No sign-in for this server", "login-none")
	b.sees(views.PermissionsURL("unreachable"), "once the server has connected", "access-unlisted")
	b.sees(views.AccessPath, "with no effect", "states-access")
	b.sees(views.LoginsPath, "Not signed in", "states-logins")
	b.sees(views.SecretsPath, "Not set", "states-secrets")
	b.sees(views.ConfigPath, "Set by the environment", "states-config")
	b.sees(views.URL(views.ExportPath, "format", "mcpServers"), "leaves out", "states-export")
	b.sees(views.DoctorPath, "did you mean", "states-doctor")
	b.clickText("button", "Probe all")
	b.waitText("#dialog", "Connecting to each")
	b.look("doctor-probing")
	b.open(views.ServerURL("overview", "connecting"))
	b.clickText("#server-header button", "Probe")
	b.waitText("#dialog .steps .info", "Handshake")
	b.look("probe-running")

	// Each remedy leads to where the fault can be mended.
	b.open(views.ServersPath)
	b.clickText("#servers a", "Open in Config")
	b.waitFor("[name=text]:focus")
	b.open(views.ServersPath)
	b.clickText("#servers button", "Set the secret")
	b.fill("#dialog [name=value]", "the-missing-value")
	b.click("#dialog .primary")
	b.waitText("#server-header .status", "Connected")
	b.open(views.ServerURL("overview", "disabled"))
	b.clickText("#overview button", "Switch on")
	b.waitText("#overview", "was not found in PATH")
}

func TestBrowserShowsTheRarerStatesOfSettings(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c, b := signedIn(t, object{"mcp": object{"colour": "blue", "servers": object{
		"notes": stdioMock(t, mock.Options{Tools: []string{mock.Tool("publish")}, Generated: 60, Stderr: "Indexing a note\n", StderrRepeat: 2000}, object{"toolFilter": object{"exclude": []string{"crash"}}}),
		"mail":  stdioMock(t, mock.Options{}, object{"pin": true}),
		"wiki":  g.entry(object{"auth": "oauth"}),
	}}})
	c.await("notes", "connected")
	c.await("mail", "connected")
	cl := c.client(modern)
	cl.call("notes__define", definition("publish", "Publishes a note to everyone."))
	cl.call("mail__define", definition("send", "Sends mail."))
	b.sees(views.ServersPath, "has warnings", "servers-warned")
	b.sees(views.ServerURL("tools", "mail"), "Withheld", "tools-held")
	b.sees(views.ServerURL("tool", "mail", "item", "send"), "No client is offered", "tool-held")
	b.sees(views.ServerURL("tool", "notes", "item", "crash"), "switched off", "tool-off")
	b.sees(views.ServerURL("changes", "notes"), "in use as they are", "changes-unpinned")
	b.sees(views.ServerURL("logs", "notes"), "Search to reach", "logs-long")
	b.sees(views.PermissionsURL("notes", "q", "re"), "remember", "access-server-search")
	b.clickText("button", "Review change")
	b.waitText("#dialog", "Nothing would change")
	b.look("access-unchanged")

	c.signInTo("wiki")
	c.await("wiki", "connected")
	b.open(views.AccessPath)
	b.click(`[aria-label="Open wiki to team"]`)
	b.waitText("#dialog", "is not lent")
	b.look("access-unlent")
	g.Set(func(q *provider.Quirks) { q.Refusal = "invalid_grant" })
	g.Expire()
	cl.call("wiki__whoami", nil)
	b.sees(views.ServerURL("login", "wiki"), "Login ended", "oauth-ended")

	b.open(views.ImportPath)
	b.clickText(".segments label", "Paste text")
	b.fill("[name=text]", `{"mcpServers": {"notes": {"command": "another"}}}`)
	b.click("#preview")
	b.waitText("#import-preview", "nothing new")
	b.look("import-nothing")

	b.open(views.ConfigPath + "/history")
	b.click("#revisions a")
	b.waitText("main", "In force")
	b.look("config-in-force")
	crowd := object{}
	for i := range 9 {
		crowd[fmt.Sprint("folder-", i)] = object{"command": "server", "enabled": false}
	}
	c.startNode("crowded", crowd)
	c.startNode("bare", object{})
	b.sees(views.NodesPath, "All 9 servers", "nodes-crowded")
	b.open(views.ModelPath)
	b.clickText("summary", "Instructions")
	b.look("model-empty")

	c.api("POST", "/users", object{"name": "a-colleague-with-a-very-long-name@example.com", "role": "member"})
	b.open(views.UsersPath)
	b.clickText("#users a", "a-colleague")
	b.click("#reset-password")
	b.waitText("#user-link", "Send this link")
	b.look("user-invited")
	b.click("#disable-user")
	b.click("#confirm-yes")
	b.waitFor("#enable-user")
	b.waitGone("#user-link code")
	b.look("user-disabled")
	b.sees(views.UsersPath, "Disabled", "users-disabled")
	b.clickText("#users a", "admin")
	b.waitFor("#role")
	b.look("user-self")
}
