package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/e2e/mock"
)

// sessionToken sends a session's token with every request.
type sessionToken string

func (token sessionToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// officialClient connects go-sdk's client. The output gets a line for each change of the tool list.
func officialClient(t *testing.T, c *console, token string) (*mcp.ClientSession, *output) {
	heard := &output{}
	sdk := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { fmt.Fprintln(heard, "tools changed") },
	})
	session, err := sdk.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: sessionToken(token)}}, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session, heard
}

func TestAMemberSwitchesAToolOffAndApprovesACall(t *testing.T) {
	c := startConsole(t, merged(withServers(object{
		"notes": stdioMock(t, mock.Options{Tools: []string{
			`{"name":"<b>publish</b>","description":"Publish a note <script>alert(1)</script> to the team's site.","inputSchema":{"type":"object"}}`,
		}}, object{"toolFilter": object{"include": []string{"echo", "re*", "*publish*", "big"}}}),
		"payroll": stdioMock(t, mock.Options{}),
		"tracker": object{"command": "no-such-command"},
	}), object{"audiences": object{"team": object{"servers": []string{"notes", "tracker"}, "toolOverrides": object{"notes/echo": "ask"}}}}))
	c.await("notes", "connected")
	c.await("payroll", "connected")
	ada := c.invite("ada", "member")
	b := newBrowser(t, c.url)
	b.signIn(ada.link)
	b.clickText("#navigation a", "Sessions")
	b.waitText("#sessions", "No sessions yet")
	b.look("sessions-empty")
	session, heard := officialClient(t, c, ada.session("Laptop"))
	offers := func(name string) bool {
		list, err := session.ListTools(t.Context(), nil)
		must(t, err)
		return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
	}
	if !offers("notes__recall") {
		t.Fatal("the client should begin with the tool")
	}

	b.clickText("#sessions a", "Laptop")
	b.click(`[aria-label="Use notes__recall"]`)
	b.waitFor(`[aria-label="Use notes__recall"][aria-checked=false]`)
	eventually(t, func() error { return lacks(heard.String(), "tools changed") })
	if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "notes__recall"}); err == nil || offers("notes__recall") {
		t.Fatal("the client still has the tool")
	}
	mustHold(t, b.text("#tool-access"), "4 of 13 tools available, 1 switched off, 8 locked", "<b>publish</b>", "team audience does not have", "an admin can see why")
	mustNotHold(t, b.html(), "no-such-command", "/settings/mcp")
	b.look("session-tools")
	b.fill("[name=q]", "team's site")
	b.until(`() => document.querySelectorAll('#tool-access tbody tr').length === 2`)

	results := make(chan string, 1)
	call := func(text string) {
		go func() {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "notes__echo", Arguments: object{"to": "team", "file": text}})
			results <- fmt.Sprint(toJSON(result), err)
		}()
	}
	call("report\u202etxt.exe </code><img src=x>")
	b.clickText("#navigation a:has(.badge)", "Approvals")
	b.waitText(".approval mark", `\u202e`)
	mustHold(t, b.text(".approval pre"), "{\n  \"file\": \"report\\u202etxt.exe </code><img src=x>\",\n  \"to\": \"team\"\n}")
	b.look("approvals")
	b.clickText(".approval button", "Allow for this session")
	mustHold(t, <-results, "report\u202etxt.exe")
	b.waitText("#inbox", "Nothing is waiting")
	b.waitGone("#navigation .badge")
	b.look("approvals-empty")

	b.clickText(".tabs a", "Saved")
	b.waitText("#saved", "notes/echo")
	b.look("approvals-saved")
	b.clickText("#saved button", "Revoke")
	b.waitText("#saved", "No saved approvals")
	b.look("approvals-none-saved")
	call(string(make([]byte, 5000)) + "the end")
	b.open("/approvals")
	b.waitText(".approval", "Only the start")
	b.look("approvals-long")
	mustHold(t, evaluate[string](b, `async () => (await fetch(document.querySelector('.approval .banner a').href)).text()`), "the end")
	b.clickText(".approval button", "Deny")
	mustHold(t, <-results, "denied by ada")
}

