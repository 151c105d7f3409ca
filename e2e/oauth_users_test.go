package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

var perRequester = settings(object{"identity": "per-requester"})

// ownSignIn begins a person's sign-in to m, and returns the provider's answer for that person.
func ownSignIn(t testing.TB, c *console, p person) string {
	_, begun := c.apiAs(p.token, "POST", "/servers/m/login", nil)
	return approveAt(t, fromJSON[struct{ URL string }](t, begun).URL+"&user="+p.name)
}

func TestOAuthEachUserSignsInForThemselves(t *testing.T) {
	t.Parallel()
	for _, sharing := range []string{"user", "shared", "session"} {
		t.Run(sharing, func(t *testing.T) {
			t.Parallel()
			g := newGuarded(t, provider.Quirks{})
			c := startConsole(t, sharedWithTeam(object{"m": g.entry(perRequester, object{"sharing": sharing})}))
			ann, bob := c.invite("ann", "member"), c.invite("bob", "member")
			anns, bobs, admins := c.connect(ann.session("s"), legacy), c.connect(bob.session("s"), modern), c.client(legacy)

			answer := ownSignIn(t, c, ann)
			mustHold(t, browseTo(t, answer), `name="password"`)
			mustHold(t, bob.refused("mcp", "login", "m", "--code", answer), "Someone else began")
			mustHold(t, c.refused("mcp", "login", "m", "--code", answer), "Someone else began")
			mustHold(t, bob.refused("mcp", "login", "m", "--code", parameter(t, answer, "code")), "No sign-in to m is waiting")
			wantCount(t, g, "exchange", 0)
			ann.run("mcp", "login", "m", "--code", answer)
			if !slices.Contains(anns.toolNames(), "m__whoami") {
				t.Fatal("the tools are not listed, though a member has signed in")
			}
			mustHold(t, anns.call("m__whoami", nil), "I am ann")
			mustHold(t, bobs.call("m__whoami", nil), "Sign in with your own account at "+c.url)
			mustHold(t, admins.call("m__whoami", nil), "Sign in with your own account")

			bob.run("mcp", "login", "m", "--code", ownSignIn(t, c, bob))
			c.run("mcp", "login", "m", "--code", approveAt(t, c.beginSignIn("m")+"&user=root"))
			g.Expire()
			mustHold(t, anns.call("m__whoami", nil)+bobs.call("m__whoami", nil)+admins.call("m__whoami", nil), "I am annI am bobI am root")

			mustHold(t, ann.refused("mcp", "logout", "m", "--reset"), "Only an admin")
			ann.run("mcp", "logout", "m")
			mustHold(t, anns.call("m__whoami", nil), "needs a sign-in")
			mustHold(t, bobs.call("m__whoami", nil), "I am bob")
			c.run("mcp", "remove", "m")
			if g.Live() != 0 {
				t.Fatalf("Remove left %d grants", g.Live())
			}
		})
	}
}

func TestOAuthMembersManageOnlyTheirOwnLogins(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c := startConsole(t, merged(withServers(object{"shared": g.entry(), "closed": g.entry(perRequester)}),
		object{"audiences": object{"team": object{"servers": []string{"shared"}}}}))
	c.signInTo("shared")
	ann := c.invite("ann", "member")
	for _, name := range []string{"shared", "closed", "absent"} {
		for _, route := range [][2]string{{"GET", "/login"}, {"POST", "/login"}, {"POST", "/login/finish"}, {"POST", "/logout"}} {
			if status, body := c.apiAs(ann.token, route[0], "/servers/"+name+route[1], nil); status != http.StatusForbidden {
				t.Errorf("%v of %s gave a member %d %s", route, name, status, body)
			}
		}
	}
	id := fromJSON[struct{ ID string }](t, c.api("POST", "/servers/shared/login", nil)).ID
	if status, _ := c.apiAs(ann.token, "GET", "/sign-ins/"+id, nil); status != http.StatusNotFound {
		t.Errorf("another's sign-in gave %d", status)
	}
}

