package e2e

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"mcpconsole/e2e/mock/provider"
)

func settings(members object) object { return object{"oauth": members} }

func TestOAuthWithoutDynamicRegistration(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{Registration: http.StatusUnprocessableEntity})
	mustHold(t, c.refused("mcp", "login", "m", "--no-browser"), "does not let clients register", c.url+callbackPath, "oauth.clientId", "Authorization header")
	wantCount(t, g, "register", 0)

	g.knows("public", "", c.url+callbackPath)
	c.run("mcp", "add", "m", g.url+"/mcp", "--client-id", "public")
	c.signInTo("m")

	mustHold(t, c.refused("mcp", "add", "m", g.url+"/mcp", "--client-secret", "canary-one"), "oauth.clientId is required")
	g.knows("app", "canary-one", c.url+callbackPath)
	c.run("mcp", "logout", "m")
	c.run("mcp", "add", "m", g.url+"/mcp", "--client-id", "app", "--client-secret", "canary-one", "--scope", "repo read:org")
	c.signInTo("m")
	if state := c.loginTo("m"); state.Client != "pre-registered" || strings.Join(state.Scopes, " ") != "repo read:org" {
		t.Fatalf("the login is %+v", state)
	}
	mustNotHold(t, c.document(), "canary")

	// A rotated secret stops the refresh, but does not cost the login.
	g.knows("app", "canary-two", c.url+callbackPath)
	g.Expire()
	cl := c.client(legacy)
	mustHold(t, cl.call("m__whoami", nil), "does not accept the client")
	c.api("PUT", "/secrets/m.oauth.clientSecret", object{"value": "canary-two"})
	mustHold(t, cl.call("m__whoami", nil), "I am someone")

	// The client's secret is not for whichever provider the server names next.
	g.Set(func(q *provider.Quirks) { q.Tenant = "/moved" })
	mustHold(t, c.refused("mcp", "login", "m", "--no-browser"), "This client belongs to "+g.url+",", g.url+"/moved")
	c.run("mcp", "logout", "m", "--reset")
	c.signInTo("m")
}

func TestOAuthIssuerThatDiffersMustBePinned(t *testing.T) {
	t.Parallel()
	for _, issuer := range []string{"{base}", "https://sibling.example"} {
		c, g := startGuarded(t, provider.Quirks{Tenant: "/tenant", Issuer: issuer})
		issuer = strings.ReplaceAll(issuer, "{base}", g.url)
		mustHold(t, c.refused("mcp", "login", "m", "--no-browser"), "expected to be "+g.url+"/tenant, but calls itself "+issuer+".", "oauth.issuer")
		c.replaceServer("m", g.entry(settings(object{"issuer": issuer + "/other"})))
		mustHold(t, c.refused("mcp", "login", "m", "--no-browser"), "calls itself")
		wantCount(t, g, "register", 0)
		c.replaceServer("m", g.entry(settings(object{"issuer": issuer})))
		c.signInTo("m")
	}
}

func TestOAuthResourceCanBeLeftOutOrReplaced(t *testing.T) {
	t.Parallel()
	for _, resource := range []string{"", "api://App-Id/"} {
		c, g := startGuarded(t, provider.Quirks{Resource: &resource})
		mustHold(t, browseTo(t, c.beginSignIn("m")), "invalid_target", "oauth.resource")
		c.replaceServer("m", g.entry(settings(object{"resource": resource})))
		c.signInTo("m")
		g.Expire()
		mustHold(t, c.client(legacy).call("m__whoami", nil), "I am someone")
	}
}

func TestOAuthRegistrationForListedClientsOnly(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{Registration: http.StatusForbidden})
	said := c.refused("mcp", "login", "m", "--no-browser")
	mustHold(t, said, "only clients that it has approved", "403", "MCP Console is not on the list")
	mustNotHold(t, said, "/authorize")
	wantCount(t, g, "register", 1)
}

func TestOAuthSlackDialect(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(freeAddress(t))
	redirect := "http://localhost:" + port + "/Exact/callback"
	c, g := startGuarded(t, provider.Quirks{Slack: true, Refusal: "bad_redirect_uri"})
	g.knows("app", "canary-secret", redirect)
	c.replaceServer("m", g.entry(settings(object{
		"clientId": "app", "clientSecret": "canary-secret", "redirectUrl": redirect, "authorizeParams": object{"user_scope": "search:read", "scope": ""},
	})))
	mustHold(t, browseTo(t, c.beginSignIn("m")), "Not signed in", "bad_redirect_uri")
	if c.loginTo("m").SignedIn {
		t.Fatal("an error was stored as a token")
	}
	g.Set(func(q *provider.Quirks) { q.Refusal = "" })
	c.signInTo("m")
	g.Expire()
	mustHold(t, c.client(legacy).call("m__whoami", nil), "I am someone")

	c.replaceServer("m", g.entry(settings(object{"clientId": "app", "authorizeParams": object{"state": "fixed"}})))
	mustHold(t, c.refused("mcp", "login", "m", "--no-browser"), "cannot set state")
}

