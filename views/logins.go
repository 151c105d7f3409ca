package views

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
)

// LoginsPath lists a user's logins to servers.
const LoginsPath = "/server-logins"

// LoginURL is the page, or with a suffix an action, of the login to one server.
func LoginURL(suffix, name string, pairs ...string) string {
	return URL(gateway.LoginPath+suffix, append([]string{"name", name}, pairs...)...)
}

func signInAction(name, class string, pairs ...string) Action {
	return Action{ID: ID("sign-in", name), Label: "Sign in", Class: class, URL: LoginURL("/begin", name, pairs...)}
}

func signOutAction(l gateway.LoginInfo, class string) Action {
	a := Action{
		ID: ID("sign-out", l.Server), Label: "Sign out", Class: "danger " + class, URL: LoginURL("/end", l.Server),
		Confirm: "Sign out of " + l.Server + "?", Consequence: "Every call to it fails until an admin signs in again. The provider is asked to revoke the tokens.",
	}
	if l.Personal {
		a.Consequence = "Your calls to it fail until you sign in again. The provider is asked to revoke your tokens."
	}
	return a
}

func resetAction(name string) Action {
	return Action{
		ID: ID("reset", name), Label: "Reset", URL: LoginURL("/end", name, "reset", "true"), Confirm: "Reset the sign-in to " + name + "?",
		Consequence: "This signs you out, and forgets how the console is registered with the provider. The next sign-in starts afresh.",
	}
}

func lendAction(l gateway.LoginInfo, audience config.Audience) Action {
	name := string(audience)
	a := Action{ID: ID("lend", name), Label: "Take back", Class: "compact", URL: ServerURL("lend", l.Server, "audience", name)}
	if !slices.Contains(l.LentTo, audience) {
		a.Label, a.URL, a.Confirm = "Lend", withQuery(a.URL, "on", "true"), "Lend this login to "+name+" sessions?"
		a.Consequence = "Any " + name + " session that is allowed " + l.Server + " will act there as the account that signed in, and can read what it can."
	}
	return a
}

func loginLook(l gateway.LoginInfo) (Tone, string) {
	switch {
	case l.SignedIn && len(l.Wanted) > 0:
		return Warn, "Needs more scope"
	case l.SignedIn:
		return OK, "Signed in"
	case l.Lost != "":
		return Warn, "Login ended"
	}
	return Neutral, "Not signed in"
}

func whose(l gateway.LoginInfo) string {
	if l.Personal {
		return "Yours alone"
	}
	return "Shared"
}

var clientKinds = map[string]string{"dynamic": "Registered by the console", "metadata": "Client metadata document", "pre-registered": "Pre-registered"}

func (f ServerForm) usesOAuth() bool {
	o := f.Entry.OAuth
	return f.Entry.Auth+o.ClientID+o.Scope+o.RedirectURL+o.ClientMetadataURL+o.Identity+o.Issuer+o.Registration != "" ||
		o.Resource != nil || len(o.AuthorizeParams) > 0
}

func (f ServerForm) resource() string {
	if f.Entry.OAuth.Resource == nil {
		return ""
	}
	return *f.Entry.OAuth.Resource
}

func (f ServerForm) authorizeParams() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(f.Entry.OAuth.AuthorizeParams)) {
		lines = append(lines, name+"="+f.Entry.OAuth.AuthorizeParams[name])
	}
	return strings.Join(lines, "\n")
}
