package config

import (
	"maps"
	"strings"

	"mcpconsole/internal/fault"
)

// WithValue returns a copy of e in which env.KEY, headers.Name or
// oauth.clientSecret has that value, taken as it is.
func (e Entry) WithValue(field, value string) (Entry, error) {
	e, value = e.Clone(), strings.ReplaceAll(value, "${", "$${")
	with := func(values map[string]string, key string) map[string]string {
		all := map[string]string{}
		maps.Copy(all, values)
		all[key] = value
		return all
	}
	switch group, key, _ := strings.Cut(field, "."); {
	case field == "oauth.clientSecret":
		e.OAuth.ClientSecret = value
	case group == "env":
		e.Env = with(e.Env, key)
	case group == "headers":
		maps.DeleteFunc(e.Headers, func(name, _ string) bool { return strings.EqualFold(name, key) })
		e.Headers = with(e.Headers, key)
	default:
		return e, fault.Field("field", "The field must be env.KEY, headers.Name or oauth.clientSecret.")
	}
	return e, e.Validate()
}

// FieldsBut lists the fields that could hold a secret, less one.
func (e *Entry) FieldsBut(field string) (others []string) {
	for _, s := range e.slots() {
		if s.field != field {
			others = append(others, s.field)
		}
	}
	return others
}