func TestOAuthMemberFollowsTheLinkOfACall(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c := startConsole(t, sharedWithTeam(object{"m": g.entry(perRequester), "hidden": g.entry(object{"auth": "oauth"})}))
	ann, bob := c.invite("ann", "member"), c.invite("bob", "member")
	cl, b := c.connect(ann.session("laptop"), legacy), newBrowser(t, c.url)
	b.signIn(ann.link)

	b.do(chromedp.Navigate(ownSignIn(t, c, bob)))
	b.waitText("main", "Someone else began this sign-in")
	b.look("oauth-someone-else")
	wantCount(t, g, "exchange", 0)

	b.do(chromedp.Navigate(regexp.MustCompile(`http\S+`).FindString(cl.call("m__whoami", nil))))
	b.waitText("#login", "Not signed in")
	b.clickText("#login button", "Sign in")
	b.waitText("#latest-sign-in", "The probe succeeded")
	mustNotHold(t, b.html(), "canary", "/settings/")
	b.look("oauth-member")
	mustHold(t, cl.call("m__whoami", nil), "I am someone")

	b.clickText("nav a", "Server logins")
	b.waitText("#logins", "Signed in")
	mustNotHold(t, b.text("#logins"), "hidden")
	b.look("oauth-member-list")
	b.clickText("#logins button", "Sign out")
	b.click("#confirm-yes")
	b.waitText("#logins", "Not signed in")
}

func TestDeletingAChatRevokesTheLoginOfItsOwnServer(t *testing.T) {
	t.Parallel()
	c, tracker := startConsole(t, nil), newGuarded(t, provider.Quirks{})
	chat := fromJSON[struct{ ID string }](t, c.api("POST", "/chats", nil)).ID
	c.api("POST", "/servers", object{"name": "tracker", "entry": tracker.entry(object{"auth": "oauth", "scope": chat})})
	c.signInTo("tracker")
	wantCount(t, tracker, "revoke", 0)
	c.api("DELETE", "/chats/"+chat, nil)
	c.await("tracker", "absent")
	if tracker.Count("revoke") == 0 {
		t.Error("the provider was not asked to revoke the login")
	}
}

func TestOAuthTheNextFirstAdminIsNotShownTheLastOnesResources(t *testing.T) {
	t.Parallel()
	p := provider.New(provider.Quirks{}, mock.Options{Library: "diary"})
	c := startConsole(t, withServers(object{"m": guarded{p, serveHTTP(t, p)}.entry(perRequester)}))
	c.run("mcp", "login", "m", "--code", approveAt(t, c.beginSignIn("m")))
	c.await("m", "connected")
	mustHold(t, c.client(modern).result("resources/list", nil), "mock://diary")
	ann := c.invite("ann", "admin")
	token := ann.session("s")
	check := func() {
		t.Helper()
		cl := c.connect(token, modern)
		cl.awaitTool("m__whoami", true)
		mustNotHold(t, cl.result("resources/list", nil), "mock://diary")
	}
	check()
	if status, body := c.apiAs(ann.token, "PATCH", "/users/admin", object{"role": "member"}); status != http.StatusOK {
		t.Fatal(body)
	}
	check()
	c.restart()
	check()
}

func TestOAuthTheToolListFollowsUsersWhileTheFirstAdminIsNotSignedIn(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c := startConsole(t, sharedWithTeam(object{"m": g.entry(perRequester, object{"pin": true})}))
	ann := c.invite("ann", "member")
	ann.run("mcp", "login", "m", "--code", ownSignIn(t, c, ann))
	cl := c.connect(ann.session("s"), legacy)
	cl.call("m__define", object{"tool": mock.Tool("later")})
	eventually(t, func() error { return lacks(c.api("GET", "/servers/m/changes", nil), `"later"`) })
}
