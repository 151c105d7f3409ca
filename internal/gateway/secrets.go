package gateway

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// SecretInfo describes a stored secret. Its value is never given out.
type SecretInfo struct {
	Name string `json:"name"`
	// Stored is false for one that a server refers to, but that has no value yet.
	Stored bool `json:"stored"`
	// InUse is also true if only a comment or the env section mentions it.
	InUse   bool        `json:"inUse"`
	Uses    []SecretUse `json:"uses"`
	Updated time.Time   `json:"updated,omitzero"`
}

// SecretUse is a field that reads a secret. Server is empty for the model.
type SecretUse struct {
	Server string `json:"server"`
	Field  string `json:"field"`
}

func (u SecretUse) String() string {
	if u.Server == "" {
		return "the " + u.Field
	}
	return u.Server + " (" + u.Field + ")"
}

func (g *Gateway) loadSecrets(ctx context.Context) error {
	secrets, err := g.store.Secrets(ctx)
	if err == nil {
		g.secrets = secrets
	}
	return err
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

// Secrets lists, by name, the secrets that are stored or that a server is waiting for.
func (g *Gateway) Secrets(ctx context.Context, actor auth.User) ([]SecretInfo, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	rows, err := g.store.AllSealed(ctx, store.KindSecret)
	st := g.state.Load()
	uses, mentioned, secrets := st.secretUses(), st.mentionedSecrets(), []SecretInfo{}
	for _, row := range rows {
		_, inText := slices.BinarySearch(mentioned, row.Name)
		secrets = append(secrets, SecretInfo{Name: row.Name, Stored: true, InUse: inText || uses[row.Name] != nil, Uses: uses[row.Name], Updated: row.Updated})
		delete(uses, row.Name)
	}
	for name, waiting := range uses {
		secrets = append(secrets, SecretInfo{Name: name, InUse: true, Uses: waiting})
	}
	slices.SortFunc(secrets, func(a, b SecretInfo) int { return strings.Compare(a.Name, b.Name) })
	return secrets, err
}

// mentionedSecrets lists, sorted, those that the document, an accepted agent file or an
// override names, if only in a comment. Nothing deletes them along with something else.
func (st *state) mentionedSecrets() []string {
	names := config.SecretNames(st.doc.Text)
	for _, file := range st.files {
		names = append(names, config.SecretNames(file.text)...)
	}
	for _, override := range config.OverridesIn(os.Environ()) {
		names = append(names, config.SecretNames([]byte(override))...)
	}
	slices.Sort(names)
	return names
}

func (st *state) secretUses() map[string][]SecretUse {
	uses := map[string][]SecretUse{}
	for _, ref := range st.doc.References(&config.Entry{Command: string(wire.Encode(st.doc.Model))}) {
		if ref.Kind == config.KindSecret {
			uses[ref.Name] = []SecretUse{{Field: "model"}}
		}
	}
	for _, s := range st.servers {
		for _, ref := range st.doc.References(s.Entry) {
			if use := (SecretUse{s.Name, ref.Field}); ref.Kind == config.KindSecret && !slices.Contains(uses[ref.Name], use) {
				uses[ref.Name] = append(uses[ref.Name], use)
			}
		}
	}
	return uses
}

var (
	secretName = regexp.MustCompile(`^[A-Za-z0-9_.%][A-Za-z0-9_.%-]{0,199}$`)
	errNoValue = fault.Field("value", "Give the secret's value.")
)

// SetSecret stores a value for ${secret:name}. Servers that use it reconnect.
func (g *Gateway) SetSecret(ctx context.Context, actor auth.User, name, value string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		secret, err := g.store.Sealed(ctx, store.KindSecret, name)
		switch isNew := errors.Is(err, store.ErrNotFound); {
		case err != nil && !isNew:
			return "", err
		case isNew && !secretName.MatchString(name) && g.state.Load().secretUses()[name] == nil:
			return "", fault.Field("name", "A secret's name has letters, digits and _ . - only.")
		case value == "" || value == config.Mask:
			return "", errNoValue
		}
		secret.Kind, secret.Name, secret.Value = store.KindSecret, name, []byte(value)
		if _, err := g.putSecrets(ctx, []store.Sealed{secret}); err != nil {
			return "", err
		}
		return "Set the secret " + name, g.reapply(ctx)
	})
}

// DeleteSecret removes a stored secret that no server reads.
func (g *Gateway) DeleteSecret(ctx context.Context, actor auth.User, name string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		if _, stored := g.secrets[name]; !stored {
			return "", fault.New(fault.NotFound, "There is no secret named %q.", name)
		}
		if uses := g.state.Load().secretUses()[name]; uses != nil {
			return "", fault.New(fault.Conflict, "%s is read by %s. Change that first.", name, uses[0])
		}
		if err := g.store.DeleteSealed(ctx, store.KindSecret, name); err != nil {
			return "", err
		}
		return "Deleted the secret " + name, g.loadSecrets(ctx)
	})
}

// KeyFile is where the encryption key is kept, or empty if it comes from CONSOLE_SECRET_KEY.
func (g *Gateway) KeyFile(actor auth.User) (string, error) {
	if err := requireAdmin(actor); err != nil {
		return "", err
	}
	return g.store.KeyFile(), nil
}

// RotateKey encrypts every secret, login and revision with a new key. Unless the
// key comes from the environment, an empty one means a random one.
func (g *Gateway) RotateKey(ctx context.Context, actor auth.User, key string) error {
	if err := requireAdmin(actor); err != nil {
		return err
	}
	key = strings.TrimSpace(key)
	if digest := store.KeyDigest(key); digest != "" {
		if _, err := g.others.needKey.AskAll(ctx, digest); err != nil {
			return err
		}
	}
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		return "Rotated the encryption key", g.store.RotateKey(ctx, key)
	})
}

// needKey stops another replica's rotation to a key that this one could not follow.
func (g *Gateway) needKey(_ context.Context, digest string) (struct{}, error) {
	if !g.store.HasKey(digest) {
		return struct{}{}, fault.Field("key", "The replica %s does not have that key. First restart each replica with CONSOLE_SECRET_KEY set to NEW,OLD.", g.cluster.Name())
	}
	return struct{}{}, nil
}
