package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestBrowserNewcomer(t *testing.T) {
	c := startConsole(t, nil)
	b, link := newBrowser(t, c.url), c.link
	b.do(chromedp.Navigate(link))
	b.look("choose-password")
	b.signIn(link)
	b.waitText("#servers", "Add your first server")
	b.look("servers-empty")

	b.clickText("a", "Add server")
	b.waitFor("#paste")
	b.look("add-empty")
	b.paste(npmBin(t, "mcp-server-everything"))
	b.fill("[name=name]", "everything")
	b.click("#probe-only")
	b.waitText("#outcome", "The server works")
	b.look("add-probed")
	b.click("#save")
	b.waitText("ui-toast", "Added everything")
	b.waitText("#servers .status", "Connected")

	b.clickText("#servers a", "everything")
	b.waitText("#overview", "Instructions from the server")
	b.look("overview")
	b.clickText(".tabs a", "Tools")
	b.waitText("#tools", "echo")
	b.look("tools")
	b.clickText("#tools a", "echo")
	b.fill("[name='arg:message']", "hello\nconsole")
	b.click("#try button.primary")
	b.waitText("#result", "Echo: hello\nconsole")
	b.look("tool")

	b.clickText("nav a", "Connect a client")
	b.waitText("#tokens", "No tokens yet")
	b.look("connect-empty")
	b.fill("[name=name]", "Laptop")
	b.clickText("#setup label", "Cursor")
	b.click("#connect button.primary")
	b.waitFor("#token")
	b.waitText("#tokens", "Laptop")
	b.look("connect")
	var snippet struct {
		McpServers map[string]struct {
			URL     string
			Headers map[string]string
		}
	}
	if err := json.Unmarshal([]byte(b.text(".snippets label:has(:checked) + div pre")), &snippet); err != nil {
		t.Fatal(err)
	}
	target := snippet.McpServers["console"]
	if _, answer := callEcho(t, target.URL, target.Headers["Authorization"]); !strings.Contains(answer, "Echo: from the snippet") {
		t.Errorf("the snippet's client got %s", answer)
	}

	token := b.text("#token pre")
	if b.open("/connect"); strings.Contains(b.html(), token) {
		t.Error("the token is shown again")
	}
	b.clickText("#tokens button", "Revoke")
	b.click("#confirm-yes")
	b.waitText("#tokens", "No tokens yet")
	if status, _ := callEcho(t, target.URL, target.Headers["Authorization"]); status != http.StatusUnauthorized {
		t.Errorf("a revoked token got %d", status)
	}
}

func callEcho(t *testing.T, url, authorization string) (status int, answer string) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"everything__echo","arguments":{"message":"from the snippet"}}}`
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(call))
	request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestBrowserAccount(t *testing.T) {
	c, b := signedIn(t, nil)
	b.open("/account")
	b.fill("[name=current]", "not my password")
	b.fill("[name=password]", "a second password")
	b.click("#password button")
	b.waitText(".field:has([name=current]) .field-error", "not your current password")
	b.look("account")
	b.fill("[name=current]", browserPassword)
	b.click("#password button")
	b.waitText("ui-toast", "Your password is changed")
	b.click("#sign-out-everywhere")
	b.look("account-confirm")
	b.clickText("#confirm button", "Cancel")
	b.click("#sign-out")
	b.waitText("h1", "Sign in")

	b.do(chromedp.Navigate(c.invite("ada", "member").link))
	b.fill("[name=password]", "short")
	b.click("button.primary")
	b.waitText(".field-error", "8 characters")
	b.look("choose-password-short")
	b.do(chromedp.Navigate(c.link))
	b.waitText("main code", "console login-link")
	b.look("link-spent")
	b.clickText("a", "Sign in with a password")
	b.waitFor("[name=name]")

	b.open("/connect")
	b.fill("[name=name]", "admin")
	b.fill("[name=password]", browserPassword)
	b.click("button.primary")
	b.waitText(".field-error", "wrong")
	b.look("sign-in")
	b.fill("[name=password]", "a second password")
	b.click("button.primary")
	b.waitText("h1", "Connect a client")

	b.open("/no/such/page")
	b.waitText("main", "There is no page at this address")
	b.look("not-found")
	b.open("/activity?outcome=fine")
	b.waitText("main", "That did not work")
	b.look("bad-request")
}
