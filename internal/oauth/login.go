package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"mcpconsole/store"
)

// login is what signing in yields. A cached one is immutable.
type login struct {
	grant
	// Version changes with the tokens.
	Version         string
	Access, Refresh string
	Issued, Expires time.Time
	Since           time.Time
	// Asked are the scopes of the sign-in, and Wanted those that the server has missed since.
	Asked, Scopes, Wanted []string
	// Lost says why the provider ended the login.
	Lost string
	// Lease is the time until which some process has the sole right to refresh.
	Lease time.Time
}

func (l *login) take(token *oauth2.Token) {
	l.Version, l.Lost, l.Issued, l.Expires = rand.Text(), "", time.Now(), token.Expiry
	l.Access, l.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, l.Refresh)
	// GitHub and Slack separate scopes with commas.
	if granted, _ := token.Extra("scope").(string); granted != "" {
		l.Scopes = strings.Fields(strings.ReplaceAll(granted, ",", " "))
	}
}

// due reports whether at most one nth of the token's life is left, and no more than limit.
func (l *login) due(nth, limit time.Duration) bool {
	return l.Refresh != "" && !l.Expires.IsZero() && time.Until(l.Expires) <= min(l.Expires.Sub(l.Issued)/nth, limit)
}

func (s *Service) cached(a Account) *login {
	value, _ := s.logins.Load(a.name())
	l, _ := value.(*login)
	return l
}

func (s *Service) cache(l *login) {
	s.options.Redactor.Add(l.Access, l.Refresh, l.Client.Secret)
	last, known := s.logins.Swap(l.Account, l)
	if !known || last.(*login).Version == l.Version {
		return
	}
	// A server may yet quote the tokens that were just replaced, but not the ones before.
	recent := []string{last.(*login).Access, last.(*login).Refresh}
	for _, token := range s.replaced[l.Account] {
		if token != l.Access && token != l.Refresh && !slices.Contains(recent, token) {
			s.options.Redactor.Retire(token)
		}
	}
	s.replaced[l.Account] = recent
}

// Load reads every login from the store again.
func (s *Service) Load(ctx context.Context) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	logins, err := readAll[*login](ctx, s.db, store.KindLogin)
	if err != nil {
		return err
	}
	present := map[any]bool{}
	for _, l := range logins {
		present[l.Account] = true
		s.cache(l)
	}
	for name := range s.logins.Range {
		if !present[name] {
			s.logins.Delete(name)
		}
	}
	return nil
}

// reload reads one login from the store again. It is nil if there is none.
func (s *Service) reload(ctx context.Context, name string) (*login, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	l, found, err := decode[*login](s.db.Sealed(ctx, store.KindLogin, name))
	if found {
		s.cache(l)
	} else if err == nil {
		s.logins.Delete(name)
	}
	return l, err
}

// Login describes an account's login. It holds no token.
type Login struct {
	SignedIn bool `json:"signedIn"`
	// Lost says why the provider ended the login.
	Lost   string `json:"lost,omitempty"`
	Issuer string `json:"issuer,omitempty"`
	// Client is "dynamic", "metadata" or "pre-registered".
	Client string   `json:"client,omitempty"`
	Scopes []string `json:"scopes,omitempty"`
	// Wanted are the scopes that the server has asked for since the sign-in.
	Wanted []string  `json:"wantedScopes,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Expires is when the access token does, and Renews whether the console can get another.
	Expires time.Time `json:"expires,omitzero"`
	Renews  bool      `json:"renews"`
}

// Login describes an account's login, and is zero if there is none.
func (s *Service) Login(a Account) Login {
	l := s.cached(a)
	if l == nil {
		return Login{}
	}
	info := Login{
		Lost: l.Lost, Issuer: l.Client.Issuer, Client: l.Client.Kind, Scopes: l.Scopes, Wanted: l.Wanted,
		Since: l.Since, Expires: l.Expires, Renews: l.Refresh != "",
	}
	if l.Lost == "" && !info.Renews && !l.Expires.IsZero() && time.Now().After(l.Expires) {
		info.Lost = reasonExpired
	}
	info.SignedIn = info.Lost == ""
	return info
}

// Standing is what a sign-in or the loss of a login changes, and a refresh does not.
type Standing struct {
	Server, User, Lost string
	since              int64
}

// Problem is what a request gets for want of a lost login.
func (s Standing) Problem() *Problem { return problem(NeedsSignIn, remedyAgain, "%s", s.Lost) }

// Standings describes every login, by a name for its account.
func (s *Service) Standings() map[string]Standing {
	all := map[string]Standing{}
	for _, value := range s.logins.Range {
		l := value.(*login)
		all[l.Account] = Standing{l.Server, l.User, l.Lost, l.Since.UnixNano()}
	}
	return all
}

const reasonExpired = "The login is no longer valid, and the provider gave no refresh token"

// union keeps the order of first appearance.
func union(lists ...[]string) (all []string) {
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
