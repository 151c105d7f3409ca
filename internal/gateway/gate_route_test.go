package gateway

import (
	"bytes"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

func TestACallWaitsForACatalogThatIsStillBeingStored(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(mock.NewHTTP(mock.Options{}))
	defer server.Close()
	ctx, home := t.Context(), t.TempDir()
	check(os.WriteFile(filepath.Join(home, "console.json"), []byte(`{mcp: {servers: {m: {url: "`+server.URL+`/mcp", sharing: "session"}}}}`), 0o600))
	db, err := store.Open(ctx, store.Options{Home: home})
	check(err)
	defer db.Close()
	users, err := auth.New(ctx, db)
	check(err)
	admin, err := users.FirstAdmin(ctx)
	check(err)
	// A passive gateway connects only for a call.
	g, err := Open(ctx, Options{Home: home, Store: db, Auth: users, Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{}, Passive: true})
	check(err)
	defer g.Close()
	var sessions []*Session
	for _, name := range []string{"first", "second"} {
		made, err := g.CreateSession(ctx, admin, SessionOptions{Name: name})
		check(err)
		sessions = append(sessions, g.Authenticate(made.Token))
	}

	g.definitions.saving.Lock()
	stored := sync.OnceFunc(g.definitions.saving.Unlock)
	defer stored()
	replies := make(chan wire.Reply, len(sessions))
	for i, waitsIn := range []string{".catalogChanged(", ".awaitIndexed("} {
		go func() {
			replies <- g.Relay(ctx, sessions[i], Request{Method: wire.CallTool, Params: wire.Object{{Name: "name", Value: wire.Quote("m__echo")}}, Caller: &Caller{Session: sessions[i].ID}})
		}()
		for stacks := make([]byte, 1<<20); !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(waitsIn)); {
			select {
			case reply := <-replies:
				t.Fatalf("a call did not wait: %s%s", reply.Result, reply.Error)
			case <-time.After(time.Millisecond):
			}
		}
	}
	stored()
	for range sessions {
		if reply := <-replies; reply.Error != nil || wire.IsTrue(reply.Fields.Get("isError")) {
			t.Errorf("%s%s", reply.Result, reply.Error)
		}
	}
}
