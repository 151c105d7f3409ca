package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"mcpconsole/e2e/mock/provider"
)

func awaitRefreshes(t testing.TB, g guarded, least int) {
	t.Helper()
	eventually(t, func() error {
		if got := g.Count("refresh"); got < least {
			return fmt.Errorf("%d refreshes happened, want %d", got, least)
		}
		return nil
	})
}

func TestOAuthFiftyCallsAtExpiry(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/mcp", "/sse"} {
		g := newGuarded(t, provider.Quirks{})
		c := startConsole(t, withServers(object{"m": object{"url": g.url + path}}))
		c.signInTo("m")
		cl := c.client(modern)
		g.Expire()
		var calls []<-chan string
		for i := range 50 {
			calls = append(calls, cl.begin(t.Context(), "m__echo", object{"word": fmt.Sprint("call-", i)}))
		}
		for i, call := range calls {
			mustHold(t, <-call, fmt.Sprint("call-", i))
		}
		wantCount(t, g, "refresh", 1)
		wantCount(t, g, "call", 50)
	}
}

func TestOAuthRotatedTokenSurvivesACrash(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{})
	c.signInTo("m")
	token := c.newToken("laptop")
	for range 3 {
		g.Expire()
		mustHold(t, c.connect(token, modern).call("m__whoami", nil), "I am someone")
		c.kill()
		c.start()
	}
	wantCount(t, g, "reuse", 0)
}

func TestOAuthRefreshesInTheBackground(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{Lifetime: 2}, object{"start": "on-demand"})
	mustHold(t, browseTo(t, c.beginSignIn("m")), "The probe succeeded")
	awaitRefreshes(t, g, 2)
	mustHold(t, c.client(legacy).call("m__whoami", nil), "I am someone")
	wantCount(t, g, "reuse", 0)

	g.Set(func(q *provider.Quirks) { q.Refusal = "invalid_grant" })
	mustHold(t, c.await("m", "awaiting-auth").Reason, "The provider ended the login")
}

func TestOAuthLoginIsLostOnlyWhenRejected(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{})
	c.signInTo("m")
	cl := c.client(legacy)
	for _, trouble := range []provider.Quirks{
		{Outage: http.StatusServiceUnavailable}, {Outage: http.StatusTooManyRequests}, {Outage: http.StatusForbidden},
		{Refusal: "temporarily_unavailable"}, {Refusal: "invalid_request"},
	} {
		g.Set(func(q *provider.Quirks) { *q = trouble })
		g.Expire()
		mustHold(t, cl.call("m__whoami", nil), "The call did not run")
		g.Set(func(q *provider.Quirks) { *q = provider.Quirks{} })
		eventually(t, func() error { return lacks(cl.call("m__whoami", nil), "I am someone") })
	}

	g.Set(func(q *provider.Quirks) { q.Refusal = "invalid_grant" })
	g.Expire()
	mustHold(t, cl.call("m__whoami", nil), "needs a sign-in", "invalid_grant")
	c.await("m", "awaiting-auth")
	mustHold(t, c.api("GET", "/servers/m", nil), `"since":`, `"action":"sign-in"`)
	tried := g.Count("refresh")
	c.restart()
	mustHold(t, c.await("m", "awaiting-auth").Reason, "invalid_grant")
	wantCount(t, g, "refresh", tried)
}

func TestOAuthWithoutARefreshToken(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{NoRefresh: true})
	c.signInTo("m")
	g.Expire()
	mustHold(t, c.client(legacy).call("m__echo", nil), "needs a sign-in", "gave no refresh token")
	c.await("m", "awaiting-auth")
}

func TestOAuthSignOutWhileTheProviderIsDown(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{})
	c.signInTo("m")
	g.Set(func(q *provider.Quirks) { q.Outage = http.StatusBadGateway })
	mustHold(t, c.api("POST", "/servers/m/logout", nil), "did not revoke", "502")
	c.await("m", "awaiting-auth")
}
