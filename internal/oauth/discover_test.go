package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"mcpconsole/internal/config"
)

func TestResourceMetadataIsSoughtWhereRFC9728PutsIt(t *testing.T) {
	s := openService(t, newDatabase(t), SystemNetwork())
	for address, published := range map[string]string{
		"/mcp?tenant=a": "/mcp?tenant=a", "/mcp/": "/mcp/", "/?tenant=a": "?tenant=a", "/mcp/?key=k": "/mcp", "/": "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI != "/.well-known/oauth-protected-resource"+published {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintf(w, `{"resource":"http://%s%s"}`, r.Host, published)
		}))
		t.Cleanup(server.Close)
		found, err := s.visit(&config.Resolved{Entry: config.Entry{URL: server.URL + address}}, false).resourceMetadata(t.Context(), challenge{})
		if err != nil || found.Resource != server.URL+published {
			t.Errorf("%s: found %q, %v", address, found.Resource, err)
		}
	}
}
