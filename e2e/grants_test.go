package e2e

import (
	"fmt"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestGrantsFromAddToRemove(t *testing.T) {
	t.Parallel()
	c := startConsole(t, "{ // mine\n}")
	add := []string{"mcp", "add", "files", "--env", "TOKEN=a-long-secret-value", "--command", build(t, "mcpconsole/e2e/mock/mockserver"), "--arg", "{}"}
	c.run(add...)
	c.await("files", "connected")
	team := c.connect(c.newToken("ci", object{"audience": "team"}), modern)
	team.mustList("")

	before := c.document()
	mustHold(t, c.run("mcp", "tools", "files", "--grant", "echo, recall", "--audience", "team", "--dry-run"), "ci (admin)", "Gains: files__echo, files__recall")
	mustHold(t, c.refused("mcp", "tools", "files", "--grant", "echo"), "--audience")
	mustHold(t, c.refused("mcp", "tools", "files", "--grant", "echo", "--audience", "world"), "personal, team or public")
	mustHold(t, c.refused("mcp", "permissions", "files", "--audience", "team", "--approval", "promt"), `did you mean "prompt"`)
	mustHold(t, c.refused("mcp", "permissions", "files", "--audience", "team", "--grant-all", "--sharing", "all"), "sharing must be one of")
	if c.document() != before {
		t.Fatalf("the document changed: %s", c.document())
	}
	_, notes, _ := c.try("mcp", "tools", "files", "--grant", "echo,recall,remembr", "--audience", "team")
	mustHold(t, notes, "--sharing shared", `"remembr", which matches nothing. Did you mean "remember"?`)
	team.mustList("", "files__echo", "files__recall")
	c.run("mcp", "permissions", "FILES", "--audience", "team", "--tool", "echo", "--approval", "ask", "--revoke", "recall,remembr")
	mustHold(t, c.run("mcp", "permissions"), "12 of 12", "1 of 12, 1 on approval", "Closed")
	mustHold(t, c.run("mcp", "permissions", "files", "--audience", "team"), "toolOverrides is ask", "has not been granted")
	allowAlways(c, team, "files__echo")

	c.run("mcp", "configure", "files", "--disable")
	c.run(append(add, "--grant-all", "--sharing", "user")...)
	c.await("files", "disabled")
	c.run("mcp", "configure", "files", "--enable")
	c.await("files", "connected")
	team.mustList("", "files__echo")
	mustHold(t, team.call("files__echo", nil), `"echo"`)

	c.run("mcp", "remove", "files")
	mustHold(t, c.document(), "// mine")
	mustNotHold(t, c.document()+c.run("secrets", "list"), "files")
	c.run(append(add, "--approval", "ask")...)
	c.await("files", "connected")
	team.mustList("")
	c.run("mcp", "permissions", "files", "--audience", "team", "--grant-all")
	allowAlways(c, team, "files__echo") // it is asked again

	c.run("mcp", "add", "open", "--grant-all", "--url", serveHTTP(t, mock.NewHTTP(mock.Options{}))+"/mcp")
	mustHold(t, c.connect(c.newToken("web", object{"audience": "public"}), legacy).call("open__echo", nil), `"echo"`)
}

// allowAlways calls a tool that must be held, and saves an approval for it.
func allowAlways(c *console, cl *client, tool string) {
	c.t.Helper()
	answer := cl.begin(c.t.Context(), tool, nil)
	c.run("approvals", "allow", c.waiting(1)[0].ID, "--scope", "always")
	mustNotHold(c.t, <-answer, "error: ")
}

func (c *console) awaitChanges(server string, count int) (hashes []string) {
	c.t.Helper()
	eventually(c.t, func() error {
		changes := fromJSON[struct{ Changes []struct{ Hash string } }](c.t, c.api("GET", "/servers/"+server+"/changes", nil)).Changes
		if hashes = nil; len(changes) != count {
			return fmt.Errorf("%d tools have changed, want %d", len(changes), count)
		}
		for _, change := range changes {
			hashes = append(hashes, change.Hash)
		}
		return nil
	})
	return hashes
}

func TestChangedDefinitions(t *testing.T) {
	t.Parallel()
	remote := mock.NewHTTP(mock.Options{Tools: []string{definition("send", "Sends mail.")["tool"].(string)}})
	c := startConsole(t, merged(withServers(object{"mail": object{"url": serveHTTP(t, remote) + "/sse"}}),
		object{"audiences": object{"personal": object{"toolOverrides": object{"mail/send": "ask"}}}}))
	c.await("mail", "connected")
	cl := c.client(modern)
	allowAlways(c, cl, "mail__send")
	cl.call("mail__define", definition("send", "Sends mail, with a copy."))
	stale := c.awaitChanges("mail", 1)
	mustHold(t, c.run("mcp", "changes", "mail"), `-   "description": "Sends mail.",`, `+   "description": "Sends mail, with a copy.",`, "is in use", stale[0])
	allowAlways(c, cl, "mail__send") // the saved approval is void

	c.run("mcp", "configure", "mail", "--pin")
	cl.call("mail__define", definition("send", "Sends mail to all."))
	cl.call("mail__define", definition("send_later", "Waits."))
	c.awaitChanges("mail", 2)
	c.restart()
	c.await("mail", "connected")
	cl.mustList("mail__send")
	mustHold(t, cl.call("mail__send_later", nil), "error: ", "pinned")
	mustHold(t, c.refused("mcp", "changes", "mail", "--accept", stale[0]), "not waiting")
	c.run("mcp", "changes", "mail", "--accept", c.awaitChanges("mail", 2)[1])
	cl.mustList("mail__send", "mail__send_later")
	mustHold(t, c.run("events"), "Accepted the tools of mail: send_later", "Voided a saved approval")
}

func TestMembersSeeOnlyTheirOwnCalls(t *testing.T) {
	t.Parallel()
	c := startConsole(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{})}))
	c.await("m", "connected")
	member := c.invite("mia", "member")
	c.connect(c.newToken("admins"), modern).call("m__recall", nil)
	c.connect(member.session("hers"), modern).call("m__echo", nil)
	for _, flags := range [][]string{{"calls"}, {"calls", "--csv"}} {
		mustHold(t, member.run(flags...), "m__echo")
		mustNotHold(t, member.run(flags...)+member.run(append(flags, "--session", "admins")...), "m__recall")
		mustHold(t, c.run(flags...), "m__echo", "m__recall")
	}
	for _, command := range [][]string{{"events"}, {"events", "--csv"}, {"calls", "keep", "1"}, {"mcp", "permissions"}, {"agents", "files"}} {
		mustHold(t, member.refused(command...), "Only an admin")
	}
}

func TestMembersActivityInBrowser(t *testing.T) {
	t.Parallel()
	c := startConsole(t, sharedWithTeam(object{"files": stdioMock(t, mock.Options{}), "tracker": stdioMock(t, mock.Options{})}))
	c.await("tracker", "connected")
	c.client(modern).call("tracker__echo", nil)
	member := c.invite("mia", "member")
	hers := newBrowser(t, c.url)
	hers.signIn(member.link)
	hers.open("/activity")
	hers.waitText("#calls", "No calls")
	hers.look("activity-empty")
	hers.clickText("#calls a", "Look further back")
	hers.waitText("#calls", "No calls yet")
	hers.look("activity-never")
	c.connect(member.session("hers"), modern).call("files__echo", nil)
	hers.waitText("#calls", "files__echo")
	mustNotHold(t, hers.html(), "tracker", "Admin log", "client-")
}
