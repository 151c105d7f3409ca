package web

import (
	"net/http"

	"mcpconsole/internal/bearer"
	"mcpconsole/internal/fault"
)

// serveMetrics takes a metrics token, and no other credential.
func serveMetrics(o Options) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch owner, err := o.Auth.FromMetricsToken(r.Context(), bearer.Token(r.Header)); {
		case fault.Is(err, fault.Unauthorized):
			w.Header().Set("WWW-Authenticate", bearer.Challenge(bearer.Token(r.Header) != ""))
			http.Error(w, "Send a metrics token as a bearer token. An admin makes one with `console users token create NAME --metrics`.", http.StatusUnauthorized)
		case err != nil:
			o.Logger.Error("checking a token failed", "error", err)
			http.Error(w, fault.From(err).Message, fault.From(err).Code.HTTPStatus())
		default:
			w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
			_ = o.Gateway.WriteMetrics(w, owner) // the owner is an admin, so only the connection can fail
		}
	}
}
