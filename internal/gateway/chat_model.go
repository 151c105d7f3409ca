package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// ModelName is what any user may know of chat's model. It is empty if none is set up.
func (g *Gateway) ModelName() string { return g.state.Load().doc.Model.Name }

// ModelSettings returns the model section, masked.
func (g *Gateway) ModelSettings(actor auth.User) (config.Model, error) {
	if err := requireAdmin(actor); err != nil {
		return config.Model{}, err
	}
	return g.state.Load().doc.Model.Masked(), nil
}

// SaveModel writes the model section, moving its key to the secret store.
func (g *Gateway) SaveModel(ctx context.Context, actor auth.User, draft config.Model) error {
	return g.editDocument(ctx, actor, func(e *edit) (_ string, err error) {
		if err := draft.Validate(); err != nil {
			return "", err
		}
		// The draft began as the model in force, and only what differs from that is written.
		inForce := g.state.Load().doc
		if draft, err = draft.Unmasked(inForce.Model); err != nil {
			return "", err
		}
		if overridden := g.overridden("model", "apiKey"); overridden != nil {
			if draft.APIKey != inForce.Model.APIKey {
				return "", overridden
			}
		} else if sealed, name, key := draft.ExtractKey(); name != "" {
			draft, e.secrets = sealed, []store.Sealed{{Kind: store.KindSecret, Name: name, Value: []byte(key)}}
		}
		e.text, err = inForce.PutModel(draft)
		return "Set the model to " + draft.Name, err
	})
}

// RemoveModel empties the model section, and deletes the keys that were typed into its form.
func (g *Gateway) RemoveModel(ctx context.Context, actor auth.User) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		note, err := g.rewrite(ctx, actor, func(e *edit) (_ string, err error) {
			e.text, err = e.doc.PutModel(config.Model{})
			return "Removed the model", cmp.Or(err, g.overridden("model", "baseUrl"), g.overridden("model", "name"))
		})
		if err != nil {
			return "", err
		}
		used := g.state.Load().mentionedSecrets()
		for name := range g.secrets {
			if strings.HasPrefix(name, config.ModelKeyPrefix) && !slices.Contains(used, name) {
				err = errors.Join(err, g.store.DeleteSealed(ctx, store.KindSecret, name))
			}
		}
		return note, errors.Join(err, g.loadSecrets(ctx))
	})
}

// Model returns the model in force with its key, for the model loop only.
func (g *Gateway) Model() (config.Model, error) {
	doc := g.state.Load().doc
	if !doc.Model.IsSet() {
		return config.Model{}, fault.New(fault.Unavailable, "No model is set up. An admin can add one in Settings → Model. Commands and /tool work without one.")
	}
	return g.resolveModel(doc, doc.Model)
}

// DraftModel is Model for settings that an admin wants to test before saving.
func (g *Gateway) DraftModel(actor auth.User, draft config.Model) (config.Model, error) {
	doc := g.state.Load().doc
	if err := cmp.Or(requireAdmin(actor), draft.Validate()); err != nil {
		return config.Model{}, err
	}
	draft, err := draft.Unmasked(doc.Model)
	if err != nil {
		return config.Model{}, err
	}
	return g.resolveModel(doc, draft)
}

func (g *Gateway) resolveModel(doc *config.Document, m config.Model) (config.Model, error) {
	g.writing.Lock()
	secrets := g.secrets
	g.writing.Unlock()
	m, err := doc.ResolveModel(m, g.sources(secrets))
	g.options.Redactor.Add(m.APIKey)
	return m, err
}

// Redact scrubs the known secrets from text that came from outside.
func (g *Gateway) Redact(text string) string { return g.options.Redactor.Text(text) }
