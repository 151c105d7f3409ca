// Package provider is an OAuth provider for tests, with a mock MCP server behind
// it. It is strict, and can be given the quirks of real ones.
package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpconsole/e2e/mock"
)

// Quirks are how a provider differs from the plain one.
type Quirks struct {
	// Clients are registered by hand, by id.
	Clients map[string]Client
	// Registration is the status that answers one; at 422 it is not advertised either.
	Registration int
	// Tenant is the path of the discovery URL, and Issuer what the metadata says in its place.
	Tenant, Issuer string
	// Resource is the only value of that parameter that is taken, if not the server's URL.
	Resource *string
	// Slack nests the token, wants user_scope, and answers errors with HTTP 200.
	Slack bool
	// Documents advertises client metadata documents. Only those in Clients work.
	Documents bool
	// Anonymous refuses only tool calls, and Bare sends no WWW-Authenticate.
	Anonymous, Bare bool
	// StaticToken is accepted too, and NoMetadata leaves no other way in.
	StaticToken string
	NoMetadata  bool
	// CallScope is needed for a tool call, and Withheld is never granted.
	CallScope, Withheld string
	// Lifetime is in seconds, and an hour if unset.
	Lifetime  int
	NoRefresh bool
	// Deny is the error that authorize answers with.
	Deny string
	// Outage is the status of the token and revocation endpoints, and Refusal the former's error.
	Outage  int
	Refusal string
	// RejectTokens has the MCP server refuse every token.
	RejectTokens bool
	// Personal has the MCP servers of the users who get one of their own, by name.
	Personal map[string]*mock.HTTP
	// Hold, if set, is received from before a refresh is answered.
	Hold chan struct{}
}

// Client is an app that the provider knows.
type Client struct{ Secret, RedirectURI string }

// grant is one approval, which all its tokens refer to.
type grant struct {
	user, client, scope, challenge, redirectURI string
	revoked                                     bool
}

type token struct {
	*grant
	expires time.Time
	spent   bool
}

// Provider is an http.Handler. Its tokens and secrets all start with "canary".
type Provider struct {
	mcp *mock.HTTP

	mu                     sync.Mutex
	quirks                 Quirks
	registered             map[string]Client
	codes, access, refresh map[string]*token
	counts                 map[string]int
}

// New returns a provider whose MCP server also has the tool whoami.
func New(quirks Quirks, options mock.Options) *Provider {
	options.Tools = append(options.Tools, mock.Tool("whoami"))
	return &Provider{
		mcp: mock.NewHTTP(options), quirks: quirks, registered: map[string]Client{}, counts: map[string]int{},
		codes: map[string]*token{}, access: map[string]*token{}, refresh: map[string]*token{},
	}
}

// Set changes the quirks.
func (p *Provider) Set(change func(*Quirks)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.quirks)
}

// Count says how often one of these happened: register, exchange, refresh, reuse, revoke, call.
func (p *Provider) Count(event string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[event]
}

// Expire ends every access token now.
func (p *Provider) Expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
}

// Purge forgets the clients that registered themselves.
func (p *Provider) Purge() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.registered)
}

// Live counts the grants that could still be refreshed.
func (p *Provider) Live() (live int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.refresh {
		if !t.spent && !t.revoked {
			live++
		}
	}
	return live
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func base(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (p *Provider) issuer(r *http.Request) string {
	return cmp.Or(strings.ReplaceAll(p.quirks.Issuer, "{base}", base(r)), base(r)+p.quirks.Tenant)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if slices.Contains([]string{"/mcp", "/sse", "/messages"}, r.URL.Path) {
		p.serveMCP(w, r)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch q, path := &p.quirks, r.URL.Path; {
	case q.NoMetadata:
		http.NotFound(w, r)
	case path == "/.well-known/oauth-protected-resource":
		answer(w, http.StatusOK, object{"resource": base(r), "authorization_servers": []string{base(r) + q.Tenant}, "scopes_supported": []string{"read"}})
	case path == "/.well-known/oauth-authorization-server"+q.Tenant:
		p.metadata(w, r)
	case path == "/register":
		p.register(w, r)
	case path == "/authorize":
		p.authorize(w, r)
	case q.Outage != 0:
		http.Error(w, "down for maintenance", q.Outage)
	case path == "/token":
		p.token(w, r)
	case path == "/revoke":
		p.revoke(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (p *Provider) serveMCP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var m mock.Message
	_ = json.Unmarshal(body, &m) // a GET has none
	switch user, ok := p.admit(w, r, m.Method == "tools/call"); {
	case !ok:
	case m.Method == "tools/call" && bytes.Contains(m.Params, []byte(`"whoami"`)):
		answer(w, http.StatusOK, object{"jsonrpc": "2.0", "id": m.ID, "result": object{"content": []object{{"type": "text", "text": "I am " + user}}}})
	default:
		p.mu.Lock()
		server := cmp.Or(p.quirks.Personal[user], p.mcp)
		p.mu.Unlock()
		server.ServeHTTP(w, r)
	}
}

func (p *Provider) admit(w http.ResponseWriter, r *http.Request, isCall bool) (user string, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q, bearer := &p.quirks, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch t := p.access[bearer]; {
	case q.Anonymous && !isCall && bearer == "", bearer != "" && bearer == q.StaticToken:
		return "static", true
	case t == nil || t.revoked || time.Now().After(t.expires) || q.RejectTokens:
		if !q.Bare && !q.NoMetadata {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/.well-known/oauth-protected-resource"`, base(r)))
		}
		w.WriteHeader(http.StatusUnauthorized)
	case isCall && q.CallScope != "" && !slices.Contains(strings.Fields(t.scope), q.CallScope):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, q.CallScope))
		w.WriteHeader(http.StatusForbidden)
	default:
		if isCall {
			p.counts["call"]++
		}
		return t.user, true
	}
	return "", false
}
