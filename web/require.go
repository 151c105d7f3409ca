package web

import (
	"encoding/json"
	"net/http"

	"mcpconsole/handlers"
	"mcpconsole/internal/auth"
	"mcpconsole/internal/bearer"
	"mcpconsole/internal/fault"
)

func requireSignIn(h *handlers.Handlers) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch user, err := h.Auth.FromBrowser(r.Context(), h.Cookie.Token(r)); {
			case fault.Is(err, fault.Unauthorized):
				h.Serve(h.LoginNeeded)(w, r)
			case err != nil:
				h.Refuse(err)(w, r)
			default:
				next.ServeHTTP(w, r.WithContext(auth.WithUser(r.Context(), user)))
			}
		})
	}
}

func requireAdmin(h *handlers.Handlers) func(http.Handler) http.Handler {
	refuse := h.Refuse(fault.New(fault.Forbidden, "This page is for admins. Ask one to make the change, or to give you the admin role."))
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !auth.UserFrom(r.Context()).IsAdmin() {
				refuse(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// apiUser also takes a password, for `mcp serve`. No reply asks for one, so no browser keeps one to send.
func apiUser(users *auth.Service, r *http.Request) (auth.User, error) {
	if name, password, basic := r.BasicAuth(); basic {
		return users.FromPassword(r.Context(), name, password)
	}
	return users.FromBearer(r.Context(), bearer.Token(r.Header))
}

func requireBearer(o Options) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch user, err := apiUser(o.Auth, r); {
			case fault.Is(err, fault.Limit):
				refuseJSON(http.StatusTooManyRequests, err)(w, r)
			case fault.Is(err, fault.Unauthorized):
				w.Header().Set("WWW-Authenticate", bearer.Challenge(bearer.Token(r.Header) != ""))
				refuseJSON(http.StatusUnauthorized, err)(w, r)
			case err != nil:
				o.Logger.Error("checking a token failed", "error", err)
				refuseJSON(fault.From(err).Code.HTTPStatus(), err)(w, r)
			default:
				next.ServeHTTP(w, r.WithContext(auth.WithUser(r.Context(), user)))
			}
		})
	}
}

func refuseJSON(status int, err error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]any{"ok": false, "error": fault.From(err)})
	}
}
