package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

func TestOAuthFromAddToSignOut(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		path    string
		quirks  provider.Quirks
		options mock.Options
	}{
		"streamable": {path: "/mcp"}, "modern": {path: "/mcp", options: mock.Options{Modern: true}},
		"sse": {path: "/sse"}, "no challenge header": {path: "/mcp", quirks: provider.Quirks{Bare: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := provider.New(way.quirks, way.options)
			c := startConsole(t, nil)
			mustHold(t, c.run("mcp", "add", "m", serveHTTP(t, p)+way.path), "console mcp login m")
			if row := c.await("m", "awaiting-auth"); row.Action != "sign-in" {
				t.Fatalf("the row offers no sign-in: %+v", row)
			}
			cl := c.client(legacy)
			mustHold(t, cl.call("m__echo", nil), "needs a sign-in", "did not run", c.url+"/server-logins/server?name=m")

			login := c.startLogin("login")
			if got := parameter(t, login.url, "redirect_uri"); got != c.url+callbackPath {
				t.Fatalf("the redirect URI is %s", got)
			}
			page := browseTo(t, login.url)
			mustHold(t, page, "Signed in", "The probe succeeded")
			mustHold(t, login.ending(), "exit 0", "Signed in to m. The server answers")
			mustHold(t, cl.call("m__echo", object{"word": "one"}), "one")
			p.Expire()
			mustHold(t, cl.call("m__echo", object{"word": "two"}), "two")
			if state := c.loginTo("m"); !state.Renews || !slices.Equal(state.Scopes, []string{"read"}) || p.Count("call") != 2 {
				t.Fatalf("after %d calls the login is %+v", p.Count("call"), state)
			}

			seen := page + login.out.String() + c.log.String() + c.api("GET", "/servers/m/login", nil) + c.api("GET", "/servers/m/log", nil)
			files, err := filepath.Glob(filepath.Join(c.home, "console.*"))
			must(t, err)
			for _, file := range files {
				content, err := os.ReadFile(file)
				must(t, err)
				seen += string(content)
			}
			mustNotHold(t, seen, "canary")

			c.run("mcp", "logout", "m")
			c.await("m", "awaiting-auth")
			mustHold(t, cl.call("m__echo", nil), "needs a sign-in")
			if p.Live() != 0 {
				t.Fatal("the provider still has the grant")
			}
		})
	}
}

func TestOAuthAnswersThatChangeNothing(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{})
	used := approveAt(t, c.beginSignIn("m")+"&user=first")
	mustHold(t, browseTo(t, withParameter(t, used, "state", "wrong")), "HTTP 400", "belongs to no sign-in")
	mustHold(t, browseTo(t, c.url+callbackPath), "HTTP 400", "belongs to no sign-in")
	mustHold(t, browseTo(t, used), "HTTP 200")
	mustHold(t, browseTo(t, used), "HTTP 400", "works only once")

	fresh := func() string { return approveAt(t, c.beginSignIn("m")+"&user=second") }
	mustHold(t, browseTo(t, withParameter(t, fresh(), "iss", "https://other.example")), "HTTP 400", "came from https://other.example")
	mustHold(t, browseTo(t, withParameter(t, fresh(), "iss")), "HTTP 400", "does not name its issuer")
	mustHold(t, browseTo(t, withParameter(t, fresh(), "code")), "HTTP 400", "has no code")
	wantCount(t, g, "exchange", 1)
	mustHold(t, browseTo(t, withParameter(t, fresh(), "code", "made-up")), "HTTP 400", "would not issue a token (invalid_grant)")
	for code, words := range map[string]string{"access_denied": "Access was denied", "server_error": "reported an error (server_error"} {
		g.Set(func(q *provider.Quirks) { q.Deny = code })
		login := c.startLogin("auth")
		mustHold(t, browseTo(t, login.url), "HTTP 400", words, "&lt;b&gt;not today")
		mustHold(t, login.ending(), "exit 1", "Not signed in to m", words)
	}
	mustNotHold(t, browseTo(t, withParameter(t, fresh(), "iss", "https://other.example")), "not today")
	mustHold(t, c.client(legacy).call("m__whoami", nil), "I am first")
}

func TestOAuthWithTheBrowserElsewhere(t *testing.T) {
	t.Parallel()
	c, _ := startGuarded(t, provider.Quirks{})
	cl := c.client(legacy)
	mustHold(t, c.refused("mcp", "login", "m", "--code", "abc"), "No sign-in to m is waiting")

	login := c.startLogin("login")
	pasted := approveAt(t, login.url+"&user=pasted")
	fmt.Fprintf(login.stdin, "%s\n%s\n %s \n", login.url, withParameter(t, pasted, "state", "wrong"), pasted)
	mustHold(t, login.ending(), "exit 0", "Paste the whole address", "belongs to no sign-in", "Signed in to m")
	mustHold(t, cl.call("m__whoami", nil), "I am pasted")
	mustHold(t, c.refused("mcp", "login", "m", "--code", pasted), "works only once")

	code := parameter(t, approveAt(t, c.beginSignIn("m")+"&user=coded"), "code")
	c.restart()
	mustHold(t, c.run("mcp", "login", "m", "--code", code, "--json"), `"signedIn": true`, `"works": true`)
	mustHold(t, c.client(modern).call("m__whoami", nil), "I am coded")

	c.flags = []string{"--public-url", "https://console.example"}
	c.restart()
	behindProxy := approveAt(t, c.beginSignIn("m"))
	mustHold(t, behindProxy, "https://console.example"+callbackPath+"?")
	mustHold(t, browseTo(t, c.url+behindProxy[len("https://console.example"):]), "The probe succeeded")
}

