package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/socket"
	"mcpconsole/internal/version"
)

const eventStream = "text/event-stream"

// httpClient sends requests to one server, with its headers and TLS settings.
type httpClient struct {
	client    http.Client
	transport *http.Transport
	url       *url.URL
	header    http.Header
	// trace is attached to requests until one of them has a connection.
	trace atomic.Pointer[httptrace.ClientTrace]
}

func newHTTPClient(spec *config.Resolved) (*httpClient, error) {
	address, err := url.Parse(spec.URL)
	if err != nil {
		return nil, failf(ActionEdit, remedyURL, "The URL is not valid").as(kindDown)
	}
	tlsConfig, err := TLSSettings(spec)
	if err != nil {
		return nil, err
	}
	h := &httpClient{url: address, header: http.Header{"User-Agent": {version.Name + "/" + version.Number}}}
	for name, value := range spec.Headers {
		h.header.Set(name, value)
	}
	h.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&socket.Dialer{Timeout: spec.ConnectTimeout}).DialContext,
		TLSClientConfig:     tlsConfig,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 256,
		// Node closes an idle connection after 5 s. A call that met that close could not be repeated.
		IdleConnTimeout: 4 * time.Second,
	}
	h.client = http.Client{Transport: h.transport, CheckRedirect: sameOriginOnly}
	return h, nil
}

// TLSSettings loads what an entry says about TLS.
func TLSSettings(spec *config.Resolved) (*tls.Config, error) {
	settings := &tls.Config{InsecureSkipVerify: spec.SSLVerify != nil && !*spec.SSLVerify}
	if spec.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(spec.ClientCert, spec.ClientKey)
		if err != nil {
			return nil, failf(ActionEdit, "Check clientCert and clientKey.", "The TLS client certificate cannot be loaded: %v", err).as(kindDown)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	if spec.CACert != "" {
		pem, err := os.ReadFile(spec.CACert)
		settings.RootCAs = x509.NewCertPool()
		if err != nil || !settings.RootCAs.AppendCertsFromPEM(pem) {
			return nil, failf(ActionEdit, "Check caCert.", "No PEM certificate can be read from %s", spec.CACert).as(kindDown)
		}
	}
	return settings, nil
}

// sameOriginOnly keeps headers and payloads with the origin that the admin named.
func sameOriginOnly(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > oauth.MaxRedirects || next.Method != earlier[0].Method || !oauth.SameOrigin(next.URL, earlier[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// onFirstConnection reports the address that was reached, once DNS, TCP and TLS have all worked.
func (h *httpClient) onFirstConnection(reached func(address string)) {
	h.trace.Store(&httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if h.trace.Swap(nil) != nil {
			reached(info.Conn.RemoteAddr().String())
		}
	}})
}

func (h *httpClient) request(ctx context.Context, method string, to *url.URL, body []byte) *http.Request {
	if trace := h.trace.Load(); trace != nil {
		ctx = httptrace.WithClientTrace(ctx, trace)
	}
	// The method is one of three constants and the URL is set below, so this cannot fail.
	request, _ := http.NewRequestWithContext(ctx, method, "", bytes.NewReader(body))
	request.URL, request.Host, request.Header = to, h.header.Get("Host"), h.header.Clone()
	request.Header["Accept"] = []string{eventStream}
	if body != nil {
		request.Header["Accept"] = []string{"application/json, " + eventStream}
		request.Header["Content-Type"] = []string{"application/json"}
	}
	return request
}

func (h *httpClient) do(request *http.Request) (*http.Response, error) {
	response, err := h.client.Do(request)
	if err != nil {
		return nil, networkFailure(err, h.url.Host)
	}
	return response, nil
}

func isEventStream(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return response.StatusCode == http.StatusOK && kind == eventStream
}
