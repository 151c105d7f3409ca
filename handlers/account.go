package handlers

import "mcpconsole/views"

// AccountShow draws the user's own page.
func (h *Handlers) AccountShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		tokens, err := h.apiTokensOf(x, x.user.ID)
		return views.Account(x.user, tokens), err
	})
}

// AccountPassword changes the user's password.
func (h *Handlers) AccountPassword(x *Exchange) error {
	token, err := h.Auth.ChangePassword(x.ctx, x.user, x.field("current"), x.field("password"))
	if err != nil {
		return err
	}
	return h.continueAs(x, token, "/account", "Your password is changed.")
}