func TestOAuthWithNoConsoleRunning(t *testing.T) {
	t.Parallel()
	g, redirect := newGuarded(t, provider.Quirks{}), "http://"+freeAddress(t)+"/back"
	c := newConsole(t, nil)
	c.run("mcp", "add", "m", g.url+"/mcp", "--auth", "oauth", "--oauth-redirect-url", redirect)
	login := c.startLogin("login")
	mustHold(t, browseTo(t, redirect+"?state=wrong&code=x"), "belongs to no sign-in")
	mustHold(t, browseTo(t, login.url), "HTTP 200", "Signed in to m")
	mustHold(t, login.ending(), "exit 0")
	g.Expire()
	mustHold(t, c.run("mcp", "probe", "m"), "m__whoami")
	c.start()
	c.await("m", "connected")
	wantCount(t, g, "refresh", 1)
}

func TestOAuthTellsTheSignInFromTheProbe(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{RejectTokens: true})
	login := c.startLogin("login")
	mustHold(t, browseTo(t, login.url), "Signed in", "The probe failed", "refuses the token")
	mustHold(t, login.ending(), "exit 1", "Signed in to m, but the probe failed")
	c.await("m", "auth-failed")
	cl, before := c.client(legacy), g.Count("refresh")
	for range 3 {
		mustHold(t, cl.call("m__echo", nil), "refuses the token")
	}
	wantCount(t, g, "refresh", before)
}

func TestOAuthStepsUp(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{CallScope: "write"})
	c.signInTo("m")
	mustHold(t, c.client(legacy).call("m__echo", nil), "wants more scope: write")
	c.await("m", "awaiting-auth")
	c.restart()
	if scope := parameter(t, c.beginSignIn("m"), "scope"); scope != "read write" {
		t.Fatalf("the next sign-in asks for %q", scope)
	}
	c.signInTo("m")
	cl := c.client(modern)
	mustHold(t, cl.call("m__whoami", nil), "I am someone")

	g.Set(func(q *provider.Quirks) { q.Withheld = "write" })
	c.signInTo("m")
	mustHold(t, cl.call("m__echo", nil), "more scope than the provider granted: write")
	c.await("m", "auth-failed")
}

func TestOAuthLoginBelongsToOneEntryAndURL(t *testing.T) {
	t.Parallel()
	g, other := newGuarded(t, provider.Quirks{}), newGuarded(t, provider.Quirks{})
	c := startConsole(t, withServers(object{"work": g.entry(), "home": g.entry()}))
	c.signInTo("work")
	cl := c.client(legacy)
	mustHold(t, cl.call("home__whoami", nil), "needs a sign-in")
	mustHold(t, c.refused("mcp", "login", "home", "--code", approveAt(t, c.beginSignIn("work"))), "another server")

	begun := approveAt(t, c.beginSignIn("work"))
	c.replaceServer("work", other.entry())
	mustHold(t, browseTo(t, begun), "was changed during the sign-in")
	mustHold(t, c.await("work", "awaiting-auth").Reason, "asks for a sign-in")
	wantCount(t, g, "refresh", 0)

	c.writeDocument(withServers(object{}))
	c.await("work", "absent")
	c.writeDocument(withServers(object{"work": g.entry()}))
	c.await("work", "connected")

	c.replaceServer("work", other.entry())
	c.signInTo("work")
	c.run("mcp", "remove", "work")
	if g.Live()+other.Live() != 0 {
		t.Fatal("Remove left a grant at a provider")
	}
	c.replaceServer("work", g.entry())
	mustHold(t, c.await("work", "awaiting-auth").Reason, "asks for a sign-in")
}

func TestOAuthSharedLoginMustBeLent(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{})
	c := startConsole(t, merged(withServers(object{"m": g.entry(object{"sharing": "shared"})}),
		object{"audiences": object{"team": object{"mode": "all", "approval": "allow"}, "public": object{"mode": "all", "approval": "allow"}}}))
	c.signInTo("m")
	team, public := c.connect(c.newToken("t", object{"audience": "team"}), legacy), c.connect(c.newToken("p", object{"audience": "public"}), legacy)
	mustHold(t, team.call("m__whoami", nil), "has not been lent to the team audience")
	explained, _, _ := c.try("explain", "t", "m__whoami", "--json")
	mustHold(t, explained, "has not been lent", "mcp.servers.m.oauth.lendTo")
	if wantCount(t, g, "call", 0); slices.Contains(team.toolNames(), "m__whoami") {
		t.Fatal("a tool that cannot be called is listed")
	}
	c.replaceServer("m", g.entry(object{"sharing": "shared", "oauth": object{"lendTo": []string{"team"}}}))
	mustHold(t, team.call("m__whoami", nil), "I am someone")
	mustHold(t, public.call("m__whoami", nil), "has not been lent to the public audience")
}

func TestOAuthBehindAPrivateCA(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(provider.New(provider.Quirks{}, mock.Options{}))
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	c := startConsole(t, withServers(object{"m": object{"url": server.URL + "/mcp", "caCert": ca}, "untrusted": object{"url": server.URL + "/mcp"}}))
	mustHold(t, c.refused("mcp", "login", "untrusted", "--no-browser"), "unknown authority")
	approved, err := server.Client().Get(c.beginSignIn("m"))
	must(t, err)
	must(t, approved.Body.Close())
	mustHold(t, c.client(legacy).call("m__whoami", nil), "I am someone")
}
