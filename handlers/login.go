package handlers

import (
	"net/http"
	"regexp"

	"mcpconsole/internal/fault"
	"mcpconsole/views"
)

// localPath matches a path that no browser can read as another host's.
var localPath = regexp.MustCompile(`^/\w[^\\\x00-\x20]*$`)

// LoginNeeded answers a request that has no sign-in.
func (h *Handlers) LoginNeeded(x *Exchange) error {
	switch {
	case x.byDatastar():
		return x.effect("reload", "", "")
	case x.r.Method == http.MethodGet:
		return x.redirect(views.URL("/login", "next", x.r.URL.RequestURI()), "")
	}
	return fault.New(fault.Unauthorized, "You are not signed in.")
}

// LoginShow draws the sign-in form.
func (h *Handlers) LoginShow(x *Exchange) error {
	return x.render(http.StatusOK, views.Entrance(views.Login("", x.query("next"), "")))
}

// LoginCheck signs in with a password.
func (h *Handlers) LoginCheck(x *Exchange) error {
	token, err := h.Auth.SignIn(x.ctx, x.field("name"), x.field("password"))
	if fault.Is(err, fault.Unauthorized) || fault.Is(err, fault.Limit) {
		problem := fault.From(err)
		return x.render(problem.Code.HTTPStatus(), views.Entrance(views.Login(x.field("name"), x.query("next"), problem.Message)))
	} else if err != nil {
		return err
	}
	if next := x.query("next"); localPath.MatchString(next) {
		return h.continueAs(x, token, next, "")
	}
	return h.continueAs(x, token, "/", "")
}

// LinkShow draws a one-time link's form. It does not spend the link, since
// chat programs and mail scanners fetch what they are sent.
func (h *Handlers) LinkShow(x *Exchange) error {
	return h.linkForm(x, http.StatusOK, x.query("token"), "")
}

// LinkUse spends a one-time link on a new password.
func (h *Handlers) LinkUse(x *Exchange) error {
	token, err := h.Auth.UseLink(x.ctx, x.field("token"), x.field("password"))
	if fault.Is(err, fault.Invalid) {
		return h.linkForm(x, http.StatusBadRequest, x.field("token"), fault.From(err).Message)
	} else if err != nil {
		return err
	}
	return h.continueAs(x, token, "/", "")
}

func (h *Handlers) linkForm(x *Exchange, status int, link, problem string) error {
	user, err := h.Auth.LinkUser(x.ctx, link)
	if err != nil {
		return err
	}
	return x.render(status, views.Entrance(views.LoginLink(user, link, problem)))
}

// Logout ends this browser's sign-in.
func (h *Handlers) Logout(x *Exchange) error {
	if err := h.Auth.SignOut(x.ctx, h.Cookie.Token(x.r)); err != nil {
		return err
	}
	return h.continueAs(x, "", "/login", "")
}

func (h *Handlers) continueAs(x *Exchange, token, url, message string) error {
	if err := h.Cookie.Set(x.w, x.r, token); err != nil {
		return err
	}
	return x.redirect(url, message)
}
