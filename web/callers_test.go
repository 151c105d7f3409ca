package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/errgroup"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// private is in the name of all that the member owns.
const private = "of-the-member"

var callers = []string{"nobody", "session token", "metrics token", "node token", "another member", "member", "admin"}

// reaches names the callers that each word of routeTable lets in.
var reaches = map[string][]string{
	"anyone": callers,
	"client": {"session token"},
	"scrape": {"metrics token"},
	"node":   {"node token"},
	"user":   {"another member", "member", "admin"},
	"owner":  {"member", "admin"},
	"alone":  {"member"},
	"admin":  {"admin"},
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	// Some routes look for other programs' files in the user's folders.
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "USERPROFILE", "APPDATA"} {
		t.Setenv(name, t.TempDir())
	}
	declared := map[string][]string{}
	for line := range strings.Lines(strings.TrimSpace(routeTable)) {
		if fields := append(strings.Fields(line), ""); len(fields) > 3 {
			declared[fields[1]+" "+fields[2]] = fields
		}
	}
	upstream := httptest.NewServer(mock.NewHTTP(mock.Options{}))
	defer upstream.Close()
	document := fmt.Sprintf(`{mcp: {servers: {
		m: {url: "%s/mcp", approval: "ask"},
		personal: {url: "%[1]s/mcp", auth: "oauth", oauth: {identity: "per-requester"}},
	}}, audiences: {team: {mode: "all"}}}`, upstream.URL)

	// A console's first changes on PostgreSQL wait out a lease, so several routes are tried at once.
	var routes errgroup.Group
	routes.SetLimit(8)
	unused := len(declared)
	err := chi.Walk(newSite(t, "{}", Options{}).handler.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		line := declared[method+" "+route]
		if line != nil {
			unused--
		} else if line = declared["* "+route]; line == nil {
			t.Errorf("%s %s has no line in routeTable", method, route)
			return nil
		} else if method == http.MethodPost {
			unused--
		}
		routes.Go(func() error {
			t.Run(method+" "+route, func(t *testing.T) { newCast(t, document).try(line[0], method, route, line[3]) })
			return nil
		})
		return nil
	})
	if err := errors.Join(err, routes.Wait()); err != nil || unused != 0 {
		t.Errorf("%d lines of routeTable name no route (%v)", unused, err)
	}
}

// cast is a console with a user for each kind of caller.
type cast struct {
	*site
	users    map[string]auth.User
	sessions int
}

func newCast(t *testing.T, document string) *cast {
	s := openSite(t, document, Options{}, false)
	return &cast{site: s, users: map[string]auth.User{
		"admin":          must(s.auth.FirstAdmin(t.Context())),
		"member":         must(s.auth.AddUser(t.Context(), "ada", "member")),
		"another member": must(s.auth.AddUser(t.Context(), "bob", "member")),
	}}
}

func (c *cast) try(who, method, route, input string) {
	c.fill("{session} {token}")
	for _, caller := range callers {
		w := c.request(caller, method, route, input)
		status, welcome := w.Code, slices.Contains(reaches[who], caller)
		// The sign-in forms answer a wrong password with 401 themselves.
		stranger := strings.HasPrefix(w.Header().Get("Location"), "/login?") || status == http.StatusUnauthorized && !strings.HasPrefix(route, "/login")
		var right bool
		switch _, known := c.users[caller]; {
		case known && who == "alone":
			right = !stranger && status != http.StatusInternalServerError && strings.Contains(w.Body.String(), "no such conversation") != welcome
		case welcome && who == "owner":
			right = !stranger && status < http.StatusBadRequest
		case welcome:
			right = !stranger && status != http.StatusForbidden && status != http.StatusInternalServerError
		case !known || who == "client" || who == "scrape" || who == "node":
			right = stranger
		default:
			right = status == http.StatusForbidden || who == "owner" && status == http.StatusNotFound
		}
		if !right {
			c.t.Errorf("it is for %q, and %s got HTTP %d: %.300s", who, caller, status, w.Body)
		}
		if caller != "member" && caller != "admin" && strings.Contains(w.Body.String(), private) {
			c.t.Errorf("%s was shown something of the member's", caller)
		}
	}
}

