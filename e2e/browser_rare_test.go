package e2e

import (
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/views"
)

const (
	longName = "the-nightly-build-of-the-documentation-site-on-the-second-runner"
	silence  = "UklGRjQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YRAAAACAgICAgICAgICAgICAgICA" // a WAV of 16 samples
	longTool = "create_or_update_a_pull_request_review_comment"
)

func TestChatDrawsWhatGoesWrong(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{Tools: []string{
		`{"name":"` + longTool + `","description":"Comments on a line of a pull request.","inputSchema":{"type":"object","properties":{"line":{}},"anyOf":[{"required":["line"]}]}}`,
	}}, object{"resultBytes": 2000})
	b := c.openChat(c.link)
	model.will(callsTools(
		"m__raw", toJSON(object{"result": toJSON(object{"isError": true, "content": []object{{"type": "text", "text": "The repository is archived."}}})}),
		"m__"+longTool, `{"broken`,
		"m__raw", rawResult(object{"type": "text", "text": strings.Repeat("A line of a long log.\n", 200)}, object{"type": "audio", "mimeType": "audio/wav", "data": silence}),
	), fails(429, `{"error":{"message":"slow down"}}`, "Retry-After", "40"))
	b.say("Review https://example.com/" + longName + "/" + longName)
	b.waitText(".reply .banner", "Try again in 40 s")
	mustHold(t, b.text("#thread"), "Failed", "The repository is archived.", "Not run", "its first 2,000 bytes")
	b.until(`() => document.querySelector('.call audio').duration > 0`)
	b.look("chat-failed")

	model.will(fails(400, `{"error":{"message":"invalid schema"}}`), says("| Repository | Branch | Reviewer | Checked | Conclusion |\n|-|-|-|-|-|\n| `docs` | main | nobody | today | archived |"))
	b.click("#retry")
	b.waitText(".reply .hint", "left out for their schemas")
	b.waitFor("#retry")
	b.lookAt("chat-tools-left-out", true)

	b.say("/mcp restart now")
	b.waitText("#composer .field-error", "no server named")
	b.look("chat-bad-command")
	b.say("/mcp tools")
	b.waitText(".chat-note", longTool)
	b.look("chat-tool-table")
	b.until(`() => !document.querySelector('#prompt').value`)
	b.say("/tool m__" + longTool)
	b.waitFor("#command [name=json]")
	b.look("chat-json-form")

	b.click(`#dialog [aria-label=Close]`)
	model.will(callsTools("m__sleep", `{"ms":600000}`))
	b.say("Wait for the build")
	b.waitText(".call", "Running")
	b.offline.Store(true)
	c.kill()
	c.start()
	b.waitText("#turn-end", "without repeating a call")
	b.look("chat-call-interrupted")

	b.open("/sessions")
	b.waitText("#sessions", "Review https://")
	b.look("sessions-chat")
	b.clickText("#sessions a", "Review https://")
	b.waitFor("#session-header")
	b.look("session-of-chat")
	b.clickText(".page-header a", "Open the chat")
	b.waitText(".chat-note", longTool)
}

func TestChatWithManyConversationsAndNothingWorking(t *testing.T) {
	t.Parallel()
	servers := object{}
	for _, name := range []string{"files", "search", "tracker", "wiki"} {
		servers[name] = object{"command": "no-such-command"}
	}
	c := startConsole(t, sharedWithTeam(servers))
	b := c.openChat(c.invite("ada", "member").link)
	b.waitText("#chat-notices", "4 servers are not working")
	mustHold(t, b.text(".chat-main"), "An admin can add one", "no tools at present")
	b.look("chat-nothing-works")

	long := c.talk()
	for range 51 {
		long.send("/mcp tools")
	}
	for range 200 {
		c.talk().send("/mcp tools")
	}
	b.signIn(c.link)
	b.open("/chat/" + long.id)
	b.waitText("#chat-list", "Search to find 1 older one")
	b.until(`() => (document.querySelector('.earlier').scrollIntoView({block: 'center'}), document.querySelector('#chat-list').scrollTop = 1e6, true)`)
	b.look("chat-long")
	b.clickText("#thread a", "Show earlier messages")
	b.waitFor("#message-1")
	b.until(`() => document.querySelector('#message-3').getBoundingClientRect().top > 0`)
}

