package handlers

import (
	"strings"

	"mcpconsole/internal/config"
)

// readOAuth leaves lendTo alone, which is set on the Sign-in tab.
func (f *entryForm) readOAuth(e *config.Entry) {
	o := &e.OAuth
	e.Auth, o.Identity, o.Registration = f.text("auth"), f.text("oauth.identity"), f.text("oauth.registration")
	o.ClientID, o.ClientSecret, o.ClientMetadataURL = f.text("oauth.clientId"), f.text("oauth.clientSecret"), f.text("oauth.clientMetadataUrl")
	o.Scope, o.RedirectURL, o.Issuer = f.text("oauth.scope"), f.text("oauth.redirectUrl"), f.text("oauth.issuer")
	switch resource, none := f.text("oauth.resource"), f.text("noResource") != ""; {
	case resource != "" && none:
		f.refuse("oauth.resource", "Give a resource or choose to send none, but not both.")
	case resource != "" || none:
		o.Resource = &resource
	default:
		o.Resource = nil
	}
	o.AuthorizeParams = nil
	for _, line := range f.x.lines("oauth.authorizeParams") {
		name, value, paired := strings.Cut(line, "=")
		if !paired || name == "" {
			f.refuse("oauth.authorizeParams", "Write each line as name=value.")
		}
		if o.AuthorizeParams == nil {
			o.AuthorizeParams = map[string]string{}
		}
		o.AuthorizeParams[name] = value
	}
}
