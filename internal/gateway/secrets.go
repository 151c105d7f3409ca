package gateway

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// SecretInfo describes a stored secret. Its value is never given out.
type SecretInfo struct {
	Name    string    `json:"name"`
	InUse   bool      `json:"inUse"`
	Updated time.Time `json:"updated"`
}

func (g *Gateway) loadSecrets(ctx context.Context) error {
	rows, err := g.store.AllSealed(ctx, store.KindSecret)
	if err != nil {
		return err
	}
	g.secrets = map[string]string{}
	for _, row := range rows {
		g.secrets[row.Name] = string(row.Value)
	}
	return nil
}

// putSecrets stores values, and returns the function that puts back the old
// ones. g.secrets is replaced and never changed, so a copy of it may be kept.
func (g *Gateway) putSecrets(ctx context.Context, values []store.Sealed) (undo func() error, err error) {
	before := g.secrets
	undo = func() (err error) {
		for _, v := range values {
			if old, existed := before[v.Name]; existed {
				v.Value = []byte(old)
				err = errors.Join(err, g.store.PutSealed(ctx, v))
			} else {
				err = errors.Join(err, g.store.DeleteSealed(ctx, v.Kind, v.Name))
			}
		}
		g.secrets = before
		return err
	}
	if len(values) == 0 {
		return undo, nil
	}
	if err := g.store.PutSealed(ctx, values...); err != nil {
		return nil, err
	}
	g.secrets = maps.Clone(before)
	for _, v := range values {
		g.secrets[v.Name] = string(v.Value)
	}
	return undo, nil
}

// Secrets lists the stored secrets by name.
func (g *Gateway) Secrets(ctx context.Context, actor auth.User) ([]SecretInfo, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	rows, err := g.store.AllSealed(ctx, store.KindSecret)
	used := config.SecretNames(g.state.Load().doc.Text)
	secrets := make([]SecretInfo, len(rows))
	for i, row := range rows {
		secrets[i] = SecretInfo{Name: row.Name, InUse: slices.Contains(used, row.Name), Updated: row.Updated}
	}
	return secrets, err
}

var secretName = regexp.MustCompile(`^[A-Za-z0-9_.%-]{1,200}$`)

// SetSecret stores a value for ${secret:name}. Servers that use it reconnect.
func (g *Gateway) SetSecret(ctx context.Context, actor auth.User, name, value string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		secret, err := g.store.Sealed(ctx, store.KindSecret, name)
		switch isNew := errors.Is(err, store.ErrNotFound); {
		case err != nil && !isNew:
			return "", err
		case isNew && !secretName.MatchString(name):
			return "", fault.Field("name", "A secret's name has letters, digits and _ . - only.")
		case value == "" || value == config.Mask:
			return "", fault.Field("value", "Give the secret's value.")
		}
		secret.Kind, secret.Name, secret.Value = store.KindSecret, name, []byte(value)
		if _, err := g.putSecrets(ctx, []store.Sealed{secret}); err != nil {
			return "", err
		}
		return "Set the secret " + name, g.reapply(ctx)
	})
}
