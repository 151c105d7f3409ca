package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newDatabase(t *testing.T) store.Options {
	address, key := storetest.Chosen(t)
	return store.Options{Home: t.TempDir(), Key: key, DatabaseURL: address}
}

// openService stands for one process: each has its own connection to the database.
func openService(t *testing.T, database store.Options, network Network) *Service {
	db := must(store.Open(t.Context(), database))
	s := must(Open(t.Context(), Options{
		Store: db, Logger: slog.Default(), Redactor: &redact.Set{}, Network: network, Changed: func(Account, *Problem) {},
		TLS: func(spec *config.Resolved) (*tls.Config, error) {
			return &tls.Config{InsecureSkipVerify: spec.SSLVerify != nil && !*spec.SSLVerify}, nil
		},
	}))
	t.Cleanup(func() {
		s.Close()
		check(db.Close())
	})
	return s
}

type fixture struct {
	*Service
	database store.Options
	provider *provider.Provider
	account  Account
}

func newFixture(t *testing.T) fixture {
	p, database := provider.New(provider.Quirks{}, mock.Options{}), newDatabase(t)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	spec := &config.Resolved{Name: "m", Entry: config.Entry{URL: server.URL + "/mcp", Auth: config.AuthOAuth}}
	return fixture{openService(t, database, SystemNetwork()), database, p, Account{Spec: spec}}
}

// approved begins a sign-in, and returns the provider's answer to it.
func (f fixture) approved(ctx context.Context) (id string, answer url.Values) {
	in := must(f.Begin(ctx, f.account, "admin", "http://127.0.0.1/back", ""))
	response := must(http.DefaultTransport.RoundTrip(must(http.NewRequest(http.MethodGet, in.URL, nil))))
	defer response.Body.Close()
	return in.ID, must(response.Location()).Query()
}

func (f fixture) signIn(ctx context.Context) {
	id, answer := f.approved(ctx)
	claim := must(f.Claim(ctx, id))
	check(claim.Redeem(ctx, f.account, answer))
	check(claim.Keep(ctx, f.account))
}

// use makes one request through a service. The server's own answer to it does not matter.
func (f fixture) use(ctx context.Context, s *Service) error {
	response, err := s.Transport(f.account, http.DefaultTransport).RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodDelete, f.account.Spec.URL, nil)))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// stall makes a request whose refresh has reached the provider, and is answered at resume.
func (f fixture) stall(ctx context.Context, t *testing.T) (resume func() error) {
	hold, result := make(chan struct{}), make(chan error, 1)
	f.provider.Set(func(q *provider.Quirks) { q.Hold = hold })
	f.provider.Expire()
	go func() { result <- f.use(ctx, f.Service) }()
	for deadline := time.Now().Add(time.Minute); f.provider.Count("refresh") == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no refresh began")
		}
	}
	return func() error {
		close(hold)
		return <-result
	}
}

func TestOneRefreshAcrossProcesses(t *testing.T) {
	f := newFixture(t)
	processes := []*Service{f.Service, openService(t, f.database, SystemNetwork())}
	f.signIn(t.Context())
	for round := 1; round <= 5; round++ {
		f.provider.Expire()
		var calls sync.WaitGroup
		for i := range 50 {
			calls.Go(func() {
				if err := f.use(t.Context(), processes[i%2]); err != nil {
					t.Error(err)
				}
			})
		}
		if calls.Wait(); f.provider.Count("refresh") != round {
			t.Fatalf("%d refreshes in %d rounds", f.provider.Count("refresh"), round)
		}
	}
}

func TestOneProcessFinishesASignInThatAnotherBegan(t *testing.T) {
	f := newFixture(t)
	id, answer := f.approved(t.Context())
	claim := must(openService(t, f.database, SystemNetwork()).Claim(t.Context(), id))
	if _, err := f.Claim(t.Context(), id); !errors.Is(err, ErrUsed) {
		t.Fatalf("a second claim gave %v", err)
	}
	check(claim.Redeem(t.Context(), f.account, answer))
	check(claim.Keep(t.Context(), f.account))
	if err := f.use(t.Context(), f.Service); err != nil {
		t.Fatal(err)
	}
}

func TestExpiredSignInIsRefused(t *testing.T) {
	f := newFixture(t)
	id, _ := f.approved(t.Context())
	must(revise(t.Context(), f.db, store.KindSignIn, id, func(f *flow) bool {
		f.Expires = time.Now().Add(-time.Second)
		return true
	}))
	for range 2 {
		if _, err := f.Claim(t.Context(), id); !errors.Is(err, ErrExpired) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestLeaseOfADeadProcessRunsOut(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	must(revise(t.Context(), f.db, store.KindLogin, f.account.name(), func(l *login) bool {
		l.Lease = time.Now().Add(100 * time.Millisecond)
		return true
	}))
	f.provider.Expire()
	if err := f.use(t.Context(), f.Service); err != nil {
		t.Fatal(err)
	}
}

func TestRefreshOutlivesItsCaller(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	ctx, cancel := context.WithCancel(t.Context())
	resume := f.stall(ctx, t)
	cancel()
	_ = resume() // it may have failed or not
	f.Close()
	if err := f.use(t.Context(), openService(t, f.database, SystemNetwork())); err != nil || f.provider.Count("refresh") != 1 {
		t.Fatalf("after %d refreshes: %v", f.provider.Count("refresh"), err)
	}
}

func TestLateRejectionSparesANewerLogin(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	resume := f.stall(t.Context(), t)
	f.signIn(t.Context())
	f.provider.Set(func(q *provider.Quirks) { q.Refusal = "invalid_grant" })
	if err := resume(); err != nil || !f.Login(f.account).SignedIn {
		t.Fatalf("%v; the login is %+v", err, f.Login(f.account))
	}
}

func TestSignOutDuringARefreshStands(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	resume := f.stall(t.Context(), t)
	must(f.SignOut(t.Context(), f.account))
	if err := resume(); err == nil || f.Login(f.account).SignedIn || f.provider.Live() != 0 {
		t.Fatalf("%v; the login is %+v, with %d grants", err, f.Login(f.account), f.provider.Live())
	}
}

func TestRecentTokensAreRedacted(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	var generations []string
	for range 3 {
		l := f.cached(f.account)
		generations = append(generations, l.Access+" "+l.Refresh)
		f.provider.Expire()
		check(f.use(t.Context(), f.Service))
	}
	now := f.cached(f.account)
	if text := f.quote(now.Access + now.Refresh + now.Client.Secret + generations[2]); strings.Contains(text, "canary") {
		t.Errorf("a secret is left in %s", text)
	}
	if f.quote(generations[0]) != generations[0] {
		t.Error("the redactor grows with every refresh")
	}
}
