package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

func TestAnAPITokenExpires(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	for _, span := range []string{"0d", "-1h", "1.5d", "soon", "99999999999d", "3651d", "90"} {
		mustHold(t, c.refused("users", "token", "create", "t", "--expires-in", span), "such as 90d")
	}
	create := func(span string) string {
		return fromJSON[struct{ Token string }](t, c.run("users", "token", "create", "for-"+span, "--expires-in", span, "--json")).Token
	}
	long, short := create("90d"), create("1s")
	eventually(t, func() error {
		status, body := c.apiAs(short, "GET", "/status", nil)
		return lacks(fmt.Sprint(status, body), "401", "expired")
	})
	_, list := c.apiAs(long, "GET", "/tokens", nil)
	mustHold(t, list, "for-90d", `"expires":`)
	mustNotHold(t, list, "for-1s")
}

func TestDeletingAUserTakesAllThatIsTheirs(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c := startConsole(t, sharedWithTeam(object{"m": g.entry(perRequester), "held": stdioMock(t, mock.Options{}, object{"approval": "ask"})}))
	ann, bob := c.invite("ann", "member"), c.invite("bob", "member")
	ann.run("mcp", "login", "m", "--code", ownSignIn(t, c, ann))
	bob.run("mcp", "login", "m", "--code", ownSignIn(t, c, bob))
	anns := c.connect(ann.session("anns-laptop"), legacy)
	mustHold(t, anns.call("m__whoami", nil), "I am ann")
	c.apiAs(ann.token, "POST", "/chats", nil)
	held := anns.begin(t.Context(), "held__echo", nil)
	eventually(t, func() error { return lacks(c.api("GET", "/approvals", nil), "held__echo") })

	mustHold(t, c.refused("users", "delete", "ann"), "--yes")
	mustHold(t, c.refused("users", "delete", "admin", "--yes"), "cannot delete yourself")
	c.run("users", "delete", "ann", "--yes")
	mustHold(t, <-held, "error: ")
	if g.Live() != 1 {
		t.Errorf("the provider has %d grants, want only bob's", g.Live())
	}
	for range 2 {
		mustNotHold(t, c.api("GET", "/users", nil)+c.api("GET", "/sessions", nil)+c.api("GET", "/tokens", nil), `"ann"`, "anns-laptop")
		apiStatus, _ := c.apiAs(ann.token, "GET", "/sessions", nil)
		if mcpStatus, _ := anns.post("{}", nil); apiStatus != http.StatusUnauthorized || mcpStatus != http.StatusUnauthorized {
			t.Errorf("her tokens get %d and %d", apiStatus, mcpStatus)
		}
		c.restart()
	}
	mustHold(t, c.api("GET", "/calls", nil)+c.api("GET", "/events", nil), "anns-laptop", "Deleted the user ann")
	mustHold(t, c.connect(bob.session("s"), legacy).call("m__whoami", nil), "I am bob")
	namesake := c.invite("ann", "member")
	mustHold(t, c.connect(namesake.session("s"), legacy).call("m__whoami", nil), "needs a sign-in")
	mustNotHold(t, namesake.run("calls", "--json"), "anns-laptop")
}

func TestTheLocalCommandsOutlastTheFirstAdmin(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.invite("ada", "admin").run("users", "delete", "admin", "--yes")
	mustHold(t, c.run("login-link", "--json"), `"ada"`)
}

func TestADisabledUsersLoginIsNotRefreshed(t *testing.T) {
	t.Parallel()
	personal, clock := newGuarded(t, provider.Quirks{Lifetime: 2}), newGuarded(t, provider.Quirks{Lifetime: 2})
	c := startConsole(t, sharedWithTeam(object{"m": personal.entry(perRequester), "clock": clock.entry()}))
	c.signInTo("clock")
	ann := c.invite("ann", "member")
	token := ann.session("s")
	ann.run("mcp", "login", "m", "--code", ownSignIn(t, c, ann))
	awaitRefreshes(t, personal, 1)

	// The shared login's refreshes mark the passing of token lifetimes.
	c.run("users", "disable", "ann")
	awaitRefreshes(t, clock, clock.Count("refresh")+1)
	before := personal.Count("refresh")
	awaitRefreshes(t, clock, clock.Count("refresh")+3)
	wantCount(t, personal, "refresh", before)

	c.run("users", "enable", "ann")
	awaitRefreshes(t, personal, before+1)
	mustHold(t, c.connect(token, legacy).call("m__whoami", nil), "I am ann")
}

func TestBrowserMakesTokensAndDeletesAUser(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.invite("ada", "member")
	b := newBrowser(t, c.url)
	b.signIn(c.link)
	b.open("/account")
	b.fill("#api-token [name=name]", "Prometheus")
	b.fill("#api-token [name=expiresIn]", "90d")
	b.click("#api-token [name=metrics]")
	b.clickText("#api-token button", "Create token")
	b.waitText("#new-api-token", "mccmetrics_")
	b.waitText("#api-tokens", "in 90 days")
	b.waitText("#api-tokens", "/metrics")
	b.look("account-tokens")

	b.open("/settings/users")
	b.clickText("a", "ada")
	b.waitFor("#delete-user")
	b.look("user-delete")
	b.click("#delete-user")
	b.click("#confirm-yes")
	b.waitText("#toasts", "The user is deleted.")
	mustNotHold(t, b.text("main"), "ada")
}

func TestASuspendedSessionKeepsItsLastUse(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.connect(c.invite("ada", "member").session("Laptop"), legacy)
	c.run("users", "disable", "ada")
	c.run("users", "enable", "ada")
	mustHold(t, c.api("GET", "/sessions/Laptop", nil), `"lastUsed"`, `"client"`)
}
