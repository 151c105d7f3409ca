package e2e

import (
	"slices"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestTheModeFollowsTheSessionAndThenItsAgent(t *testing.T) {
	t.Parallel()
	document := withServers(object{"m": stdioMock(t, mock.Options{})})
	c := startConsole(t, document)
	c.await("m", "connected")
	mustHold(t, c.refused("session", "create", "x", "--disclosure", "lazy"), "direct, progressive or agent")
	var clients []*client
	for _, era := range eras {
		cl := c.connect(c.newToken(era), era)
		cl.listen()
		mustHold(t, toJSON(cl.toolNames()), "m__echo")
		c.run("session", "set", era, "--disclosure", "progressive")
		cl.awaitHeard("notifications/tools/list_changed")
		if names := cl.toolNames(); !slices.Equal(names, metaTools) {
			t.Fatalf("%s lists %v", era, names)
		}
		// A client that never lists again goes on with the names that it has.
		mustHold(t, cl.call("m__echo", nil), `"name":"echo"`)
		c.run("session", "set", era, "--disclosure", "agent")
		mustHold(t, cl.use("echo", nil), `"name":"echo"`)
		clients = append(clients, cl)
	}
	c.run("session", "create", "chosen", "--disclosure", "direct")
	c.writeDocument(merged(document, object{"agents": object{"default": object{"disclosure": "progressive"}}}))
	for _, cl := range clients {
		eventually(t, func() error { return lacks(toJSON(cl.toolNames()), "mcp__use_tool") })
	}
	c.restart()
	if chosen, following := c.disclosure("chosen"), c.disclosure(modern); chosen.Mode != "direct" || following.Mode != "progressive" {
		t.Errorf("after a restart the modes are %s and %s", chosen.Mode, following.Mode)
	}
}

func TestUseToolAsksOnceUnderTheRealName(t *testing.T) {
	t.Parallel()
	seen, folder := newJournal(t), t.TempDir()
	writeSkill(t, folder, "review", "description: Review a change", "Read it.")
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(seen)})}), skillsIn(folder),
		object{"audiences": object{"personal": object{"approval": "ask"}}}))
	c.await("m", "connected")
	cl := c.progressive("p", modern)
	mustHold(t, toJSON(cl.search("echo")), "m__echo")
	answer := func(verb, tool string, arguments object, shown ...string) string {
		t.Helper()
		done := cl.begin(t.Context(), "mcp__use_tool", object{"toolName": tool, "toolArgs": arguments})
		var waiting string
		eventually(t, func() error {
			waiting = c.api("GET", "/approvals", nil)
			return lacks(waiting, shown...)
		})
		c.run("approvals", verb, fromJSON[struct{ Approvals []struct{ ID string } }](t, waiting).Approvals[0].ID)
		return <-done
	}
	mustHold(t, answer("deny", "echo", object{"text": "no"}, `"tool":"m__echo"`), "error: ")
	mustHold(t, answer("allow", "echo", object{"text": "yes"}, `"tool":"m__echo"`, `"arguments":{"text":"yes"}`), `"text":"yes"`)
	mustHold(t, answer("allow", "review", nil, `"tool":"skill__review"`), "Read it.")
	if n := seen.count("tools/call"); n != 1 {
		t.Errorf("the server got %d calls", n)
	}
	mustNotHold(t, c.run("calls"), "mcp__use_tool")

	for _, name := range []string{"m__echo", "skill__review"} {
		mustHold(t, c.run("explain", "p", name), "ask")
		c.run("session", "deny", "p", name)
		mustHold(t, cl.use(name, nil), "switched off")
		mustNotHold(t, toJSON(cl.search("echo review"))+cl.result("prompts/list", nil), name)
		c.run("session", "allow", "p", name)
		mustHold(t, toJSON(cl.search("echo review")), name)
	}
}

func TestTheSessionPageChangesTheMode(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	c, b := signedIn(t, merged(withServers(object{"tracker": stdioMock(t, mock.Options{Generated: 400})}), skillsIn(folder)))
	c.await("tracker", "connected")
	created := fromJSON[struct{ ID, Token string }](t, c.run("session", "create", "laptop", "--json"))
	b.open("/sessions/" + created.ID + "/disclosure")
	b.waitText("#mode-direct", "In use")
	b.waitText("#mode-direct", "412 tools")
	b.waitText("#skills", "No skills")
	b.look("disclosure-direct")

	writeSkill(t, folder, "review", "description: Review a <b>pull request</b> before it is merged", "Read it.")
	writeSkill(t, folder, "release-notes", "description: Write the notes of a release from its commits", "List them.")
	writeSkill(t, folder, "unfinished", "description: [", "")
	b.click("#use-progressive")
	b.waitText("#mode-progressive", "In use")
	b.waitText("#skills", "skill__release-notes")
	b.waitText("#skills", "<b>pull request</b>")
	b.waitText("#skills .banner", "unfinished")
	b.look("disclosure-progressive")
	if names := c.connect(created.Token, modern).toolNames(); !slices.Equal(names, metaTools) {
		t.Errorf("the session lists %d tools", len(names))
	}
	b.click("#mode-agent")
	b.waitText("#mode-direct", "In use")
	b.open("/sessions/" + created.ID + "/disclosure?q=merged")
	mustNotHold(t, b.text("#skills"), "release-notes")
	b.fill("[name=q]", "deploy")
	b.waitText("#skills", "Nothing matches")
	b.look("disclosure-no-match")
}
