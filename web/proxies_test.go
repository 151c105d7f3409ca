package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"mcpconsole/internal/config"
)

func behindProxy(t *testing.T, only bool) *site {
	return newSite(t, config.Empty, Options{
		PublicURL: "https://console.example", TrustedProxies: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/28")}, ProxiesOnly: only,
	})
}

// from hands the router a request as if it came from peer.
func (s *site) from(peer, forwarded, method, path, form string) int {
	r := httptest.NewRequest(method, "http://console.example"+path, strings.NewReader(form))
	r.RemoteAddr = peer + ":40000"
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("X-Forwarded-For", forwarded)
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w.Code
}

func TestThrottlingBelievesOnlyTrustedProxies(t *testing.T) {
	s := behindProxy(t, false)
	s.signIn(config.RoleAdmin)
	const proxy, stranger, wrong, right = "192.0.2.1", "198.51.100.1", "name=the-admin&password=no", "name=the-admin&password=correct+horse"
	for i := range 10 {
		s.from(stranger, fmt.Sprint("203.0.113.", i), "POST", "/login", wrong)
	}
	for _, c := range []struct {
		peer, forwarded string
		want            int
	}{
		{stranger, "203.0.113.99", http.StatusTooManyRequests},
		{proxy, stranger, http.StatusTooManyRequests},
		{proxy, "203.0.113.99, " + stranger + ", 192.0.2.2", http.StatusTooManyRequests},
		{proxy, "203.0.113.1", http.StatusSeeOther},
	} {
		if got := s.from(c.peer, c.forwarded, "POST", "/login", right); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestOnlyMonitoringGoesAroundTheProxy(t *testing.T) {
	s := behindProxy(t, true)
	for request, want := range map[string]int{
		"192.0.2.1 /login": 200, "[::ffff:192.0.2.1] /login": 200, "127.0.0.1 /login": 200,
		"192.0.2.99 /login": 403, "192.0.2.99 /mcp": 403, "192.0.2.99 /api/v1/status": 403, "192.0.2.99 /readyz": 200,
	} {
		peer, path, _ := strings.Cut(request, " ")
		if got := s.from(peer, "192.0.2.1", "GET", path, ""); got != want {
			t.Errorf("%s gave %d, want %d", request, got, want)
		}
	}
}

func TestHSTSOnlyWhereTheConsoleHasTheHostToItself(t *testing.T) {
	for public, want := range map[string]bool{
		"https://Console.example": true, "https://console.example:443": true,
		"https://console.example:8443": false, "https://localhost": false, "http://console.example": false, "": false,
	} {
		if got := newOrigins(Options{PublicURL: public}).hsts; got != want {
			t.Errorf("%q: HSTS is %v", public, got)
		}
	}
}

func TestReplicasShareACookie(t *testing.T) {
	name := func(listen string) string {
		return newCookie(Options{Listen: listen, PublicURL: "http://console.example:8080"}).name
	}
	if one, other := name("127.0.0.1:5001"), name("127.0.0.1:5002"); one != other {
		t.Errorf("the cookies are %s and %s", one, other)
	}
}