func TestLongNamesFitAndChatTitlesStayPrivate(t *testing.T) {
	t.Parallel()
	c, b := signedIn(t, sharedWithTeam(object{
		"docs": stdioMock(t, mock.Options{Tools: []string{
			`{"name":"` + longTool + `","description":"Comments on a line of a pull request.","annotations":{"destructiveHint":true,"openWorldHint":true},"inputSchema":{"type":"object"}}`,
		}}, object{"approval": "ask"}),
		"payments": stdioMock(t, mock.Options{}, object{"approval": "prompt"}),
		longName:   object{"command": "no-such-command"},
	}, object{"agents": object{"research-and-development": object{}}}))
	c.await("docs", "connected")
	c.await("payments", "connected")
	cl := c.connect(c.newToken(longName, object{"agent": "research-and-development"}), modern)
	cl.begin(t.Context(), "docs__"+longTool, object{"url": "https://example.com/" + longName})
	c.waiting(1)
	cl.begin(t.Context(), "payments__echo", nil)
	c.waiting(2)
	b.open("/approvals")
	b.look("approvals-several")
	b.clickText(".approval button", "Always allow")
	b.waitText("#toasts", "saved for later calls")
	b.waitGone(".approval [id$=always]")
	b.clickText(".approval a", longName)
	c.run("approvals", "deny", c.waiting(1)[0].ID)
	b.waitText("#explanation", "needs approval")
	b.look("explain-asks")
	b.fill("[name=q]", longName+"/search")
	b.waitText("#explanation", "The server is down")
	b.look("explain-down")
	b.clickText(".tabs a", "Tool access")
	b.waitText("#tool-access a", "Open the server")
	b.look("session-long-names")
	b.fill("[name=q]", "nothing")
	b.waitText("#tool-access", "Nothing matches")
	b.look("session-no-match")

	b.open("/approvals")
	b.clickText(".tabs a", "Saved")
	b.waitText("#saved", "Every session of admin")
	b.look("approvals-always")
	b.fill("[name=q]", "nothing")
	b.waitText("#saved", "Nothing matches")
	b.look("approvals-no-match")
	b.open(views.ServerURL("tool", "payments", "item", "echo"))
	b.click("main form button.primary")
	c.waiting(1)
	other := newBrowser(t, c.url)
	other.signIn(c.invite("root", "admin").link)
	other.open("/approvals")
	other.look("approvals-of-a-trial")
	other.clickText(".approval button", "Allow once")
	cl.refusal("resources/read", object{"uri": "docs://missing"})
	b.open("/activity")
	b.waitText("#calls", longTool)
	b.look("activity-long-names")

	b.open("/connect")
	b.fill("[name=name]", longName)
	b.clickText("#setup label", "Other")
	b.click("#connect button.primary")
	b.waitText(".field-error", "already a session")
	b.waitText("#setup .code", c.url+"/mcp")
	b.look("connect-other")
	b.clickText("#setup label", "Claude Desktop")
	b.clickText("#tokens button", "Revoke")
	b.look("connect-revoke")

	hers := c.openChat(c.invite("ada", "member").link)
	hers.say("/mcp status")
	hers.waitFor(".chat-note")
	c.run("users", "disable", "ada")
	b.open("/sessions")
	b.waitText("#sessions", "Owner disabled")
	mustNotHold(t, b.html(), "/mcp status")
	b.look("sessions-long-names")
	b.fill("[name=q]", "status")
	b.waitText("#sessions", "Nothing matches")
	b.look("sessions-no-match")

	c.writeDocument(withServers(object{}))
	b.open("/sessions")
	b.clickText("#sessions a", longName)
	b.waitText("#tool-access a", "Add server")
	b.clickText(".tabs a", "Settings")
	b.waitText("[name=agent]", "no longer exists")
	b.look("session-agent-gone")
}
