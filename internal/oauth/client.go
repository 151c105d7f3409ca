package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpconsole/store"
)

// The ways in which a provider knows the console.
const (
	preRegistered = "pre-registered"
	byMetadata    = "metadata"
	dynamic       = "dynamic"
)

// The ways of proving that at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// client is the console as one provider knows it.
type client struct {
	// Issuer and TokenOrigin bind it to that provider. A pinned issuer alone would not, as any document can claim it.
	Issuer, TokenOrigin string
	Kind                string
	ID, Secret, Auth    string
	RedirectURI         string
	Scope               string
	Expires             time.Time
}

// SelfRegisters reports whether the entry leaves the console free to choose its redirect URI.
func (a Account) SelfRegisters() bool {
	settings := a.Spec.OAuth
	return settings.ClientID == "" && settings.RedirectURL == "" && (settings.ClientMetadataURL == "" || settings.Registration == dynamic)
}

// client picks the way to be known, in the order that MCP prefers.
func (v *visit) client(ctx context.Context, a Account, p *discovery, redirectURI, scope string) (client, error) {
	settings := v.spec.OAuth
	c := client{Issuer: p.Issuer, TokenOrigin: origin(parse(p.TokenEndpoint)), RedirectURI: redirectURI, Auth: authNone, Scope: scope}
	known, _, err := decode[client](v.db.Sealed(ctx, store.KindClient, a.entry()))
	sameProvider := known.Issuer == c.Issuer && known.TokenOrigin == c.TokenOrigin
	switch {
	case err != nil:
		return c, err
	case settings.ClientID != "":
		if known.ID == settings.ClientID && !sameProvider {
			return c, problem(NeedsSetting, "If the provider has really moved, reset the sign-in.",
				"This client belongs to %s, but the server now names %s, with tokens from %s", v.quote(known.Issuer), v.quote(c.Issuer), v.quote(c.TokenOrigin))
		}
		c.Kind, c.ID, c.Secret, c.Auth = preRegistered, settings.ClientID, settings.ClientSecret, secretMethod(p)
		return c, nil
	case settings.Registration == byMetadata,
		settings.Registration == "" && settings.ClientMetadataURL != "" && p.ClientIDMetadataDocumentSupported:
		if document := parse(settings.ClientMetadataURL); document.Scheme != "https" || len(document.Path) < 2 {
			return c, problem(NeedsSetting, "Give one as oauth.clientMetadataUrl.", "A client metadata document needs an https:// URL with a path")
		}
		c.Kind, c.ID = byMetadata, settings.ClientMetadataURL
		return c, nil
	}
	fits := known.Kind == dynamic && sameProvider && known.RedirectURI == c.RedirectURI && known.Scope == c.Scope
	if fits && (known.Expires.IsZero() || time.Until(known.Expires) > signInTime) {
		// A provider that has purged a client says so only to the browser. So the
		// registration is given up here, and put back when the sign-in succeeds.
		return known, v.db.DeleteSealed(ctx, store.KindClient, a.entry())
	}
	return v.register(ctx, p, c)
}

func secretMethod(p *discovery) string {
	if methods := p.TokenEndpointAuthMethodsSupported; slices.Contains(methods, authPost) && !slices.Contains(methods, authBasic) {
		return authPost
	}
	return authBasic
}

func (v *visit) register(ctx context.Context, p *discovery, c client) (client, error) {
	byHand := remedyByHand(c.RedirectURI)
	if p.RegistrationEndpoint == "" {
		return c, problem(NeedsClient, byHand, "The provider does not let clients register themselves")
	}
	wish := &oauthex.ClientRegistrationMetadata{
		ClientName: "MCP Console", RedirectURIs: []string{c.RedirectURI}, Scope: c.Scope, ApplicationType: "native",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: authNone,
	}
	if strings.HasPrefix(c.RedirectURI, "https:") {
		wish.ApplicationType = "web"
	}
	if methods := p.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, authNone) {
		wish.TokenEndpointAuthMethod = secretMethod(p)
	}
	if grants := p.GrantTypesSupported; len(grants) > 0 && !slices.Contains(grants, "refresh_token") {
		wish.GrantTypes = wish.GrantTypes[:1]
	}
	v.status = 0
	got, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, wish, httpClient(v))
	refusal, worded := errors.AsType[*oauthex.ClientRegistrationError](err)
	switch {
	case err == nil:
	case worded && refusal.ErrorCode == "invalid_client_metadata" && assumeDefaults(p):
		return v.register(ctx, p, c)
	case v.status == 0 || isPassing(v.status):
		return c, v.unreached(parse(p.RegistrationEndpoint).Host, err)
	case worded:
		return c, problem(NeedsClient, byHand, "The provider refused to register the console (%s)", v.said(refusal.ErrorCode, refusal.ErrorDescription))
	case v.status < http.StatusMultipleChoices:
		// The error quotes the body, which may hold a secret.
		return c, problem(NeedsClient, byHand, "The provider answered the registration without a usable client id, or went over the limit of %d MB", maxAnswer>>20)
	default:
		return c, problem(NeedsClient, byHand, "The provider refused to register the console, and may admit only clients that it has approved (%s)", v.quote(err.Error()))
	}
	v.options.Redactor.Add(got.ClientSecret)
	c.Kind, c.ID, c.Secret, c.Expires = dynamic, got.ClientID, got.ClientSecret, got.ClientSecretExpiresAt
	if c.Auth = cmp.Or(got.TokenEndpointAuthMethod, secretMethod(p)); !slices.Contains([]string{authNone, authBasic, authPost}, c.Auth) {
		return c, problem(NeedsClient, byHand, "The provider registered the console for %s, which it does not have", v.quote(c.Auth))
	}
	return c, nil
}

// assumeDefaults gives one list that a provider left out its meaning in RFC 8414, and
// reports whether there was one. Most such providers take more than that, so more is tried first.
func assumeDefaults(p *discovery) bool {
	switch {
	case len(p.TokenEndpointAuthMethodsSupported) == 0:
		p.TokenEndpointAuthMethodsSupported = []string{authBasic}
	case len(p.GrantTypesSupported) == 0:
		p.GrantTypesSupported = []string{"authorization_code"}
	default:
		return false
	}
	return true
}

// Reset forgets how the console is registered for an entry, so that the next sign-in starts afresh.
func (s *Service) Reset(ctx context.Context, a Account) error {
	return s.db.DeleteSealed(ctx, store.KindClient, a.entry())
}

// forgetClient drops a registration that the provider has disowned, unless a newer one has replaced it.
func (s *Service) forgetClient(ctx context.Context, a Account, id string) error {
	_, err := revise(ctx, s.db, store.KindClient, a.entry(), func(c *client) bool {
		same := c.ID == id
		*c = client{}
		return same
	})
	return err
}
