package oauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcpconsole/internal/config"
)

// grant is all that a request to the token endpoint needs. It is fixed when a
// sign-in begins, so a server cannot later have its tokens sent elsewhere.
type grant struct {
	// Account is the login's name, and Server and User its parts.
	Account, Server, User string
	// Origin is the server's, and Public is as a visit has it.
	Origin                            string
	Public                            bool
	TokenURL, RevocationURL, Resource string
	Client                            client
	// RevocationAuths are the ways to prove the client that the revocation endpoint lists.
	RevocationAuths []string
}

// addResource sends the resource exactly as the server or the admin wrote it.
func (g *grant) addResource(form url.Values, spec *config.Resolved) {
	if resource := *cmp.Or(spec.OAuth.Resource, &g.Resource); resource != "" {
		form.Set("resource", resource)
	}
}

// secret follows the entry, so that rotating one there costs nobody their login.
func (g *grant) secret(spec *config.Resolved) (secret string, style oauth2.AuthStyle) {
	if secret = g.Client.Secret; g.Client.ID == spec.OAuth.ClientID {
		secret = spec.OAuth.ClientSecret
	}
	switch {
	case secret == "" || g.Client.Auth == authNone:
		return "", oauth2.AuthStyleInParams
	case g.Client.Auth == authPost:
		return secret, oauth2.AuthStyleInParams
	}
	return secret, oauth2.AuthStyleInHeader
}

// denial is a token endpoint's considered no, as against its failure to answer.
type denial struct{ code, text string }

func (d *denial) Error() string { return d.text }

// ofGrant reports that the code or the refresh token is dead. All but the first are GitHub's and Slack's words.
func (d *denial) ofGrant() bool {
	return slices.Contains([]string{"invalid_grant", "bad_refresh_token", "invalid_refresh_token", "token_revoked", "token_expired"}, d.code)
}

func (d *denial) ofClient() bool {
	return slices.Contains([]string{"invalid_client", "unauthorized_client", "incorrect_client_credentials", "bad_client_secret", "invalid_client_id"}, d.code)
}

// requestToken makes exactly one request. Its error is a *denial or a *Problem.
func (s *Service) requestToken(ctx context.Context, spec *config.Resolved, g *grant, form url.Values) (*oauth2.Token, error) {
	g.addResource(form, spec)
	// This is the one type in x/oauth2 that takes any grant with more parameters. A plain refresh would omit resource.
	request := clientcredentials.Config{ClientID: g.Client.ID, TokenURL: g.TokenURL, EndpointParams: form}
	request.ClientSecret, request.AuthStyle = g.secret(spec)
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, httpClient(tokenEndpoint{s.visit(spec, g.Public)})))
	host := parse(g.TokenURL).Host
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		text := s.said(cmp.Or(refusal.ErrorCode, "HTTP "+strconv.Itoa(status)), refusal.ErrorDescription)
		if isPassing(status) || refusal.ErrorCode == "temporarily_unavailable" || refusal.ErrorCode == "server_error" {
			return nil, s.unreached(host, errors.New(text))
		}
		return nil, &denial{refusal.ErrorCode, text}
	} else if err != nil {
		return nil, s.unreached(host, err)
	} else if !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		return nil, s.unreached(host, errors.New("its token cannot be sent in a header"))
	}
	return token, nil
}

// tokenEndpoint asks for JSON, and lifts out the token that Slack nests under authed_user.
type tokenEndpoint struct{ next http.RoundTripper }

func (t tokenEndpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Accept", "application/json")
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	var outer struct {
		User map[string]json.RawMessage `json:"authed_user"`
	}
	if json.Unmarshal(body, &outer) == nil && outer.User["access_token"] != nil {
		body, _ = json.Marshal(outer.User) // it was JSON a moment ago
	}
	lifted := *response
	lifted.Body = io.NopCloser(bytes.NewReader(body))
	return &lifted, nil
}
