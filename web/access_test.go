package web

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"mcpconsole/internal/config"
)

func (s *site) walk(visit func(method, path string)) {
	parameter := regexp.MustCompile(`\{[^}]*\}`)
	err := chi.Walk(s.handler.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		visit(method, parameter.ReplaceAllString(route, "x"))
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestRoutesAreClosedUnlessDeclaredOpen(t *testing.T) {
	s := newSite(t, config.Empty, Options{})
	var open []string
	s.walk(func(method, path string) {
		w := s.do(method, path, nil)
		sentToLogin := strings.HasPrefix(w.Header().Get("Location"), "/login")
		refused := w.Code == http.StatusUnauthorized && !strings.HasPrefix(path, "/login")
		if !sentToLogin && !refused {
			open = append(open, method+" "+path)
		}
		for _, header := range [][]string{{"Host", "rebound.example"}, {"Origin", "http://127.0.0.1:8080"}} {
			if w := s.do(method, path, nil, header...); w.Code != http.StatusForbidden {
				t.Errorf("%s %s with %s gave %d", method, path, header, w.Code)
			}
		}
	})
	slices.Sort(open)
	want := []string{"GET /api/mcp/oauth/callback", "GET /healthz", "GET /login", "GET /login/link", "GET /readyz", "GET /static/*", "POST /login", "POST /login/link"}
	if !slices.Equal(open, want) {
		t.Errorf("open routes are %q, want %q", open, want)
	}
}

func TestMembersAreKeptOutOfSettings(t *testing.T) {
	s := newSite(t, config.Empty, Options{})
	member := s.cookie(config.RoleMember)
	s.walk(func(method, path string) {
		if !strings.HasPrefix(path, "/settings/") {
			return
		}
		if w := s.do(method, path, nil, "Cookie", member); w.Code != http.StatusForbidden || !strings.Contains(w.Body.String(), "You do not have access") {
			t.Errorf("%s %s gave a member %d", method, path, w.Code)
		}
	})
	if w := s.do("GET", "/connect", nil, "Cookie", member); w.Code != http.StatusOK || strings.Contains(w.Body.String(), "/settings/") {
		t.Errorf("a member's own page gave %d, or links to settings", w.Code)
	}
	if w := s.do("GET", "/api/v1/servers", nil, "Cookie", member); w.Code != http.StatusUnauthorized || !strings.Contains(w.Body.String(), `"ok":false`) {
		t.Errorf("the API answered a cookie with %d %s", w.Code, w.Body)
	}
}

func TestHostsAndOrigins(t *testing.T) {
	for _, c := range []struct {
		listen, public, host, origin string
		allowed                      bool
	}{
		{"127.0.0.1:5199", "", "localhost:5199", "http://localhost:5199", true},
		{"127.0.0.1:5199", "", "[::1]:5199", "", true},
		{"127.0.0.1:5199", "", "192.0.2.1:5199", "", false},
		{"127.0.0.1:5199", "", "localhost.example:5199", "", false},
		{"127.0.0.1:5199", "", "localhost:5199", "null", false},
		{"[::]:5199", "", "192.0.2.1:5199", "", true},
		{"[::]:5199", "", "console.example", "", false},
		{"127.0.0.1:5199", "https://console.example:443/", "Console.example", "https://console.example", true},
		{"127.0.0.1:5199", "https://console.example", "127.0.0.1:5199", "https://console.example", true},
		{"127.0.0.1:5199", "https://console.example", "console.example", "https://other.example", false},
		{"127.0.0.1:5199", "https://console.example", "console.example", "http://console.example", false},
		{"127.0.0.1:5199", "https://console.example:8443", "console.example", "https://console.example", false},
		{"127.0.0.1:5199", "https://console.example:8443", "console.example", "https://console.example:8443", true},
	} {
		known := newOrigins(Options{Listen: c.listen, PublicURL: c.public})
		if got := known.allowsHost(hostname(c.host)) && known.allowsOrigin(c.origin, c.host); got != c.allowed {
			t.Errorf("%+v: allowed is %v", c, got)
		}
	}
}

func TestMonitoringTakesAnyHostWhereItIsExpected(t *testing.T) {
	for _, c := range []struct {
		listen, public, path, host, token string
		want                              bool
	}{
		{"127.0.0.1:5199", "", "/healthz", "replica.example", "", false},
		{"127.0.0.1:5199", "", "/healthz", "", "", true},
		{"127.0.0.1:5199", "", "/healthz", "192.0.2.7:5199", "", true},
		{"127.0.0.1:5199", "https://console.example", "/readyz", "replica.example", "", true},
		{"[::]:5199", "", "/readyz", "replica.example", "", true},
		{"[::]:5199", "", "/login", "replica.example", "", false},
		{"[::]:5199", "", "/metrics", "replica.example", "", true},
		{"127.0.0.1:5199", "", "/metrics", "replica.example", "", false},
		{"127.0.0.1:5199", "", "/metrics", "replica.example", "Bearer token", true},
	} {
		r := &http.Request{URL: &url.URL{Path: c.path}, Host: c.host, Header: http.Header{"Authorization": {c.token}}}
		if got := newOrigins(Options{Listen: c.listen, PublicURL: c.public}).takesAnyHost(r); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestPostsFromOtherSitesAreRefused(t *testing.T) {
	s := newSite(t, config.Empty, Options{})
	w := s.do("POST", "/settings/mcp/enable?on=false", nil, "Cookie", s.cookie(config.RoleAdmin), "Sec-Fetch-Site", "same-site")
	if w.Code != http.StatusForbidden || s.document() != config.Empty {
		t.Errorf("got %d, and the document is %s", w.Code, s.document())
	}
}

func TestLinkWorksOnceAndIsNotSpentByLooking(t *testing.T) {
	s := newSite(t, config.Empty, Options{})
	link := s.link(config.RoleAdmin)
	post := func(password string) int {
		return s.do("POST", "/login/link", url.Values{"token": {link}, "password": {password}}).Code
	}
	got := []int{s.do("GET", "/login/link?token="+link, nil).Code, post("short"), post("long enough"), post("long enough")}
	if want := []int{200, 400, 303, 401}; !slices.Equal(got, want) {
		t.Errorf("statuses are %v, want %v", got, want)
	}
}

func TestSignInReturnsOnlyToLocalPages(t *testing.T) {
	s := newSite(t, config.Empty, Options{PublicURL: "https://console.example"})
	if c := s.signIn(config.RoleAdmin); c.Name != "__Host-console" || !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %s", c)
	}
	for next, want := range map[string]string{"/connect?page=2": "/connect?page=2", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/"} {
		w := s.do("POST", "/login?next="+url.QueryEscape(next), url.Values{"name": {"the-admin"}, "password": {"correct horse"}})
		if got := w.Header().Get("Location"); got != want {
			t.Errorf("next=%s leads to %q, want %q", next, got, want)
		}
	}
}

func TestStreamEndsWithItsSignIn(t *testing.T) {
	s := newSite(t, config.Empty, Options{})
	cookie := s.cookie(config.RoleAdmin)
	stream := s.stream("/settings/mcp", cookie)
	s.do("POST", "/logout", nil, "Cookie", cookie)
	if events := string(must(io.ReadAll(stream))); !strings.Contains(events, `kind="reload"`) {
		t.Errorf("the stream ended with %s", events)
	}
}
