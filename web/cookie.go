package web

import (
	"cmp"
	"net"
	"net/http"
	"strings"

	"github.com/gorilla/sessions"

	"mcpconsole/internal/auth"
)

// cookie holds the browser's token from auth.Service.
type cookie struct {
	name  string
	store *sessions.CookieStore
}

func newCookie(o Options) cookie {
	store := sessions.NewCookieStore(o.CookieKey)
	secure := strings.HasPrefix(o.PublicURL, "https:")
	store.Options = &sessions.Options{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure}
	store.MaxAge(int(auth.BrowserLifetime.Seconds()))
	// Cookies ignore ports, so two consoles on one host would sign each other out.
	// The port is the one that the browser sees, which replicas have in common.
	_, authority, _ := strings.Cut(o.PublicURL, "://")
	_, port, _ := net.SplitHostPort(cmp.Or(authority, o.Listen))
	name := strings.TrimSuffix("console_"+port, "_")
	if secure {
		name = "__Host-" + name // no sibling host can set it
	}
	return cookie{name: name, store: store}
}

// session is empty if the cookie is absent or does not verify.
func (c cookie) session(r *http.Request) *sessions.Session {
	session, _ := c.store.New(r, c.name)
	return session
}

func (c cookie) Token(r *http.Request) string {
	token, _ := c.session(r).Values["token"].(string)
	return token
}

func (c cookie) Set(w http.ResponseWriter, r *http.Request, token string) error {
	session := c.session(r)
	session.Values["token"] = token
	if token == "" {
		session.Options.MaxAge = -1
	}
	return session.Save(r, w)
}
