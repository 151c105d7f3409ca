package handlers

import (
	"os"
	"slices"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// ConnectShow draws the page of client tokens.
func (h *Handlers) ConnectShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		tokens := slices.DeleteFunc(h.Gateway.Sessions(x.user), func(s gateway.SessionInfo) bool { return s.Kind != gateway.KindToken })
		rows, paging := views.Paginate(tokens, x.r.URL.Query(), func(s gateway.SessionInfo) string { return s.Name })
		return views.Connect(h.connection(""), rows, paging), nil
	})
}

// TokenCreate makes a token, and shows it this once.
func (h *Handlers) TokenCreate(x *Exchange) error {
	created, err := h.Gateway.CreateSession(x.ctx, x.user, gateway.SessionOptions{Name: x.field("name")})
	if err != nil {
		return err
	}
	return x.reveal("setup", views.ClientSetup(h.connection(created.Token), x.field("client")))
}

// TokenRevoke ends a token's session.
func (h *Handlers) TokenRevoke(x *Exchange) error {
	if err := h.Gateway.RevokeSession(x.ctx, x.user, x.query("id")); err != nil {
		return err
	}
	return x.toast(views.OK, "The token is revoked.")
}

func (h *Handlers) connection(token string) views.Connection {
	// Desktop programs do not have the shell's PATH.
	program, err := os.Executable()
	if err != nil {
		program = "console"
	}
	return views.Connection{BaseURL: h.Gateway.BaseURL(), Program: program, Token: token}
}
