package oauth

import (
	"context"
	"crypto/rand"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"mcpconsole/store"
)

// signInTime is how long a person has to approve at the provider.
const signInTime = 10 * time.Minute

// Begin prepares a sign-in for a user, by, to approve at its URL. Whatever login the account has stays meanwhile.
func (s *Service) Begin(ctx context.Context, a Account, by, redirectURI, next string) (SignIn, error) {
	v := s.visit(a.Spec, false)
	c, err := v.challenge(ctx)
	if err != nil {
		return SignIn{}, err
	}
	if v.server.Scheme == "http" && slices.ContainsFunc(v.hosts[strings.ToLower(v.server.Hostname())], isPublic) {
		return SignIn{}, problem(NeedsSetting, "Give its https:// URL.", "The server is on the internet and does not use HTTPS, so a token would travel unencrypted")
	}
	p, err := v.discover(ctx, c)
	if err == nil {
		err = p.vetPKCE(a.Spec.OAuth, redirectURI)
	}
	if err != nil {
		return SignIn{}, err
	}
	state := rand.Text()
	f := flow{
		SignIn: SignIn{ID: IDOf(state), Name: a.Spec.Name, By: by, Personal: a.User != "", Expires: time.Now().Add(signInTime), Next: next},
		Grant: grant{
			Account: a.name(), Server: a.Server(), User: a.User, Origin: origin(v.server), Public: v.public,
			TokenURL: p.TokenEndpoint, RevocationURL: p.RevocationEndpoint, RevocationAuths: p.RevocationEndpointAuthMethodsSupported, Resource: p.resource,
		},
		Verifier: oauth2.GenerateVerifier(), Scopes: s.scopes(a, c, p), NamesIssuer: p.AuthorizationResponseIssParameterSupported,
	}
	if f.Grant.Client, err = v.client(ctx, a, p, redirectURI, strings.Join(f.Scopes, " ")); err != nil {
		return SignIn{}, err
	}
	if f.URL, err = f.authorizeURL(a, p, state); err != nil {
		return SignIn{}, err
	}
	if err := s.prune(ctx, &f); err != nil {
		return SignIn{}, err
	}
	return f.SignIn, s.put(ctx, store.KindSignIn, f.ID, a.Server(), f)
}

const offlineAccess = "offline_access"

// scopes asks for the least that is known to be needed, and for a refresh token where that takes a scope.
func (s *Service) scopes(a Account, c challenge, p *discovery) []string {
	scopes := strings.Fields(a.Spec.OAuth.Scope)
	chosen := len(scopes) > 0
	if !chosen {
		if scopes = c.scopes; len(scopes) == 0 {
			scopes = p.scopes
		}
	}
	// An admin who narrows oauth.scope means it, unless the server has asked for more since.
	if l := s.cached(a); l != nil && l.Client.Issuer == p.Issuer && (!chosen || len(l.Wanted) > 0) {
		scopes = union(scopes, l.Asked, l.Wanted)
	}
	// On its own, this scope would replace the provider's defaults.
	if len(scopes) > 0 && slices.Contains(p.ScopesSupported, offlineAccess) {
		scopes = union(scopes, []string{offlineAccess})
	}
	return scopes
}

// guarded are the parameters that make a sign-in safe.
var guarded = []string{"response_type", "client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method"}

func (f *flow) authorizeURL(a Account, p *discovery, state string) (string, error) {
	more := url.Values{}
	f.Grant.addResource(more, a.Spec)
	more.Set("scope", strings.Join(f.Scopes, " "))
	if slices.Contains(f.Scopes, offlineAccess) && p.isOpenID() {
		more.Set("prompt", "consent") // without which OpenID Connect ignores offline_access
	}
	for name, value := range a.Spec.OAuth.AuthorizeParams {
		if slices.Contains(guarded, name) {
			return "", problem(NeedsSetting, "Remove it.", "oauth.authorizeParams cannot set %s", name)
		}
		more.Set(name, value)
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(f.Verifier)}
	for name := range more {
		if value := more.Get(name); value != "" {
			options = append(options, oauth2.SetAuthURLParam(name, value))
		}
	}
	// The endpoint's own query stays, but no parameter may come twice.
	endpoint := parse(p.AuthorizationEndpoint)
	own := endpoint.Query()
	maps.DeleteFunc(own, func(name string, _ []string) bool { return more.Get(name) != "" || slices.Contains(guarded, name) })
	endpoint.Fragment, endpoint.RawQuery = "", own.Encode()
	settings := oauth2.Config{ClientID: f.Grant.Client.ID, RedirectURL: f.Grant.Client.RedirectURI, Endpoint: oauth2.Endpoint{AuthURL: endpoint.String()}}
	return settings.AuthCodeURL(state, options...), nil
}
