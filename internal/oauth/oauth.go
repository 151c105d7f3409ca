// Package oauth signs in to MCP servers and keeps them signed in. It never
// waits for a person: a request that lacks a login fails at once with a Problem.
//
// Logins, registrations and sign-ins under way live encrypted in the store, which
// also decides who refreshes a token, so several processes can share one database.
// A Service is safe for concurrent use.
package oauth

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
)

// Options are what a Service is made from.
type Options struct {
	Store    *store.Store
	Logger   *slog.Logger
	Redactor *redact.Set
	// TLS returns the settings for a server's own origin.
	TLS func(*config.Resolved) (*tls.Config, error)
	// Changed is called when a login is refreshed or found to lack a scope, and
	// with a Problem when the provider ends it.
	Changed func(a Account, lost *Problem)
	Network Network
}

// Network is how providers are found and reached.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy  func(*http.Request) (*url.URL, error)
}

// SystemNetwork is the machine's own resolver, dialer and proxy.
func SystemNetwork() Network {
	return Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{}).DialContext, Proxy: http.ProxyFromEnvironment}
}

// Service holds the logins of every server.
type Service struct {
	options Options
	db      *store.Store

	// logins holds a *login by account name, so that a call reads no database.
	// loading orders its updates, each of which is a fresh read of the store.
	logins  sync.Map
	loading sync.Mutex
	// replaced has the tokens before each account's present ones, and is guarded by loading.
	replaced map[string][]string
	// challenges holds the last challenge of each entry.
	challenges sync.Map
	// verdicts holds a verdict by account name.
	verdicts sync.Map
	// tracked holds the *config.Resolved of each entry whose logins are kept fresh.
	tracked sync.Map
	active  atomic.Pointer[func(user string) bool]

	flights singleflight.Group
	// refreshing is read-locked by each refresh, so that Close can wait for them.
	refreshing sync.RWMutex
	ctx        context.Context
	stop       context.CancelFunc
}

// Open loads the stored logins.
func Open(ctx context.Context, options Options) (*Service, error) {
	s := &Service{options: options, db: options.Store, replaced: map[string][]string{}}
	if err := s.Load(ctx); err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// Close returns once every refresh that has begun is stored. One that was cut
// short would lose a token that the provider has already rotated.
func (s *Service) Close() {
	s.stop()
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
}

// Account names one login: an entry at its present URL, and whose it is.
type Account struct {
	Spec *config.Resolved
	// User is empty for a shared login.
	User string
}

// AccountOf returns the account that serves a user's calls.
func AccountOf(spec *config.Resolved, user string) Account {
	if spec.OAuth.Identity != config.IdentityPerRequester {
		user = ""
	}
	return Account{spec, user}
}

// Server is the entry's name in lower case.
func (a Account) Server() string { return strings.ToLower(a.Spec.Name) }

// entry has only a digest of the URL, which may hold a credential.
func (a Account) entry() string { return a.Server() + " " + digest(a.Spec.URL) }

func (a Account) name() string { return a.entry() + " " + a.User }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Possible reports whether an entry can be signed in to. One that brings its
// own Authorization cannot, unless it says auth: "oauth".
func Possible(e *config.Entry) bool {
	if e.Command != "" || e.Auth == config.AuthOAuth {
		return e.Command == ""
	}
	for name := range e.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	address, err := url.Parse(e.URL)
	return err != nil || address.User == nil
}

// Adopt sets Auth on an entry that uses OAuth without saying so. Only entries
// with Auth set are given tokens, so whoever holds a spec can tell from it alone
// whether its calls carry a login.
func (s *Service) Adopt(spec *config.Resolved) {
	implied := spec.OAuth.ClientID != "" || spec.OAuth.Identity == config.IdentityPerRequester
	if Possible(&spec.Entry) && (implied || s.cached(Account{Spec: spec}) != nil) {
		spec.Auth = config.AuthOAuth
	}
}
