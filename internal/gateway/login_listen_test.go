package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/oauth"
)

func TestCommandWithNoConsoleListensAtItsAddress(t *testing.T) {
	squatter := httptest.NewServer(http.NotFoundHandler())
	g := &Gateway{options: Options{BaseURL: squatter.URL, LocalURL: squatter.URL, Passive: true}}
	g.logins.listeners.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	defer g.logins.listeners.Close()
	listen := func(settings config.OAuth) (string, error) {
		uri, _, err := g.listenFor(oauth.Account{Spec: &config.Resolved{Entry: config.Entry{OAuth: settings}}})
		if err != nil {
			return "", err
		}
		response, err := http.Get(uri)
		if err != nil || response.StatusCode != http.StatusNoContent {
			t.Fatalf("nothing listens at %s: %v", uri, err)
		}
		return uri, response.Body.Close()
	}
	if _, err := listen(config.OAuth{ClientID: "app"}); err == nil || !strings.Contains(err.Error(), "cannot listen on") {
		t.Errorf("a fixed client at a busy port got %v", err)
	}
	if uri, err := listen(config.OAuth{}); err != nil || uri == g.RedirectURI() {
		t.Errorf("a client that registers itself got %s, %v", uri, err)
	}
	squatter.Close()
	if uri, err := listen(config.OAuth{ClientID: "app"}); err != nil || uri != squatter.URL+CallbackPath {
		t.Errorf("a fixed client at a free port got %s, %v", uri, err)
	}
}
