package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

// postForm returns the status of a form posted without a sign-in: 303 if it signs in.
func postForm(t testing.TB, address string, form url.Values) int {
	t.Helper()
	direct := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := direct.PostForm(address, form)
	must(t, err)
	response.Body.Close()
	return response.StatusCode
}

func TestPasswordsLinksAndTokensEndWhenTheyShould(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	ada := c.invite("Ada", "")
	choose := func(link, password string) int {
		address, token, _ := strings.Cut(strings.TrimSpace(link), "?token=")
		return postForm(t, address, url.Values{"token": {token}, "password": {password}})
	}
	signIn := func(password string) int {
		return postForm(t, c.url+"/login", url.Values{"name": {"ada"}, "password": {password}})
	}
	statuses := []int{choose(ada.link, "first password"), choose(ada.link, "first password"), signIn("first password")}
	earlier, later := c.run("users", "reset", "ada"), c.run("users", "reset", "ada")
	statuses = append(statuses, signIn("first password"), choose(earlier, "second password"), choose(later, "second password"), signIn("second password"))
	c.run("users", "disable", "ada")
	statuses = append(statuses, signIn("second password"))
	mustHold(t, toJSON(statuses), "[303,401,303,401,401,303,303,401]")
	mustHold(t, c.run("users", "list"), "ada", "member", "disabled")
	mustHold(t, ada.refused("session", "list"), "revoked")
	c.run("users", "enable", "ada")

	spare := fromJSON[struct{ Token string }](t, ada.run("users", "token", "create", "spare", "--json")).Token
	mustHold(t, ada.refused("users", "token", "create", "SPARE"), "already")
	mustHold(t, ada.refused("users", "token", "create", "theirs", "--user", "admin"), "Only an admin")
	c.run("users", "token", "create", "of-the-admin")
	mustNotHold(t, ada.run("users", "token", "list", "--json"), "of-the-admin", spare, "hash")
	ada.run("users", "token", "revoke", "spare")
	if status, _ := c.apiAs(spare, "GET", "/sessions", nil); status != 401 {
		t.Fatalf("a revoked API token got HTTP %d", status)
	}

	cl := c.connect(ada.session("laptop"), modern)
	c.run("users", "sign-out", "ada")
	mustHold(t, ada.refused("session", "list"), "revoked")
	cl.result("tools/list", nil)

	mustHold(t, c.refused("users", "invite", "ADA"), "already a user")
	mustHold(t, c.refused("users", "invite", "two words"), "no spaces")
	mustHold(t, c.refused("users", "invite", "bob", "--role", "boss"), "admin, member")
}

func TestTheLastAdminStays(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	c.await("m", "connected")
	mustHold(t, c.refused("users", "disable", "admin"), "only admin")
	mustHold(t, c.refused("users", "role", "admin", "member"), "only admin")

	first := c.client(modern)
	first.call("m__remember", object{"text": "the first admin's"})
	ada := c.invite("ada", "admin")
	second := c.connect(ada.session("laptop"), modern)
	ada.run("users", "role", "admin", "member")
	mustHold(t, ada.refused("users", "disable", "ada"), "only admin")
	// The status connection passes to ada, without what was left in it.
	c.await("m", "connected")
	if got := second.call("m__recall", nil); got != "" {
		t.Fatalf("the new first admin recalls %q", got)
	}
	mustHold(t, first.call("m__recall", nil), "error: ", "team audience")
	mustHold(t, c.run("users", "list"), "ada") // the home folder's credential outlasts its admin
}

