package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"mcpconsole/e2e/mock/provider"
)

func TestOAuthInChromiumAgainstOIDCProvider(t *testing.T) {
	t.Parallel()
	const tokenLife = 3 * time.Second
	issuer, site, events := freeAddress(t), freeAddress(t), &output{}
	node := exec.Command(npmBin(t, "node"), "oidc_server.js", issuer, site, fmt.Sprint(tokenLife.Seconds()))
	node.Stdout = events
	startProcess(t, site, node)
	c := startConsole(t, nil)
	b := newBrowser(t, c.url)
	b.signIn(c.link)

	b.open("/settings/mcp/add")
	b.clickText(".segments label", "Remote URL")
	b.fill("[name=name]", "notes")
	b.fill("[name=url]", "http://"+site+"/mcp")
	b.click("#save")
	b.waitText("tbody tr", "Needs sign-in")
	b.look("oauth-row")
	b.clickText("tbody tr button", "Sign in")
	b.fill("[name=account]", "ada")
	b.click("#approve")
	b.waitText("#latest-sign-in", "The probe succeeded")
	b.waitText("#server-header", "Connected")
	mustHold(t, b.text("#login"), "Signed in", "notes:read", "http://"+issuer, "Token expires", "Automatic")
	b.look("oauth-signed-in")
	b.open("/settings/mcp")
	b.waitText("tbody tr", "Connected")

	token := c.newToken("laptop")
	eventually(t, func() error {
		if strings.Count(events.String(), "granted refresh_token") < 2 {
			return fmt.Errorf("the first token has not run out: %s", events)
		}
		return nil
	})
	mustHold(t, c.connect(token, modern).call("notes__whoami", nil), "I am ada")

	b.offline.Store(true)
	c.stop()
	stopped := time.Now()
	eventually(t, func() error {
		if time.Since(stopped) < tokenLife {
			return errors.New("the last token is still good")
		}
		return nil
	})
	c.start()
	mustHold(t, c.connect(token, legacy).call("notes__whoami", nil), "I am ada")

	b.open("/settings/mcp/server/login?name=notes")
	b.clickText("#login button", "Sign out")
	b.click("#confirm-yes")
	b.waitText("#server-header", "Needs sign-in")
	b.waitGone("#latest-sign-in")
	b.look("oauth-signed-out")
	eventually(t, func() error { return lacks(events.String(), "revoked") })
	mustNotHold(t, events.String(), "refused")
}

func TestOAuthPagesLeadOutOfTrouble(t *testing.T) {
	t.Parallel()
	c, g := startGuarded(t, provider.Quirks{Tenant: "/tenant", Issuer: "{base}", Registration: http.StatusUnprocessableEntity, CallScope: "write"})
	b := newBrowser(t, c.url)
	b.signIn(c.link)
	b.clickText("tbody tr button", "Sign in")
	b.waitText("#dialog", "calls itself "+g.url)
	b.look("oauth-issuer")
	b.clickText("#dialog button", "Trust that issuer")
	b.waitText("#dialog .redirect-uri", c.url+callbackPath)
	b.look("oauth-needs-client")

	b.clickText("#dialog a", "Edit settings")
	b.waitText(".redirect-uri", c.url+callbackPath)
	b.waitFor(".redirect-uri .copy")
	b.fill("[name='oauth.clientSecret']", "canary-secret")
	b.click("#save")
	b.waitText(".field-error", "is required with oauth.clientSecret")
	b.fill("[name='oauth.clientId']", "app")
	b.look("oauth-form")
	b.click("#save")
	b.waitText("#overview", "Not signed in")
	mustHold(t, c.document(), "${secret:m.oauth.clientSecret}", g.url+`"`)
	g.knows("app", "canary-secret", c.url+callbackPath)

	g.Set(func(q *provider.Quirks) { q.Deny = "access_denied" })
	b.clickText("#overview button", "Sign in")
	b.waitText("#latest-sign-in", "Access was denied at the provider (access_denied: <b>not today</b>)")
	b.look("oauth-denied")
	g.Set(func(q *provider.Quirks) { q.Deny = "" })

	stranded := approveAt(t, c.beginSignIn("m"))
	b.waitText("#latest-sign-in", "Waiting for your approval")
	b.fill("[name=answer]", withParameter(t, stranded, "state", "wrong"))
	b.click("#paste-answer button")
	b.waitText(".field-error", "belongs to no sign-in")
	b.look("oauth-waiting")
	b.fill("[name=answer]", stranded)
	b.click("#paste-answer button")
	b.waitText("#latest-sign-in", "The probe succeeded")
	b.until(`() => document.querySelector('[name=answer]').value === ''`)

	c.client(legacy).call("m__whoami", nil)
	b.waitText("#login", "Sign in again to grant write")
	b.clickText("#login button", "Lend")
	b.click("#confirm-yes")
	b.waitText("#login .badge", "Lent")
	mustHold(t, c.document(), "lendTo")
	mustNotHold(t, b.html()+c.document(), "canary")
	b.look("oauth-step-up")

	b.do(chromedp.Navigate(stranded))
	b.waitText("main", "works only once")
	b.look("oauth-refused")
	b.do(chromedp.Navigate(strings.Replace(approveAt(t, c.beginSignIn("m")), "127.0.0.1", "localhost", 1)))
	b.waitText("main", "You can close this tab")
	b.look("oauth-no-cookie")
}
