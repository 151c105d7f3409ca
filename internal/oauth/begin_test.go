package oauth

import (
	"slices"
	"testing"

	"mcpconsole/internal/config"
)

func TestNoParameterIsInTheAuthorizeURLTwice(t *testing.T) {
	f, p := flow{Scopes: []string{"read"}}, &discovery{}
	p.AuthorizationEndpoint = "https://provider.example/authorize?tenant=a&response_type=code&scope=all"
	query := parse(must(f.authorizeURL(Account{Spec: &config.Resolved{}}, p, "state"))).Query()
	for name, want := range map[string]string{"tenant": "a", "response_type": "code", "scope": "read"} {
		if !slices.Equal(query[name], []string{want}) {
			t.Errorf("%s is %q", name, query[name])
		}
	}
}
