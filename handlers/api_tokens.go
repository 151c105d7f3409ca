package handlers

import (
	"slices"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

func (h *Handlers) apiTokensOf(x *Exchange, userID string) ([]gateway.APIToken, error) {
	tokens, err := h.Gateway.APITokens(x.ctx, x.user)
	return slices.DeleteFunc(tokens, func(token gateway.APIToken) bool { return token.UserID != userID }), err
}

// APITokenCreate makes an API token for the user, and shows it this once.
func (h *Handlers) APITokenCreate(x *Exchange) error {
	created, err := h.Gateway.CreateAPIToken(x.ctx, x.user, gateway.TokenOptions{
		Name: x.field("name"), ExpiresIn: x.field("expiresIn"), Metrics: x.field("metrics") != "",
	})
	if err != nil {
		return err
	}
	return x.reveal("new-api-token", views.NewAPIToken(created))
}

// APITokenRevoke deletes an API token.
func (h *Handlers) APITokenRevoke(x *Exchange) error {
	if err := h.Gateway.RevokeAPIToken(x.ctx, x.user, x.r.PathValue("token")); err != nil {
		return err
	}
	return x.toast(views.OK, "The API token is revoked.")
}
