package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"mcpconsole/internal/config"
)

// revoke asks the provider to end a login's tokens. spec is nil if its entry is gone or has changed.
func (s *Service) revoke(ctx context.Context, spec *config.Resolved, l *login) error {
	if l.Access != "" && l.RevocationURL == "" {
		return errors.New("it has no revocation endpoint")
	}
	spec = cmp.Or(spec, &config.Resolved{Entry: config.Entry{URL: l.Origin}})
	for _, token := range []struct{ hint, value string }{{"refresh_token", l.Refresh}, {"access_token", l.Access}} {
		if token.value == "" {
			continue
		}
		v := s.visit(spec, l.Public)
		if err := v.post(ctx, l.forRevocation(), url.Values{"token": {token.value}, "token_type_hint": {token.hint}}); err != nil {
			return errors.New(s.unreached(parse(l.RevocationURL).Host, err).Reason)
		}
		// Many providers cannot revoke an access token. It lapses by itself once it cannot be refreshed.
		// One that is unavailable could, and RFC 7009 says to take the token for alive.
		if lapses := token.value != l.Refresh && l.Refresh != "" && v.status != http.StatusServiceUnavailable; v.status >= http.StatusMultipleChoices && !lapses {
			return errors.New("it answered HTTP " + strconv.Itoa(v.status))
		}
	}
	return nil
}

// forRevocation has the secret sent the other way, if the revocation endpoint lists only that.
func (g grant) forRevocation() *grant {
	other := map[string]string{authBasic: authPost, authPost: authBasic}[g.Client.Auth]
	if other != "" && slices.Contains(g.RevocationAuths, other) && !slices.Contains(g.RevocationAuths, g.Client.Auth) {
		g.Client.Auth = other
	}
	return &g
}

// post sends the revocation endpoint a form as the grant's client, and leaves the answer in v.status.
func (v *visit) post(ctx context.Context, g *grant, form url.Values) error {
	secret, style := g.secret(v.spec)
	if style == oauth2.AuthStyleInParams {
		if form.Set("client_id", g.Client.ID); secret != "" {
			form.Set("client_secret", secret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if style == oauth2.AuthStyleInHeader {
		request.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(secret))
	}
	response, err := httpClient(v).Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
