package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/plain"
)

// networkFailure explains an HTTP request that got no response.
func networkFailure(err error, host string) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if p, ok := errors.AsType[*oauth.Problem](err); ok {
		return loginFailure(p)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a credential
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return failf(ActionEdit, "Check the host name in the URL.", "DNS lookup of %s failed: %s", dns.Name, dns.Err).as(kindDown)
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		remedy := "Ask the server's owner to fix its certificate."
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](bad.Err); unknown {
			remedy = "If the server uses a private CA, give that CA's certificate as caCert."
		}
		return failf(ActionEdit, remedy, "The TLS certificate of %s is not trusted: %v", host, bad.Err).as(kindDown)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return failf(ActionEdit, "Use http:// in the URL.", "%s does not speak TLS", host).as(kindDown)
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect"):
		return failf(ActionReconnect, remedyReconnect, "Cannot connect to %s: %v", host, fault.Root(op)).as(kindDown)
	case op != nil && op.Op == "remote error":
		return failf(ActionEdit, "Check clientCert and clientKey.", "%s refused the TLS connection: %v", host, op.Err).as(kindDown)
	}
	return failf(ActionReconnect, remedyReconnect, "The connection to %s broke: %v", host, fault.Root(err)).sent()
}

// statusFailure explains an HTTP response that is not an MCP message.
func statusFailure(response *http.Response, body []byte, spec *config.Resolved) *Failure {
	code := response.StatusCode
	f := failf(ActionEdit, remedyURL, "The server answered HTTP %d %s", code, http.StatusText(code))
	if !strings.Contains(response.Header.Get("Content-Type"), "html") {
		f.Detail = string(body)
	}
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		f.State, f.Remedy = AuthFailed, "Check the credentials in the server's headers."
		if code == http.StatusUnauthorized {
			f.kind = kindRejected
		}
		if code == http.StatusUnauthorized && len(spec.Headers) == 0 {
			f.State, f.Remedy = AwaitingAuth, "The server wants credentials. Add its token as a header."
		}
	case code >= http.StatusInternalServerError:
		f.Action, f.Remedy, f.Sent = ActionReconnect, "The fault is on the server's side. Reconnect once it is mended.", true
	case code == http.StatusTooManyRequests:
		f.Action, f.Remedy = ActionReconnect, "The server is limiting requests. Wait, then try again."
	case code >= http.StatusMultipleChoices && code < http.StatusBadRequest:
		f.Sent = code == http.StatusFound || code == http.StatusSeeOther // which may follow a request that was carried out
		if to, err := response.Location(); err == nil {
			f.Reason += fmt.Sprintf(", to %s://%s%s", to.Scheme, to.Host, to.EscapedPath())
			f.Remedy = "If that address is the MCP server, use it as the URL."
		}
		if redirects(response) == oauth.MaxRedirects {
			f.Reason += fmt.Sprintf(", which makes more than %d redirects", oauth.MaxRedirects)
		}
	case code < http.StatusMultipleChoices:
		f.Reason += fmt.Sprintf(" with %q, not an MCP message", plain.Line(response.Header.Get("Content-Type"), 60))
		f.Sent = true
	}
	return f
}

// redirects counts those that led to a response.
func redirects(response *http.Response) (count int) {
	for ; response.Request != nil && response.Request.Response != nil; response = response.Request.Response {
		count++
	}
	return count
}

// excerpt reads enough of an error response to explain it.
func excerpt(response *http.Response) []byte {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return body
}
