package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

var errNoMetadata = problem(NeedsSetting, "If it takes a token, add that as a header. If you know its provider, give that as oauth.issuer.",
	"The server publishes no OAuth metadata")

// discovery is what was found out about a server and its provider.
type discovery struct {
	oauthex.AuthServerMeta
	// resource and scopes are what the server says of itself.
	resource string
	scopes   []string
}

// discover finds the server's authorization server. oauthex's own fetchers would
// refuse a private network, and could not say which issuer they found.
func (v *visit) discover(ctx context.Context, c challenge) (*discovery, error) {
	resource, err := v.resourceMetadata(ctx, c)
	if err != nil {
		return nil, err
	}
	// Servers from before resource metadata are their own authorization server.
	pin := v.spec.OAuth.Issuer
	issuer := cmp.Or(pin, origin(v.server))
	if listed := resource.AuthorizationServers; len(listed) > 0 && !slices.Contains(listed, pin) {
		issuer = listed[0]
	}
	at := parse(issuer)
	path := strings.TrimSuffix(at.EscapedPath(), "/")
	meta, err := fetchFirst(ctx, v, func(m oauthex.AuthServerMeta) bool { return m.Issuer != "" },
		origin(at)+"/.well-known/oauth-authorization-server"+path,
		origin(at)+"/.well-known/openid-configuration"+path,
		origin(at)+path+"/.well-known/openid-configuration")
	switch {
	case err != nil:
		return nil, err
	case meta.Issuer == "" && pin == "" && len(resource.AuthorizationServers) == 0:
		return nil, errNoMetadata
	case meta.Issuer == "":
		return nil, problem(NeedsSetting, remedyOwner, "The authorization server %s publishes no metadata", v.quote(issuer))
	case pin != "" && meta.Issuer != pin, pin == "" && strings.TrimSuffix(meta.Issuer, "/") != strings.TrimSuffix(issuer, "/"):
		other := problem(NeedsSetting, "If you know both to be the same provider, pin that issuer for this server as oauth.issuer.",
			"The provider was expected to be %s, but calls itself %s", v.quote(cmp.Or(pin, issuer)), v.quote(meta.Issuer))
		other.Issuer = v.quote(meta.Issuer)
		return nil, other
	}
	p := &discovery{meta, cmp.Or(resource.Resource, origin(v.server)+v.server.EscapedPath()), resource.ScopesSupported}
	return p, v.vet(ctx, p)
}

// resourceMetadata returns an empty document if the server has none.
func (v *visit) resourceMetadata(ctx context.Context, c challenge) (oauthex.ProtectedResourceMetadata, error) {
	root := origin(v.server) + "/.well-known/oauth-protected-resource"
	path := strings.TrimSuffix(v.server.EscapedPath(), "/")
	// RFC 9728 keeps the query and a path's last slash. Most servers publish without them.
	exact := root + v.server.RequestURI()
	if path == "" {
		exact = root + strings.TrimPrefix(v.server.RequestURI(), "/")
	}
	m, err := fetchFirst(ctx, v, func(m oauthex.ProtectedResourceMetadata) bool { return m.Resource != "" }, c.metadataURL, exact, root+path, root)
	// A server that could name another resource would be sent that one's tokens.
	if err == nil && m.Resource != "" && !covers(parse(m.Resource), v.server) && v.spec.OAuth.Resource == nil {
		err = problem(NeedsSetting, "If that is right, give it as oauth.resource.", "The server's metadata is for another resource, %s", v.quote(m.Resource))
	}
	return m, err
}

// covers reports whether a resource is the server, or is what is left of its URL without some of the path's end or of the query.
func covers(resource, server *url.URL) bool {
	for name, values := range resource.Query() {
		if !slices.Equal(values, server.Query()[name]) {
			return false
		}
	}
	asFolder := func(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") + "/" }
	return SameOrigin(resource, server) && resource.Fragment == "" && strings.HasPrefix(asFolder(server), asFolder(resource))
}

// vet refuses a provider before anyone is sent to it.
func (v *visit) vet(ctx context.Context, p *discovery) error {
	if p.AuthorizationEndpoint == "" || p.TokenEndpoint == "" {
		return problem(NeedsSetting, remedyOwner, "The provider names no authorization endpoint or no token endpoint")
	}
	for _, endpoint := range []string{p.AuthorizationEndpoint, p.TokenEndpoint} {
		_, err := v.admit(ctx, parse(endpoint))
		if forbidden, ok := errors.AsType[*Problem](err); ok {
			return forbidden
		}
	}
	return nil
}

// vetPKCE lets a provider list no methods only for an app that an admin registered there. Entra and Cognito
// list none, as OpenID Connect has no such member. Elsewhere only a secret makes a stolen code useless.
func (p *discovery) vetPKCE(app config.OAuth, redirectURI string) error {
	switch methods := p.CodeChallengeMethodsSupported; {
	case slices.Contains(methods, "S256"):
		return nil
	case len(methods) > 0:
		return problem(NeedsSetting, "Use a token as a header instead.", "The provider does not support PKCE with S256")
	case app.ClientID != "" && (app.ClientSecret != "" || p.isOpenID()):
		return nil
	}
	return problem(NeedsClient, remedyByHand(redirectURI), "The provider does not say that it supports PKCE")
}

func (p *discovery) isOpenID() bool { return slices.Contains(p.ScopesSupported, "openid") }

// fetchFirst returns the first document that is what was sought, or a zero one
// if every address answered that it has none.
func fetchFirst[T any](ctx context.Context, v *visit, sought func(T) bool, addresses ...string) (none T, trouble error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		var document T
		switch body, err := v.get(ctx, address); {
		case err != nil:
			return none, v.unreached(parse(address).Host, err)
		case v.status == http.StatusOK && json.Unmarshal(body, &document) == nil && sought(document):
			return document, nil
		case isPassing(v.status):
			trouble = problem(Passing, remedyLater, "%s answered HTTP %d when asked for OAuth metadata", v.quote(parse(address).Host), v.status)
		}
	}
	return none, trouble
}

func isPassing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

func (v *visit) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set(wire.VersionHeader, cmp.Or(v.spec.ProtocolVersion, wire.LastLegacy))
	response, err := httpClient(v).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"); isStream {
		return nil, nil // a server that streams at every path
	}
	return io.ReadAll(response.Body)
}
