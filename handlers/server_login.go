package handlers

import (
	"errors"
	"net/http"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// LoginList draws the servers that the user signs in to.
func (h *Handlers) LoginList(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		return views.Logins(views.Paginate(h.Gateway.Logins(x.user), x.r.URL.Query(), func(l gateway.LoginInfo) string { return l.Server })), nil
	})
}

// OwnLogin draws a member's login to one server. An admin has that as one of its tabs.
func (h *Handlers) OwnLogin(x *Exchange) error {
	if x.user.IsAdmin() {
		return x.redirect(views.ServerURL("login", x.query("name")), "")
	}
	return h.show(x, func() (views.Page, error) {
		login, err := h.Gateway.Login(x.ctx, x.user, x.query("name"))
		return views.OwnLogin(login), err
	})
}

// ServerLogin draws a server's Sign-in tab.
func (h *Handlers) ServerLogin(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		login, err := h.Gateway.Login(x.ctx, x.user, s.Name)
		if fault.Is(err, fault.Conflict) {
			return views.ServerWithoutLogin(s, err.Error()), nil
		}
		return views.ServerLogin(s, login), err
	})
}

// SignInBegin sends the browser to a server's provider.
func (h *Handlers) SignInBegin(x *Exchange) error {
	in, err := h.Gateway.BeginSignIn(x.ctx, x.user, x.query("name"), x.query("next"))
	if problem, explained := errors.AsType[*gateway.SignInProblem](err); explained && x.byDatastar() {
		login, err := h.Gateway.Login(x.ctx, x.user, x.query("name"))
		if err != nil {
			return err
		}
		return x.openDialog(views.SignInProblem(login, problem, x.user.IsAdmin()))
	} else if err != nil {
		return err
	}
	return x.redirect(in.URL, "")
}

// SignInCallback takes the browser back from a provider. It is open, as a
// sign-in that was begun in a terminal has no cookie to show.
func (h *Handlers) SignInCallback(x *Exchange) error {
	user, err := h.Auth.FromBrowser(x.ctx, h.Cookie.Token(x.r))
	if err != nil && !fault.Is(err, fault.Unauthorized) {
		return err
	}
	switch in, err := h.Gateway.FinishSignIn(x.ctx, user, x.r.URL.Query()); {
	case fault.Is(err, fault.Unauthorized):
		return h.LoginNeeded(x)
	case fault.Is(err, fault.Internal):
		return err
	case fault.Is(err, fault.Forbidden):
		return x.render(http.StatusForbidden, views.Entrance(views.SignInRefused(fault.From(err).Message)))
	case err != nil:
		return x.render(http.StatusBadRequest, views.Entrance(views.SignInRefused(fault.From(err).Message)))
	case in.By == user.ID:
		return x.redirect(afterSignIn(in), "")
	case in.Outcome.SignedIn:
		return x.render(http.StatusOK, views.Entrance(views.SignInEnded(in)))
	default:
		return x.render(http.StatusBadRequest, views.Entrance(views.SignInEnded(in)))
	}
}

// afterSignIn is the page that the user came from, or else the one that shows how the sign-in went.
func afterSignIn(in gateway.SignIn) string {
	if in.Outcome.Works && localPath.MatchString(in.Next) {
		return in.Next
	}
	return views.LoginURL("", in.Name)
}

// SignInPaste finishes a sign-in with a redirect URL that could not reach the console.
func (h *Handlers) SignInPaste(x *Exchange) error {
	in, err := h.Gateway.PasteSignIn(x.ctx, x.user, x.query("name"), x.field("answer"))
	switch {
	case fault.Is(err, fault.Internal):
		return err
	case err != nil:
		return fault.Field("answer", "%w", err)
	case !in.Outcome.SignedIn:
		return fault.Field("answer", "%s", in.Outcome.Detail)
	}
	return x.redirect(afterSignIn(in), "")
}

// SignOut ends the user's login to a server.
func (h *Handlers) SignOut(x *Exchange) error {
	warnings, err := h.Gateway.SignOut(x.ctx, x.user, x.query("name"), x.query("reset") != "")
	if err != nil {
		return err
	} else if len(warnings) > 0 {
		return x.toast(views.Warn, strings.Join(warnings, " "))
	}
	return x.toast(views.OK, "Signed out of "+x.query("name")+".")
}

// LoginLend lends a shared login to an audience, or takes it back.
func (h *Handlers) LoginLend(x *Exchange) error {
	return h.Gateway.LendLogin(x.ctx, x.user, x.query("name"), config.Audience(x.query("audience")), x.switchedOn())
}

// IssuerPin trusts the issuer that a sign-in stopped at, and begins it again.
func (h *Handlers) IssuerPin(x *Exchange) error {
	if err := h.Gateway.PinIssuer(x.ctx, x.user, x.query("name"), x.query("issuer")); err != nil {
		return err
	}
	return h.SignInBegin(x)
}