func TestOAuthRegistrationMethodCanBeChosen(t *testing.T) {
	t.Parallel()
	const document = "https://console.example/client.json"
	c, g := startGuarded(t, provider.Quirks{Documents: true}, settings(object{"clientMetadataUrl": document}))
	mustHold(t, browseTo(t, c.beginSignIn("m")), "unknown client")
	g.knows(document, "", c.url+callbackPath)
	c.signInTo("m")
	wantCount(t, g, "register", 0)

	g.knows("nobody", "", "")
	c.replaceServer("m", g.entry(settings(object{"clientMetadataUrl": document, "registration": "dynamic"})))
	c.signInTo("m")
	wantCount(t, g, "register", 1)
}

func TestOAuthServerThatListsForAnyone(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, provider.Quirks{Anonymous: true})
	c := startConsole(t, withServers(object{"untried": g.entry(), "tried": g.entry(), "declared": g.entry(object{"auth": "oauth"})}))
	c.await("declared", "awaiting-auth")
	c.await("tried", "connected")
	cl := c.client(legacy)
	mustHold(t, cl.call("tried__whoami", nil), "needs a sign-in")
	c.await("tried", "awaiting-auth")
	for _, name := range []string{"untried", "tried", "declared"} {
		c.signInTo(name)
		mustHold(t, cl.call(name+"__whoami", nil), "I am someone")
	}
}

func TestOAuthYieldsToAStaticHeader(t *testing.T) {
	t.Parallel()
	bare, g := newGuarded(t, provider.Quirks{StaticToken: "api-token", NoMetadata: true}), newGuarded(t, provider.Quirks{StaticToken: "api-token"})
	header := func(token string) object { return object{"headers": object{"authorization": "Bearer " + token}} }
	c := startConsole(t, withServers(object{"none": bare.entry(), "wrong": g.entry(header("stale-token"))}))
	mustHold(t, c.run("mcp", "add", "right", bare.url+"/mcp", "--header", "Authorization=Bearer api-token"), "It offers")
	for name, state := range map[string]string{"none": "awaiting-auth", "wrong": "auth-failed"} {
		if row := c.await(name, state); row.Action != "edit" {
			t.Fatalf("%+v", row)
		}
	}
	mustHold(t, c.refused("mcp", "login", "none", "--no-browser"), "publishes no OAuth metadata")
	mustHold(t, c.refused("mcp", "login", "wrong", "--no-browser"), "its own Authorization header")

	mustHold(t, c.api("POST", "/servers", object{"name": "both", "entry": g.entry(header("api-token"), object{"auth": "oauth"})}), "header is ignored")
	c.signInTo("both")
	mustHold(t, c.client(legacy).call("both__whoami", nil), "I am someone")
}

func TestOAuthRegistersAfreshWhenItMust(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{})
	c.signInTo("m")
	c.signInTo("m")
	wantCount(t, g, "register", 1)

	g.Purge()
	mustHold(t, browseTo(t, c.beginSignIn("m")), "unknown client")
	c.signInTo("m")
	wantCount(t, g, "register", 2)

	g.Purge()
	g.Expire()
	mustHold(t, c.client(legacy).call("m__echo", nil), "needs a sign-in", "invalid_client")
	c.signInTo("m")
	wantCount(t, g, "register", 3)

	c.run("mcp", "logout", "m", "--reset")
	c.signInTo("m")
	wantCount(t, g, "register", 4)

	c.stop()
	c.url = "" // another port, and so another redirect URI
	c.start()
	c.await("m", "connected")
	c.signInTo("m")
	wantCount(t, g, "register", 5)
}

func TestOAuthSideListener(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, g := busy.Addr().String(), newGuarded(t, provider.Quirks{})
	entry := g.entry(settings(object{"redirectUrl": "http://" + address + "/back"}))
	c := startConsole(t, withServers(object{"a": entry, "b": entry}))
	mustHold(t, c.refused("mcp", "login", "a", "--no-browser"), "cannot listen on "+address, "oauth.redirectUrl")
	must(t, busy.Close())

	first, second := c.beginSignIn("a"), c.beginSignIn("b")
	mustHold(t, browseTo(t, "http://"+address+"/settings/mcp"), "HTTP 404")
	mustHold(t, browseTo(t, second+"&user=bea"), "Sign-in to b", "The probe succeeded")
	mustHold(t, browseTo(t, first+"&user=al"), "Sign-in to a", "The probe succeeded")
	mustHold(t, c.client(legacy).call("a__whoami", nil), "I am al")
	again, err := net.Listen("tcp", address)
	must(t, err)
	must(t, again.Close())

	c.replaceServer("a", g.entry(settings(object{"redirectUrl": c.url + "/elsewhere"})))
	mustHold(t, c.refused("mcp", "login", "a", "--no-browser"), "the console's own port")
}
