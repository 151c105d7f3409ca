package oauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/version"
)

// requestTimeout bounds each request to a provider.
const requestTimeout = 15 * time.Second

// A visit is a series of requests on behalf of one entry, most of them to
// addresses that the server or its provider named. It serves one goroutine.
type visit struct {
	*Service
	spec   *config.Resolved
	server *url.URL
	// public is set once a public host has had a say. From then on, only an
	// address that the admin typed may be private.
	public bool
	// hosts pins each name to the addresses that were checked.
	hosts map[string][]netip.Addr
	// status is that of the latest response.
	status int
}

func (s *Service) visit(spec *config.Resolved, public bool) *visit {
	return &visit{Service: s, spec: spec, server: parse(spec.URL), public: public, hosts: map[string][]netip.Addr{}}
}

// parse returns an empty URL for text that is none.
func parse(address string) *url.URL {
	u, _ := url.Parse(address)
	return cmp.Or(u, &url.URL{})
}

func port(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

var (
	carrierNAT = netip.MustParsePrefix("100.64.0.0/10")
	thisHost   = netip.MustParsePrefix("0.0.0.0/8")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// plainly returns the IPv4 address inside an IPv6 one, if there is one.
func plainly(ip netip.Addr) netip.Addr {
	if bytes := ip.As16(); nat64.Contains(ip) {
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return ip.Unmap()
}

func isPublic(ip netip.Addr) bool {
	ip = plainly(ip)
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !carrierNAT.Contains(ip) && !thisHost.Contains(ip)
}

// admit applies the address rules, and returns where to connect. A name that
// does not resolve gives a *net.DNSError, and a forbidden one a *Problem.
func (v *visit) admit(ctx context.Context, u *url.URL) ([]netip.Addr, error) {
	refuse := func(why string) *Problem {
		return problem(NeedsSetting, remedyOwner, "The sign-in leads to %s, which %s", v.quote(origin(u)), why)
	}
	host := strings.ToLower(u.Hostname())
	if host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, refuse("is not a web address")
	}
	var err error
	if ip, notLiteral := netip.ParseAddr(host); notLiteral == nil {
		v.hosts[host] = []netip.Addr{ip}
	} else if v.hosts[host] == nil {
		v.hosts[host], err = v.options.Network.Lookup(ctx, "ip", host)
	}
	ips := v.hosts[host]
	if SameOrigin(u, v.server) || SameOrigin(u, parse(v.spec.OAuth.Issuer)) {
		return ips, err
	}
	local := len(ips) > 0
	for _, ip := range ips {
		if plainly(ip).IsLinkLocalUnicast() || ip.IsMulticast() {
			return nil, refuse("is a link-local address")
		} else if v.public && !isPublic(ip) {
			p := refuse("is a private address named by a public host")
			p.Remedy = "If that is your own provider, give it as oauth.issuer."
			return nil, p
		}
		local = local && plainly(ip).IsLoopback()
	}
	besidePlainServer := v.server.Scheme == "http" && strings.EqualFold(host, v.server.Hostname())
	if u.Scheme == "http" && !local && !besidePlainServer {
		return nil, refuse("does not use HTTPS")
	}
	return ips, err
}

// RoundTrip sends a request, or one hop of a redirect, under the address rules.
func (v *visit) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy, err := v.options.Network.Proxy(request)
	if err != nil {
		return nil, err
	}
	ips, err := v.admit(request.Context(), request.URL)
	// A proxy may know names that this machine does not.
	if _, unknown := errors.AsType[*net.DNSError](err); err != nil && (proxy == nil || !unknown) {
		return nil, err
	}
	v.public = v.public || len(ips) == 0 || slices.ContainsFunc(ips, isPublic)

	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DialContext: v.options.Network.Dial, DisableKeepAlives: true}
	if proxy == nil {
		transport.DialContext = v.dialer(ips, port(request.URL))
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", version.Name+"/"+version.Number)
	request.Header.Del("Referer")
	if transport.TLSClientConfig, err = v.credentials(request); err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		v.status, response.Body = response.StatusCode, bounded{http.MaxBytesReader(nil, response.Body, maxAnswer)}
	}
	return response, err
}

func (v *visit) dialer(ips []netip.Addr, port string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (conn net.Conn, err error) {
		for _, ip := range ips {
			// An address that swallows packets must leave time for the next.
			attempt, cancel := context.WithTimeout(ctx, max(2*time.Second, requestTimeout/time.Duration(len(ips))))
			conn, err = v.options.Network.Dial(attempt, network, net.JoinHostPort(ip.Unmap().String(), port))
			if cancel(); err == nil {
				break
			}
		}
		return conn, err
	}
}

// credentials gives the entry's headers and TLS settings to its own origin only.
// Other hosts may still be vouched for by its private CA.
func (v *visit) credentials(request *http.Request) (*tls.Config, error) {
	if SameOrigin(request.URL, v.server) {
		for name, value := range v.spec.Headers {
			if request.Header.Get(name) == "" && !strings.EqualFold(name, "Authorization") {
				request.Header.Set(name, value)
			}
		}
		request.Host = request.Header.Get("Host")
		return v.options.TLS(v.spec)
	}
	if v.spec.CACert == "" {
		return &tls.Config{}, nil
	}
	roots, rootsErr := x509.SystemCertPool()
	pem, readErr := os.ReadFile(v.spec.CACert)
	if err := errors.Join(rootsErr, readErr); err != nil {
		return nil, err
	}
	roots.AppendCertsFromPEM(pem)
	return &tls.Config{RootCAs: roots}, nil
}

// maxAnswer bounds anything that a provider sends.
const maxAnswer = 1 << 20

var errLongAnswer = problem(Passing, remedyOwner, "The provider's answer is over the limit of %d MB", maxAnswer>>20)

type bounded struct{ io.ReadCloser }

func (b bounded) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		err = errLongAnswer
	}
	return n, err
}

// MaxRedirects is how many are followed for one request, to a provider or to a server.
const MaxRedirects = 5

var errRedirects = fmt.Errorf("it led through more than %d redirects", MaxRedirects)

// httpClient follows the redirects of a GET only: every other request carries a credential.
func httpClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: func(_ *http.Request, earlier []*http.Request) error {
		if earlier[0].Method != http.MethodGet {
			return http.ErrUseLastResponse
		} else if len(earlier) > MaxRedirects {
			return errRedirects
		}
		return nil
	}}
}
