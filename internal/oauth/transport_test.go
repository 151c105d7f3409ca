package oauth

import (
	"errors"
	"net/http"
	"strings"
	"testing"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestATokenThatHasWorkedIsRefreshedThoughASlowRequestSawItRefused(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	var client http.Client
	use := func(speed string) error {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, f.account.Spec.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)))
		request.Header.Set("Speed", speed)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	// Before each attempt of the slow request, another one works, and then its token expires.
	client.Transport = f.Transport(f.account, transportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("Speed") == "slow" {
			check(use("quick"))
			f.provider.Expire()
		}
		return http.DefaultTransport.RoundTrip(r)
	}))
	if use("slow") == nil {
		t.Fatal("the slow request was sent a third time")
	}
	if err := use("quick"); err != nil {
		t.Fatal(err)
	}
}

func TestATokenThatWorkedOnAnotherConnectionIsRefreshedWhenItEnds(t *testing.T) {
	f := newFixture(t)
	f.signIn(t.Context())
	f.provider.Expire()
	sent := 0
	slow := f.Transport(f.account, transportFunc(func(r *http.Request) (*http.Response, error) {
		if sent++; sent == 2 { // while the new token is on its way here, it works elsewhere and ends
			check(f.use(t.Context(), f.Service))
			f.provider.Expire()
		}
		return http.DefaultTransport.RoundTrip(r)
	}))
	if _, err := slow.RoundTrip(must(http.NewRequest(http.MethodDelete, f.account.Spec.URL, nil))); !errors.Is(err, errRefused) {
		t.Fatalf("the slow request got %v", err)
	}
	if err := f.use(t.Context(), f.Service); err != nil {
		t.Errorf("the next request got %v", err)
	}
}
