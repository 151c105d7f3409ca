package oauth

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpconsole/internal/config"
)

// challenge is what a server says when it refuses a request.
type challenge struct {
	metadataURL, failure string
	scopes               []string
}

func challengeOf(response *http.Response) challenge {
	// A malformed header says nothing, and discovery can do without it.
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, c := range all {
		if c.Scheme == "bearer" {
			return challenge{c.Params["resource_metadata"], c.Params["error"], strings.Fields(c.Params["scope"])}
		}
	}
	return challenge{}
}

// challenge asks the server without a token. Some refuse only tool calls, which
// must not be made for this, so the last refusal of a real one stands in.
func (v *visit) challenge(ctx context.Context) (challenge, error) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		body := `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`
		if method == http.MethodGet {
			body = ""
		} else if v.spec.Transport == config.SSE {
			continue
		}
		request, err := http.NewRequestWithContext(ctx, method, v.spec.URL, strings.NewReader(body))
		if err != nil {
			return challenge{}, err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := httpClient(v).Do(request)
		if err != nil {
			return challenge{}, v.unreached(v.server.Host, err)
		}
		if _ = response.Body.Close(); response.StatusCode == http.StatusUnauthorized {
			return challengeOf(response), nil
		}
	}
	last, _ := v.challenges.Load(Account{Spec: v.spec}.entry())
	c, _ := last.(challenge)
	if !SameOrigin(parse(c.metadataURL), v.server) {
		c.metadataURL = "" // it is no longer known whether a public host named it
	}
	return c, nil
}
