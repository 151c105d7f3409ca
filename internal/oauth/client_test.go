package oauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpconsole/internal/config"
)

func TestProviderThatListsNothingMayTakeOnlyTheDefaults(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","registration_endpoint":"%[1]s/r","code_challenge_methods_supported":["S256"]}`, "http://"+r.Host)
	})
	routes.HandleFunc("/r", func(w http.ResponseWriter, r *http.Request) {
		var wish oauthex.ClientRegistrationMetadata
		if check(json.NewDecoder(r.Body).Decode(&wish)); wish.TokenEndpointAuthMethod != authBasic || len(wish.GrantTypes) != 1 {
			http.Error(w, `{"error":"invalid_client_metadata"}`, http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"by-default","client_secret":"s"}`)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	account := Account{Spec: &config.Resolved{Name: "m", Entry: config.Entry{URL: server.URL + "/mcp", Auth: config.AuthOAuth}}}
	in, err := openService(t, newDatabase(t), SystemNetwork()).Begin(t.Context(), account, "admin", "http://127.0.0.1/back", "")
	if err != nil || !strings.Contains(in.URL, "client_id=by-default") {
		t.Fatalf("got %q, %v", in.URL, err)
	}
}
