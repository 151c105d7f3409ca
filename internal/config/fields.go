package config

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// WithValue returns a copy of e in which env.KEY, headers.Name or
// oauth.clientSecret has that value, taken as it is.
func (e Entry) WithValue(field, value string) (Entry, error) {
	e, value = e.Clone(), Escape(value)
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

// Credentials lists the fields that spell out a credential. Masking errs toward
// hiding, but this counts an env or header value only if its name or its looks tell.
func (e *Entry) Credentials() (fields []string) {
	for _, s := range e.slots() {
		telling := s.role != roleValue || isSecretName(s.name) || len(findCredentials(s.value)) > 0 || looksRandom(s.value)
		if telling && len(s.literalSecrets()) > 0 && !slices.Contains(fields, s.field) {
			fields = append(fields, s.field)
		}
	}
	return fields
}

// NamesCredential reports whether an env key or a reference is named like a credential.
func (e *Entry) NamesCredential() bool {
	return slices.ContainsFunc(e.References(), func(ref Reference) bool { return isSecretName(ref.Name) || isSecretName(ref.Field) })
}

// Respell renames the key that a problem with a Meant is about.
func Respell(text []byte, p Problem) ([]byte, error) {
	return edit(text, func(root *json5.Node) error {
		for open := []*json5.Node{root}; len(open) > 0; open = open[1:] {
			for _, n := range open[0].Children {
				if open = append(open, n); n.Line == p.Line && n.Column == p.Column && open[0].Get(p.Meant) == nil {
					open[0].Remove(n.Key)
					return open[0].Put([]string{p.Meant}, n)
				}
			}
		}
		return fault.New(fault.Conflict, "%s is there already. Merge the two by hand.", p.Meant)
	})
}