func (c *cast) request(caller, method, route, input string) *httptest.ResponseRecorder {
	path, body := c.fill(route), ""
	if strings.HasPrefix(input, "?") {
		path += c.fill(input)
	} else {
		body = input
	}
	r := httptest.NewRequestWithContext(c.t.Context(), method, path, strings.NewReader(body))
	r.Host = "127.0.0.1:5199"
	r.Header.Set(wire.VersionHeader, wire.Modern) // or a GET of /mcp would open a stream
	if user, known := c.users[caller]; known {
		// Both credentials are new each time, as some routes end them.
		r.Header.Set("Authorization", "Bearer "+must(c.auth.NewAPIToken(c.t.Context(), user.ID, "test", 0)))
		token, hash := auth.NewToken("test")
		must(0, c.store.AddCredential(c.t.Context(), store.Credential{ID: auth.NewID("t"), Hash: hash, Kind: store.Browser, UserID: user.ID}))
		c.setCookie(r, token)
	} else if caller != "nobody" {
		token := c.machineToken(caller)
		r.Header.Set("Authorization", "Bearer "+token)
		c.setCookie(r, token)
	}
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	return w
}

func (c *cast) machineToken(caller string) string {
	switch ctx, admin := c.t.Context(), c.users["admin"]; caller {
	case "node token":
		return must(c.gateway.CreateNode(ctx, admin, strings.ReplaceAll(auth.NewID("n"), "_", "-"))).Token
	case "metrics token":
		return must(c.auth.NewMetricsToken(ctx, admin.ID, "test", 0))
	}
	return c.session().Token
}

func (c *cast) setCookie(r *http.Request, token string) {
	w := httptest.NewRecorder()
	must(0, c.cookies.Set(w, r, token))
	r.AddCookie(w.Result().Cookies()[0])
}

func (c *cast) session() gateway.NewSession {
	c.sessions++
	return must(c.gateway.CreateSession(c.t.Context(), c.users["member"], gateway.SessionOptions{Name: fmt.Sprint(private, c.sessions)}))
}

// fill gives each parameter something new that the member owns, as the last caller may have used it up.
func (c *cast) fill(route string) string {
	ctx, member := c.t.Context(), c.users["member"]
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(route, func(parameter string) string {
		switch parameter {
		case "{session}":
			return c.session().ID
		case "{chat}":
			return must(c.gateway.EmptyChat(ctx, member))
		case "{user}":
			return member.ID
		case "{token}":
			must(c.auth.NewAPIToken(ctx, member.ID, private, 0))
			return must(c.gateway.APITokens(ctx, member))[0].ID
		case "{approval}":
			return c.hold()
		case "{grant}":
			must(c.gateway.Answer(ctx, member, c.hold(), gateway.AllowSession))
			return must(c.gateway.Grants(ctx, member))[0].ID
		case "{name}":
			return "m"
		}
		return "1"
	})
}

// hold has a call of the member's wait for approval, and returns its id.
func (c *cast) hold() string {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	var call sync.WaitGroup
	c.t.Cleanup(func() { cancel(); call.Wait() })
	changed, stop := c.gateway.Watch()
	defer stop()
	s := c.gateway.Authenticate(c.session().Token)
	ended := make(chan wire.Reply, 1)
	call.Go(func() {
		ended <- c.gateway.Relay(ctx, s, gateway.Request{Method: wire.CallTool, Params: wire.Object{{Name: "name", Value: wire.Quote("m__echo")}}, Caller: &gateway.Caller{Session: s.ID}})
	})
	for {
		for _, approval := range c.gateway.Approvals(c.users["member"]) {
			if approval.SessionID == s.ID {
				return approval.ID
			}
		}
		select {
		case <-changed:
		case reply := <-ended:
			c.t.Fatalf("the call was not held: %s%s", reply.Result, reply.Error)
		}
	}
}