func TestChangingAUserBindsTheirLiveSessions(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		log := newJournal(t)
		c := startConsole(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{Journal: string(log)})},
			object{"roles": object{"reader": object{"tools": []string{"m__recall"}}}}))
		c.await("m", "connected")
		ada := c.invite("ada", "member")
		mustHold(t, ada.refused("session", "create", "wide", "--audience", "personal"), "more than its owner")
		cl := c.connect(ada.session("laptop"), era)
		ended := cl.listen()
		cl.call("m__remember", object{"text": "kept"})

		c.run("users", "role", "ada", "reader")
		cl.awaitHeard("tools/list_changed")
		mustHold(t, toJSON(cl.toolNames()), `["m__recall"]`)
		mustHold(t, cl.call("m__echo", nil), "error: ", "role reader")
		mustNotHold(t, cl.call("m__recall", nil), "kept")

		c.run("users", "disable", "ada")
		<-ended
		mustBeUnauthorized(t, cl)
		mustHold(t, c.run("explain", "laptop", "m__recall"), "deny. The session's owner is disabled")
		c.restart()
		mustBeUnauthorized(t, cl)
		c.run("users", "enable", "ada")
		mustHold(t, toJSON(cl.toolNames()), `["m__recall"]`)
		mustNotHold(t, log.String(), `"echo"`)
	}
}

func TestUsersShareAServersStateOnlyIfThatIsChosen(t *testing.T) {
	t.Parallel()
	c := startConsole(t, sharedWithTeam(object{"own": stdioMock(t, mock.Options{}), "common": stdioMock(t, mock.Options{}, object{"sharing": "shared"})}))
	c.await("own", "connected")
	c.await("common", "connected")
	ada, bob := c.invite("ada", "member"), c.invite("bob", "member")
	hers, his := c.connect(ada.session("hers"), legacy), c.connect(bob.session("his"), modern)
	hers.call("own__remember", object{"text": "ada's secret"})
	hers.call("common__remember", object{"text": "for all"})
	for _, other := range []*client{his, c.client(legacy), c.connect(ada.session("outward", "--audience", "public"), legacy)} {
		mustNotHold(t, other.call("own__recall", nil), "ada's secret")
	}
	mustHold(t, c.connect(ada.session("second"), modern).call("own__recall", nil), "ada's secret")
	mustHold(t, his.call("common__recall", nil), "for all")

	// Her Mcp-Session-Id gives his token nothing of hers.
	borrowed := c.connect(his.token, legacy)
	borrowed.session = hers.session
	mustNotHold(t, borrowed.call("own__recall", nil), "ada's secret")

	mustNotHold(t, bob.run("session", "list")+bob.run("calls"), "hers", "remember")
	mustHold(t, bob.refused("session", "deny", "hers", "own"), "no session")
	mustHold(t, bob.refused("explain", "hers", "own__recall"), "no session")
}

func TestMembersLearnNothingOfAServersDefinition(t *testing.T) {
	t.Parallel()
	c := startConsole(t, merged(withServers(object{
		"gone":     object{"command": "canary-command"},
		"unset":    object{"command": "true", "env": object{"KEY": "${CANARY_VARIABLE}"}},
		"filtered": stdioMock(t, mock.Options{}, object{"toolFilter": object{"exclude": []string{"e*c*h*o"}}}),
		"private":  stdioMock(t, mock.Options{Tools: []string{mock.Tool("payroll")}}),
	}), object{"audiences": object{"team": object{"servers": []string{"gone", "unset", "filtered"}}}}))
	c.await("gone", "unreachable")
	c.await("filtered", "connected")
	c.await("private", "connected")
	ada := c.invite("ada", "member")
	cl := c.connect(ada.session("laptop"), modern)
	seen := ada.run("session", "tools", "laptop", "--json") + ada.refused("explain", "laptop", "private__payrol") + cl.greeting
	for _, tool := range []string{"gone__echo", "unset__echo", "filtered__echo"} {
		seen += cl.call(tool, nil) + ada.run("explain", "laptop", tool, "--json")
	}
	seen += ada.run("calls", "--json") + ada.refused("mcp", "list") + ada.refused("mcp", "show", "gone")
	mustHold(t, seen, "an admin can see why", "needs an admin's attention", "toolFilter leaves it out", "team audience does not have")
	mustNotHold(t, seen, "canary-command", "CANARY_VARIABLE", "e*c*h*o", "payroll", "mcp.servers")
	mustHold(t, c.run("session", "tools", "laptop", "--json"), "canary-command", "CANARY_VARIABLE", "e*c*h*o", "payroll")
}
