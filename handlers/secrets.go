package handlers

import (
	"strings"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// SecretList draws Settings → Secrets.
func (h *Handlers) SecretList(x *Exchange) error {
	keyFile, err := h.Gateway.KeyFile(x.user)
	if err != nil {
		return err
	}
	return h.show(x, func() (views.Page, error) {
		secrets, err := h.Gateway.Secrets(x.ctx, x.user)
		rows, paging := views.Paginate(secrets, x.r.URL.Query(), func(s gateway.SecretInfo) string { return s.Name })
		return views.Secrets(rows, paging, keyFile), err
	}, h.Gateway.Watch)
}

// SecretForm asks for a secret's value.
func (h *Handlers) SecretForm(x *Exchange) error {
	return x.openDialog(views.SecretDialog(x.query("name"), x.query("server")))
}

// SecretSave stores or replaces a secret.
func (h *Handlers) SecretSave(x *Exchange) error {
	name := strings.TrimSpace(x.field("name"))
	if err := h.Gateway.SetSecret(x.ctx, x.user, name, x.field("value")); err != nil {
		return err
	}
	next := views.SecretsPath
	if server := x.query("server"); server != "" {
		next = views.ServerURL("overview", server)
	}
	return x.redirect(next, "Stored "+name+".")
}

// SecretDelete removes a secret.
func (h *Handlers) SecretDelete(x *Exchange) error {
	if err := h.Gateway.DeleteSecret(x.ctx, x.user, x.query("name")); err != nil {
		return err
	}
	return x.toast(views.OK, "Deleted "+x.query("name")+".")
}

// KeyRotate encrypts all that is stored with a new key.
func (h *Handlers) KeyRotate(x *Exchange) error {
	if err := h.Gateway.RotateKey(x.ctx, x.user, x.field("key")); err != nil {
		return err
	}
	return x.redirect(views.SecretsPath, "The key is rotated. Back up the new one.")
}
