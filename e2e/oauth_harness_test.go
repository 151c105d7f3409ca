package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

const callbackPath = "/api/mcp/oauth/callback"

// guarded is a mock server behind a provider.
type guarded struct {
	*provider.Provider
	url string
}

func newGuarded(t testing.TB, quirks provider.Quirks) guarded {
	p := provider.New(quirks, mock.Options{})
	return guarded{p, serveHTTP(t, p)}
}

func (g guarded) entry(more ...object) object { return merged(object{"url": g.url + "/mcp"}, more...) }

// startGuarded starts a console whose one server, m, has a provider with these quirks.
func startGuarded(t testing.TB, quirks provider.Quirks, more ...object) (*console, guarded) {
	t.Helper()
	g := newGuarded(t, quirks)
	return startConsole(t, withServers(object{"m": g.entry(more...)})), g
}

func (g guarded) knows(id, secret, redirectURI string) {
	g.Set(func(q *provider.Quirks) {
		q.Clients = map[string]provider.Client{id: {Secret: secret, RedirectURI: redirectURI}}
	})
}

// replaceServer saves an entry over the one of that name.
func (c *console) replaceServer(name string, entry object) {
	c.t.Helper()
	c.api("POST", "/servers", object{"name": name, "entry": entry, "again": true})
}

// beginSignIn returns where to approve a new sign-in.
func (c *console) beginSignIn(name string) string {
	c.t.Helper()
	return fromJSON[struct{ URL string }](c.t, c.api("POST", "/servers/"+name+"/login", nil)).URL
}

// approveAt returns where the provider would send the browser.
func approveAt(t testing.TB, address string) string {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	must(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	return response.Header.Get("Location")
}

// browseTo follows redirects with no cookie, and returns the status and the page.
func browseTo(t testing.TB, address string) string {
	t.Helper()
	response, err := http.Get(address)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	return fmt.Sprintf("HTTP %d %s", response.StatusCode, page)
}

// signInTo signs in as the admin, and waits for the server to connect.
func (c *console) signInTo(name string) {
	c.t.Helper()
	mustHold(c.t, browseTo(c.t, c.beginSignIn(name)), "HTTP 200", "The probe succeeded")
	c.await(name, "connected")
}

type loginState struct {
	SignedIn, Renews bool
	Lost, Client     string
	Scopes           []string
}

func (c *console) loginTo(name string) loginState {
	c.t.Helper()
	return fromJSON[loginState](c.t, c.api("GET", "/servers/"+name+"/login", nil))
}

func withParameter(t testing.TB, address, name string, values ...string) string {
	u, err := url.Parse(address)
	must(t, err)
	query := u.Query()
	query[name] = values
	u.RawQuery = query.Encode()
	return u.String()
}

func parameter(t testing.TB, address, name string) string {
	u, err := url.Parse(address)
	must(t, err)
	return u.Query().Get(name)
}

// waitingLogin is `console mcp login m`, once it has printed its URL.
type waitingLogin struct {
	url     string
	stdin   io.Writer
	out     *output
	process *exec.Cmd
}

var urlOnItsOwnLine = regexp.MustCompile(`(?m)^http\S+\n`)

func (c *console) startLogin(verb string) *waitingLogin {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	l := &waitingLogin{out: &output{}, process: c.command(ctx, "mcp", verb, "m", "--no-browser")}
	c.t.Cleanup(cancel)
	var err error
	l.stdin, err = l.process.StdinPipe()
	must(c.t, err)
	l.process.Stdout, l.process.Stderr = l.out, l.out
	must(c.t, l.process.Start())
	eventually(c.t, func() error { return lacks(l.out.String(), "Waiting.") })
	l.url = strings.TrimSpace(urlOnItsOwnLine.FindString(l.out.String()))
	return l
}

// ending waits for the command, and returns its exit code and all that it printed.
func (l *waitingLogin) ending() string {
	_ = l.process.Wait()
	return fmt.Sprintf("exit %d\n%s", l.process.ProcessState.ExitCode(), l.out)
}

func wantCount(t testing.TB, g guarded, event string, want int) {
	t.Helper()
	if got := g.Count(event); got != want {
		t.Fatalf("%s happened %d times, want %d", event, got, want)
	}
}