func TestAnAdminExplainsAndSetsUpASession(t *testing.T) {
	c, b := signedIn(t, merged(withServers(object{"big": stdioMock(t, mock.Options{Generated: 300}), "notes": stdioMock(t, mock.Options{})}),
		object{"tools": object{"deny": []string{"notes__crash"}}}))
	c.await("big", "connected")
	c.await("notes", "connected")
	cl := c.connect(c.newToken("Laptop"), legacy)
	c.newToken("Nightly build", object{"audience": "team", "posture": "read-only", "sandboxed": true})
	b.open("/sessions")
	b.waitText("#sessions", "e2e 1")
	b.look("sessions")
	b.clickText("#sessions a", "Laptop")
	b.click(`[aria-label="Use the server big"]`)
	b.waitText("#tool-access", "0 of 312 tools")
	b.look("session-folded")
	b.clickText("#tool-access a", "11 of 12 tools")
	b.waitText("a.button", "Show all servers")
	b.look("session-one-server")
	b.click(`[aria-label="Why? notes__crash"]`)
	b.waitText(".decides", "tools.deny")
	b.waitFor(`.decides a[href="/settings/access#tools"]`)
	b.look("explain")
	b.fill("[name=q]", "notes__ecoh")
	b.waitText("#explanation", "Did you mean notes__echo?")
	b.look("explain-unknown")
	b.clickText("#explanation a", "Explain that one")
	b.waitText("#explanation", "may call notes__echo")
	b.look("explain-allowed")

	b.clickText(".tabs a", "Settings")
	b.fill("[name=name]", "nightly BUILD")
	b.clickText("button", "Save")
	b.waitText(".field-error", "already a session")
	b.look("session-settings")
	b.fill("[name=name]", "Desk")
	b.fill("[name=posture]", "read-only")
	b.clickText("button:not([aria-busy])", "Save")
	b.waitText("h1", "Desk")
	mustHold(t, cl.call("notes__echo", nil), "read-only")
	b.clickText(".page-header a", "Calls")
	b.waitFor("#calls a[aria-label]")
	b.look("activity-denied")
	b.click(`[aria-label="Why? notes__echo"]`)
	b.waitText(".decides", "read-only")

	b.click("#revoke-session")
	b.look("session-revoke")
	b.click("#confirm-yes")
	b.waitText("#sessions", "Nightly build")
	mustBeUnauthorized(t, cl)
}

func TestUsersAreManagedInTheBrowser(t *testing.T) {
	c, b := signedIn(t, nil)
	b.open("/settings/users")
	b.fill("#invite [name=name]", "ada")
	b.clickText("button", "Invite")
	b.waitText("#users", "No password")
	b.waitFor("#user-link code")
	b.look("users")

	hers := newBrowser(t, c.url)
	hers.signIn(b.text("#user-link code"))
	hers.open("/account")
	hers.fill("#api-token [name=name]", "Scripts")
	hers.clickText("button", "Create token")
	hers.waitText("#new-api-token", "CONSOLE_TOKEN=mcc")
	hers.waitText("#api-tokens", "Scripts")
	hers.look("account-member")

	b.clickText("#users a", "ada")
	b.waitText("#api-tokens", "Scripts")
	b.look("user")
	b.fill("[name=role]", "admin")
	b.clickText("button", "Save")
	hers.waitText("#navigation", "Users")
	b.click("#reset-password")
	b.click("#confirm-yes")
	b.waitText("#user-link", "/login/link?token=")
	hers.waitGone(".sidebar")
	b.click("#sign-out-everywhere")
	b.click("#confirm-yes")
	b.waitText("#api-tokens", "No API tokens")
	b.click("#disable-user")
	b.click("#confirm-yes")
	b.waitText("#user-header", "Disabled")
	b.click("#enable-user")
	b.waitText("#user-header", "No password")
}
