package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpconsole/internal/config"
)

// pretend is a network of made-up hosts. Whatever is dialled, one handler answers on loopback.
type pretend struct {
	mu      sync.Mutex
	dialled []string
	lookups map[string]int
}

var pretendHosts = map[string][]string{
	"public.test": {"203.0.113.1"}, "other.test": {"203.0.113.2"}, "lan.test": {"10.0.0.1"}, "lan2.test": {"10.0.0.2"},
	"mixed.test": {"203.0.113.3", "10.0.0.3"}, "link.test": {"169.254.7.7"}, "loop.test": {"127.0.0.1"}, "fickle.test": {"203.0.113.4"},
}

func (p *pretend) lookup(_ context.Context, _, host string) (ips []netip.Addr, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lookups[host]++; host == "fickle.test" && p.lookups[host] > 1 {
		host = "lan.test"
	}
	for _, ip := range pretendHosts[host] {
		ips = append(ips, netip.MustParseAddr(ip))
	}
	if ips == nil {
		err = &net.DNSError{Name: host, Err: "no such host"}
	}
	return ips, err
}

func pretendNetwork(t *testing.T, handler http.HandlerFunc) (*Service, *pretend) {
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	p := &pretend{lookups: map[string]int{}}
	return openService(t, newDatabase(t), Network{
		Lookup: p.lookup,
		Proxy:  http.ProxyURL(nil),
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.dialled = append(p.dialled, address)
			if strings.HasSuffix(address, ":443") {
				return net.Dial(network, secure.Listener.Addr().String())
			}
			return net.Dial(network, plain.Listener.Addr().String())
		},
	}), p
}

func entryAt(url string) *config.Resolved {
	return &config.Resolved{Name: "m", Entry: config.Entry{URL: url, SSLVerify: new(false)}}
}

func TestAddressRules(t *testing.T) {
	s, _ := pretendNetwork(t, func(http.ResponseWriter, *http.Request) {})
	const private, linkLocal = "is a private address", "is a link-local address"
	for _, c := range []struct{ server, issuer, named, refusal string }{
		{"public.test", "", "https://other.test", ""},
		{"public.test", "", "https://lan.test", private},
		{"public.test", "", "https://mixed.test", private},
		{"public.test", "", "http://loop.test", private},
		{"public.test", "", "https://0.0.0.0", private},
		{"public.test", "", "https://100.64.0.1", private},
		{"public.test", "", "https://[::ffff:10.0.0.1]", private},
		{"public.test", "", "https://[64:ff9b::a00:1]", private},
		{"public.test", "", "https://[fd00::1]", private},
		{"public.test", "https://lan.test/realm", "https://lan.test/token", ""},
		{"public.test", "https://lan.test/realm", "https://lan.test:8443/token", private},
		{"public.test", "", "http://other.test", "does not use HTTPS"},
		{"public.test", "", "javascript:alert(1)", "is not a web address"},
		{"mixed.test", "", "https://lan.test", private},
		{"lan.test", "", "https://lan2.test", ""},
		{"lan.test", "", "http://lan.test:8080", ""},
		{"lan.test", "", "http://lan2.test", "does not use HTTPS"},
		{"lan.test", "", "https://link.test", linkLocal},
		{"loop.test", "", "https://[fe80::1]", linkLocal},
		{"loop.test", "", "https://[::ffff:169.254.7.7]", linkLocal},
	} {
		spec := entryAt("http://" + c.server + "/mcp")
		spec.OAuth.Issuer = c.issuer
		v := s.visit(spec, false)
		must(v.challenge(t.Context()))
		if _, err := v.admit(t.Context(), parse(c.named)); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestNoStepOfASignInLeadsInside(t *testing.T) {
	for _, step := range []string{"challenge", "redirect", "issuer", "authorization", "token", "registration"} {
		address := func(at string) string {
			if at == step {
				return "https://lan.test"
			}
			return "https://fickle.test"
		}
		s, network := pretendNetwork(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/mcp":
				w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+address("challenge")+`/moved"`)
				w.WriteHeader(http.StatusUnauthorized)
			case "/moved":
				http.Redirect(w, r, address("redirect")+"/resource", http.StatusFound)
			case "/resource":
				fmt.Fprintf(w, `{"resource":"https://fickle.test/mcp","authorization_servers":[%q]}`, address("issuer"))
			default:
				fmt.Fprintf(w, `{"issuer":"https://fickle.test","authorization_endpoint":%q,"token_endpoint":%q,"registration_endpoint":%q,"code_challenge_methods_supported":["S256"]}`,
					address("authorization"), address("token"), address("registration"))
			}
		})
		_, err := s.Begin(t.Context(), Account{Spec: entryAt("https://fickle.test/mcp")}, "admin", "http://127.0.0.1/back", "")
		if p, ok := errors.AsType[*Problem](err); !ok || !strings.Contains(p.Reason, "is a private address") {
			t.Errorf("%s: got %v", step, err)
		}
		if dialled := slices.Compact(network.dialled); !slices.Equal(dialled, []string{"203.0.113.4:443"}) {
			t.Errorf("%s: dialled %v", step, dialled)
		}
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	s, network := pretendNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://lan.test:81/", http.StatusTemporaryRedirect)
		}
		fmt.Fprint(w, r.Header.Get("X-Key"), r.Header.Get("Referer"))
	})
	spec := entryAt("http://lan.test/mcp")
	spec.Headers = map[string]string{"X-Key": "key"}
	v := s.visit(spec, false)
	if own, other := must(v.get(t.Context(), "http://lan.test/")), must(v.get(t.Context(), "http://lan.test/moved")); string(own) != "key" || len(other) > 0 {
		t.Errorf("its own origin got %q, and another %q", own, other)
	}
	network.dialled = nil
	if _, err := s.requestToken(t.Context(), spec, &grant{TokenURL: "http://lan.test/moved"}, map[string][]string{}); err == nil || len(network.dialled) != 1 {
		t.Errorf("a token request went to %v: %v", network.dialled, err)
	}
}
