package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpconsole/internal/config"
)

// serveProvider publishes metadata with more members, and answers a registration with registered.
func serveProvider(more, registered string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/.well-known/oauth-authorization-server":
			if r.Header.Get("Mcp-Protocol-Version") != "" {
				fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","registration_endpoint":"%[1]s/r"%s}`, "http://"+r.Host, more)
			}
		case "/r":
			fmt.Fprint(w, registered)
		default:
			http.NotFound(w, r)
		}
	}
}

func wantRefusal(t *testing.T, what any, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
		t.Errorf("%+v: got %v, want %q", what, err, refusal)
	}
}

func TestWhereASignInMayBegin(t *testing.T) {
	const (
		s256, openID = `,"code_challenge_methods_supported":["S256"]`, `,"scopes_supported":["openid"]`
		unlisted     = "does not say that it supports PKCE"
		public       = `{"client_id":"c"}`
	)
	for _, c := range []struct{ host, metadata, registered, id, secret, refusal string }{
		{"lan.test", s256, public, "", "", ""},
		{"public.test", s256, public, "", "", "a token would travel unencrypted"},
		{"lan.test", s256, `{"client_id":"c","token_endpoint_auth_method":"private_key_jwt"}`, "", "", "for private_key_jwt"},
		{"lan.test", "", public, "", "", unlisted},
		{"lan.test", openID, public, "", "", unlisted},
		{"lan.test", "", public, "app", "", unlisted},
		{"lan.test", openID, public, "app", "", ""},
		{"lan.test", "", public, "app", "secret", ""},
		{"lan.test", openID + `,"code_challenge_methods_supported":["plain"]`, public, "app", "secret", "does not support PKCE with S256"},
	} {
		s, _ := pretendNetwork(t, serveProvider(c.metadata, c.registered))
		spec := entryAt("http://" + c.host + "/mcp")
		spec.OAuth.ClientID, spec.OAuth.ClientSecret = c.id, c.secret
		in, err := s.Begin(t.Context(), Account{Spec: spec}, "admin", "http://127.0.0.1/back", "")
		if wantRefusal(t, c, err, c.refusal); err == nil && parse(in.URL).Query().Get("code_challenge_method") != "S256" {
			t.Errorf("%+v: no PKCE in %s", c, in.URL)
		}
	}
}

func TestAResourceMustCoverItsServer(t *testing.T) {
	server := parse("https://host.test/api/mcp?tenant=a&key=k")
	for resource, want := range map[string]bool{
		"https://HOST.test:443": true, "https://host.test/api/": true, "https://host.test/api/mcp?tenant=a": true,
		"https://host.test/api/mcp?tenant=b": false, "https://host.test/api/mcp#part": false, "https://host.test/ap": false, "https://other.test": false,
	} {
		if covers(parse(resource), server) != want {
			t.Errorf("%s: want %t", resource, want)
		}
	}
}

func TestAnAnswerThatNamesTwoIssuersIsNotUsed(t *testing.T) {
	f := newFixture(t)
	id, answer := f.approved(t.Context())
	answer.Add("iss", "https://other.test")
	wantRefusal(t, answer, must(f.Claim(t.Context(), id)).Redeem(t.Context(), f.account, answer), "came from https://other.test")
	if f.provider.Count("exchange") != 0 {
		t.Error("the code was sent")
	}
}

func TestRevocationFollowsItsEndpoint(t *testing.T) {
	s := openService(t, newDatabase(t), SystemNetwork())
	for _, c := range []struct {
		listed   []string
		inForm   bool
		ofAccess int
		refusal  string
	}{
		{nil, false, http.StatusOK, ""},
		{[]string{authPost, authBasic}, false, http.StatusOK, ""},
		{[]string{authPost}, true, http.StatusOK, ""},
		{nil, false, http.StatusBadRequest, ""},
		{nil, false, http.StatusServiceUnavailable, "HTTP 503"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, _, basic := r.BasicAuth(); basic == c.inForm || (r.FormValue("client_secret") != "") != c.inForm {
				w.WriteHeader(http.StatusUnauthorized)
			} else if r.FormValue("token_type_hint") == "access_token" {
				w.WriteHeader(c.ofAccess)
			}
		}))
		t.Cleanup(server.Close)
		l := &login{Access: "a", Refresh: "r", grant: grant{RevocationURL: server.URL, RevocationAuths: c.listed, Client: client{ID: "c", Secret: "s", Auth: authBasic}}}
		wantRefusal(t, c, s.revoke(t.Context(), &config.Resolved{Entry: config.Entry{URL: server.URL}}, l), c.refusal)
	}
}
