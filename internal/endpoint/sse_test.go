package endpoint

import (
	"bufio"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnSSEClientIsForgottenWithItsStream(t *testing.T) {
	ctx, home := t.Context(), t.TempDir()
	db := must(store.Open(ctx, store.Options{Home: home}))
	defer db.Close()
	users := must(auth.New(ctx, db))
	g := must(gateway.Open(ctx, gateway.Options{Home: home, Store: db, Auth: users, Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{}}))
	defer g.Close()
	h := New(g)
	defer h.Close(ctx)
	token := must(g.CreateSession(ctx, must(users.FirstAdmin(ctx)), gateway.SessionOptions{Name: "old"})).Token

	server := httptest.NewServer(h)
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response := must(server.Client().Do(request))
	id := ""
	for lines := bufio.NewScanner(response.Body); id == "" && lines.Scan(); {
		_, id, _ = strings.Cut(lines.Text(), streamParam+"=")
	}
	if h.clients.get(g.Authenticate(token), id) == nil {
		t.Errorf("the client %q is not known while its stream is open", id)
	}
	_ = response.Body.Close()
	server.Close() // which waits for the handler
	if h.clients.get(g.Authenticate(token), id) != nil {
		t.Error("the client outlasts its stream")
	}
}
