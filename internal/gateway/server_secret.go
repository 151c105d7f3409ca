package gateway

import (
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/store"
)

// SetServerSecret stores a value, and makes a field of a server refer to it. The
// field is env.KEY, headers.Name or oauth.clientSecret.
func (g *Gateway) SetServerSecret(ctx context.Context, actor auth.User, name, field, value string) error {
	return g.editDocument(ctx, actor, func(e *edit) (string, error) {
		s, err := e.ownServer(name)
		if err != nil {
			return "", err
		} else if value == "" {
			return "", errNoValue
		}
		entry, err := s.Entry.WithValue(field, value)
		if err != nil {
			return "", err
		}
		return "Set " + field + " of the server " + s.Name, e.putServer(s.Name, entry, entry.FieldsBut(field))
	})
}

// putServer writes an entry with its secrets in the store and references in their place, but for the plain fields.
func (e *edit) putServer(server string, entry config.Entry, plain []string) (err error) {
	entry, secrets := entry.ExtractSecrets(server, plain, e.othersSecrets(server)...)
	for name, value := range secrets {
		e.secrets = append(e.secrets, store.Sealed{Kind: store.KindSecret, Name: name, Server: strings.ToLower(server), Value: []byte(value)})
	}
	e.text, err = config.PutServer(e.text, server, entry)
	return err
}

// othersSecrets names the secrets that are mentioned, and that a server does not read. One
// may well bear its name, as an entry that is renamed keeps its references.
func (st *state) othersSecrets(server string) []string {
	var own []config.Reference
	if saved := st.doc.Server(server); saved != nil {
		own = saved.Entry.References()
	}
	return slices.DeleteFunc(st.mentionedSecrets(), func(name string) bool {
		return slices.ContainsFunc(own, func(ref config.Reference) bool { return ref.Kind == config.KindSecret && ref.Name == name })
	})
}
