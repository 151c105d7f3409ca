// Package bearer reads a request's token and words its refusal, as RFC 6750 has them.
package bearer

import (
	"net/http"
	"strings"
)

// Token returns "" if the request has none.
func Token(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Challenge is the WWW-Authenticate of a 401. It names an error only if a token was sent.
func Challenge(tokenSent bool) string {
	if tokenSent {
		return `Bearer realm="mcp-console", error="invalid_token"`
	}
	return `Bearer realm="mcp-console"`
}
