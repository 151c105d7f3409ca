package handlers

import (
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// UserList draws Settings → Users.
func (h *Handlers) UserList(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		users, err := h.Gateway.Users(x.ctx, x.user)
		rows, paging := views.Paginate(users, x.r.URL.Query(), func(u gateway.UserInfo) string { return u.Name + " " + u.Role + " " + u.Standing() })
		return views.UserList(x.user, rows, paging, h.Gateway.Roles()), err
	})
}

// UserShow draws one user's page.
func (h *Handlers) UserShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		users, err := h.Gateway.Users(x.ctx, x.user)
		if err != nil {
			return views.Page{}, err
		}
		i := slices.IndexFunc(users, func(u gateway.UserInfo) bool { return u.ID == x.r.PathValue("user") })
		if i < 0 {
			return views.Page{}, fault.New(fault.NotFound, "There is no such user.")
		}
		tokens, err := h.apiTokensOf(x, users[i].ID)
		return views.UserShow(x.user, users[i], h.Gateway.Roles(), tokens), err
	})
}

// UserInvite adds a user, and shows their link this once.
func (h *Handlers) UserInvite(x *Exchange) error {
	return x.showLink(h.Gateway.InviteUser(x.ctx, x.user, x.field("name"), x.field("role")))
}

// UserReset ends a user's password, and shows the link for a new one.
func (h *Handlers) UserReset(x *Exchange) error {
	return x.showLink(h.Gateway.ResetPassword(x.ctx, x.user, x.r.PathValue("user")))
}

func (x *Exchange) showLink(link gateway.Link, err error) error {
	if err != nil {
		return err
	}
	return x.reveal("user-link", views.UserLink(link))
}

// withdrawLink takes a link that no longer works off the user's page.
func (x *Exchange) withdrawLink() error { return x.patch(views.UserLink(gateway.Link{})) }

// UserRole gives a user another role.
func (h *Handlers) UserRole(x *Exchange) error {
	if err := h.Gateway.UpdateUser(x.ctx, x.user, x.r.PathValue("user"), gateway.UserChange{Role: x.field("role")}); err != nil {
		return err
	}
	return x.toast(views.OK, "The role is saved.")
}

// UserSwitch enables or disables a user.
func (h *Handlers) UserSwitch(x *Exchange) error {
	if err := h.Gateway.UpdateUser(x.ctx, x.user, x.r.PathValue("user"), gateway.UserChange{Disabled: new(!x.switchedOn())}); err != nil {
		return err
	}
	return x.withdrawLink()
}

// UserDelete removes a user with all that they own.
func (h *Handlers) UserDelete(x *Exchange) error {
	warnings, err := h.Gateway.DeleteUser(x.ctx, x.user, x.r.PathValue("user"))
	if err != nil {
		return err
	}
	return x.redirect(views.UsersPath, strings.Join(append([]string{"The user is deleted."}, warnings...), " "))
}

// UserSignOut signs out the user that the URL names or, if it names none, the one who asks.
func (h *Handlers) UserSignOut(x *Exchange) error {
	if err := h.Gateway.SignOutEverywhere(x.ctx, x.user, x.r.PathValue("user")); err != nil {
		return err
	}
	if x.r.PathValue("user") != "" {
		_ = x.withdrawLink() // the toast would fail too
	}
	return x.toast(views.OK, "Signed out everywhere.")
}
