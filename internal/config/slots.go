package config

import (
	"maps"
	"slices"
)

// A role says how likely a string is to be a secret, from where it stands.
type role int

const (
	roleText     role = iota // may have a credential inside it
	roleArgument             // the same, or follows a flag such as --token
	roleValue                // of env or a header: secret unless evidently harmless
	roleSecret
)

// A slot is one string of an entry that may hold references or secrets.
type slot struct {
	role  role
	field string
	// name is the value's key, or the argument before it.
	name  string
	value string
	// set stores a new value in the entry that the slot came from.
	set func(string)
}

// slots lists the strings that are not empty, in a fixed order.
func (e *Entry) slots() []slot {
	var all []slot
	one := func(r role, field, name string, value *string) {
		if value != nil && *value != "" {
			all = append(all, slot{r, field, name, *value, func(s string) { *value = s }})
		}
	}
	each := func(r role, field string, values map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if values[key] != "" {
				all = append(all, slot{r, field + "." + key, key, values[key], func(s string) { values[key] = s }})
			}
		}
	}
	one(roleText, "command", "", &e.Command)
	previous := ""
	for i, arg := range e.Args {
		one(roleArgument, "args", previous, &e.Args[i])
		previous = arg
	}
	each(roleValue, "env", e.Env)
	one(roleText, "cwd", "", &e.Cwd)
	one(roleText, "url", "", &e.URL)
	each(roleValue, "headers", e.Headers)
	one(roleText, "caCert", "", &e.CACert)
	one(roleText, "clientCert", "", &e.ClientCert)
	one(roleText, "clientKey", "", &e.ClientKey)
	one(roleText, "oauth.clientId", "", &e.OAuth.ClientID)
	one(roleSecret, "oauth.clientSecret", "", &e.OAuth.ClientSecret)
	one(roleText, "oauth.scope", "", &e.OAuth.Scope)
	one(roleText, "oauth.redirectUrl", "", &e.OAuth.RedirectURL)
	one(roleText, "oauth.clientMetadataUrl", "", &e.OAuth.ClientMetadataURL)
	one(roleText, "oauth.issuer", "", &e.OAuth.Issuer)
	one(roleText, "oauth.resource", "", e.OAuth.Resource)
	each(roleText, "oauth.authorizeParams", e.OAuth.AuthorizeParams)
	return all
}
