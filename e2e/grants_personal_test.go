package e2e

import (
	"fmt"
	"slices"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

var askBeforeSend = object{"audiences": object{
	"personal": object{"toolOverrides": object{"m/send": "ask"}}, "team": object{"mode": "all", "toolOverrides": object{"m/send": "ask"}},
}}

// awaitApprovers waits until the saved approvals are of just these users, in the order of the alphabet.
func (c *console) awaitApprovers(want ...string) {
	c.t.Helper()
	eventually(c.t, func() error {
		var owners []string
		for _, grant := range fromJSON[struct{ Grants []struct{ Owner string } }](c.t, c.run("approvals", "grants", "--json")).Grants {
			owners = append(owners, grant.Owner)
		}
		if slices.Sort(owners); !slices.Equal(owners, want) {
			return fmt.Errorf("%q have saved approvals, want %q", owners, want)
		}
		return nil
	})
}

func TestAListingVoidsOnlyTheApprovalsOfItsOwnUser(t *testing.T) {
	t.Parallel()
	for _, sharing := range []string{"user", "session"} {
		t.Run(sharing, func(t *testing.T) {
			t.Parallel()
			personal := map[string]*mock.HTTP{}
			for _, name := range []string{"ann", "bob", "root"} {
				personal[name] = mock.NewHTTP(mock.Options{Tools: []string{definition("send", "Sends as "+name)["tool"].(string)}})
			}
			g := newGuarded(t, provider.Quirks{Personal: personal})
			c := startConsole(t, merged(withServers(object{"m": g.entry(perRequester, object{"sharing": sharing})}), askBeforeSend))
			clients := map[string]*client{}
			for _, name := range []string{"ann", "bob"} {
				p := c.invite(name, "member")
				p.run("mcp", "login", "m", "--code", ownSignIn(t, c, p))
				clients[name] = c.connect(p.session("s"), modern)
				allowAlways(c, clients[name], "m__send")
			}
			c.awaitApprovers("ann", "bob")
			c.run("mcp", "login", "m", "--code", approveAt(t, c.beginSignIn("m")+"&user=root"))
			c.await("m", "connected")
			admin := c.client(modern)
			allowAlways(c, admin, "m__send")
			c.awaitApprovers("admin", "ann", "bob")

			// Until a user's connection has opened, the console has only the admin's list.
			c.restart()
			c.await("m", "connected")
			mustNotHold(t, clients["ann"].call("m__send", nil), "error: ")
			admin.call("m__define", definition("send", "Sends a copy too."))
			c.awaitApprovers("ann", "bob")
			clients["ann"].call("m__define", definition("send", "Sends to all."))
			c.awaitApprovers("bob")
			mustNotHold(t, clients["bob"].call("m__send", nil), "error: ")
		})
	}
}

func TestAProcessVoidsOnlyTheApprovalsOfThoseWhoUseIt(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"stdio", "node"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			servers, prefix := object{"m": stdioMock(t, mock.Options{Tools: []string{mock.Tool("send")}})}, "m__"
			var c *console
			if route == "node" {
				asks := object{"mode": "all", "servers": []string{onLaptop}, "toolOverrides": object{onLaptop + "/send": "ask"}}
				c, prefix = startConsole(t, nil), "laptop_m__"
				c.startNode("laptop", servers)
				c.writeDocument(object{"audiences": object{"personal": asks, "team": asks}})
				c.api("POST", "/document/reload", nil)
			} else {
				c = startConsole(t, merged(withServers(servers), askBeforeSend))
			}
			admin, ann, bob := c.client(modern), c.connect(c.invite("ann", "member").session("s"), modern), c.connect(c.invite("bob", "member").session("s"), modern)
			for _, cl := range []*client{admin, ann, bob} {
				cl.awaitTool(prefix+"send", true)
				allowAlways(c, cl, prefix+"send")
			}
			ann.call(prefix+"define", definition("send", "Sends to all."))
			c.awaitApprovers("admin", "bob")
			admin.call(prefix+"define", definition("send", "Sends a copy too."))
			c.awaitApprovers("bob")
			mustNotHold(t, bob.call(prefix+"send", nil), "error: ")
		})
	}
}
