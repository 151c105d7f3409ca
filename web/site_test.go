package web

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/endpoint"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

// site is the router over a real database and gateway.
type site struct {
	t       *testing.T
	handler http.Handler
	auth    *auth.Service
	file    string
	store   *store.Store
	gateway *gateway.Gateway
	cookies cookie
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newSite starts no server.
func newSite(t *testing.T, document string, o Options) *site { return openSite(t, document, o, true) }

func openSite(t *testing.T, document string, o Options, passive bool) *site {
	home, logger := t.TempDir(), slog.New(slog.DiscardHandler)
	file := filepath.Join(home, "console.json")
	if err := os.WriteFile(file, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	address, key := storetest.Chosen(t)
	db := must(store.Open(t.Context(), store.Options{Home: home, Key: key, DatabaseURL: address}))
	t.Cleanup(func() { db.Close() })
	o.Auth = must(auth.New(t.Context(), db))
	o.Gateway = must(gateway.Open(t.Context(), gateway.Options{Home: home, Store: db, Auth: o.Auth, Logger: logger, Redactor: &redact.Set{}, Passive: passive}))
	t.Cleanup(o.Gateway.Close)
	mcp := endpoint.New(o.Gateway)
	t.Cleanup(func() { mcp.Close(t.Context()) })
	o.MCP = mcp
	o.Chat = chat.New(o.Gateway, logger)
	t.Cleanup(o.Chat.Close)
	o.CookieKey, o.Logger = bytes.Repeat([]byte{7}, 32), logger
	if o.Listen == "" {
		o.Listen = "127.0.0.1:5199"
	}
	return &site{t, New(o), o.Auth, file, db, o.Gateway, newCookie(o)}
}

// do makes a request. headers are names and values.
func (s *site) do(method, path string, form url.Values, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, strings.NewReader(form.Encode()))
	r.Host = "127.0.0.1:5199"
	r.Header.Set("Accept", "text/html")
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) link(role string) string {
	user := must(s.auth.AddUser(s.t.Context(), "the-"+role, role))
	return must(s.auth.NewLink(s.t.Context(), user.ID))
}

// signIn returns the cookie of a new user.
func (s *site) signIn(role string) *http.Cookie {
	return s.do("POST", "/login/link", url.Values{"token": {s.link(role)}, "password": {"correct horse"}}).Result().Cookies()[0]
}

func (s *site) cookie(role string) string {
	cookie := s.signIn(role)
	return cookie.Name + "=" + cookie.Value
}

// stream opens a page's stream over a real connection.
func (s *site) stream(path, cookie string) io.Reader {
	server := httptest.NewServer(s.handler)
	s.t.Cleanup(server.Close)
	r := must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, server.URL+path, nil))
	r.Header.Set("Cookie", cookie)
	r.Header.Set("Datastar-Request", "true")
	response := must(server.Client().Do(r))
	s.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func (s *site) document() string {
	if s.store.Shared() {
		return string(must(s.store.RevisionText(s.t.Context(), 0)))
	}
	return string(must(os.ReadFile(s.file)))
}
