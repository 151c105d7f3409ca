package gateway

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/oauth"
	"mcpconsole/oauthcallback"
)

// listenFor returns an account's redirect URI, and makes sure that something
// listens there if it is on this machine.
func (g *Gateway) listenFor(a oauth.Account) (redirectURI string, release func(), err error) {
	redirectURI, release = cmp.Or(a.Spec.OAuth.RedirectURL, g.RedirectURI()), func() {}
	redirect, redirectErr := url.Parse(redirectURI)
	own, ownErr := url.Parse(g.options.LocalURL)
	if err := errors.Join(redirectErr, ownErr); err != nil {
		return "", nil, err
	}
	address, local := oauthcallback.Address(redirect)
	switch served := !g.options.Passive; {
	case !local, redirectURI == g.servedAt()+CallbackPath, served && address == own.Host && redirect.Path == CallbackPath:
		return redirectURI, release, nil
	case served && address == own.Host:
		return "", nil, &SignInProblem{
			Kind: NeedsSetting, Reason: "oauth.redirectUrl is on the console's own port, but at another path",
			Remedy: "Give it the path " + CallbackPath + ", or another port.",
		}
	}
	_, release, err = g.logins.listeners.Hold(address, redirect.Path)
	if err != nil && a.SelfRegisters() {
		redirect.Host, release, err = g.logins.listeners.Hold(net.JoinHostPort(redirect.Hostname(), "0"), redirect.Path)
		redirectURI = redirect.String()
	}
	if op, failed := errors.AsType[*net.OpError](err); failed {
		return "", nil, &SignInProblem{
			Kind: NeedsSetting, Reason: "The console cannot listen on " + address + " for the provider's answer (" + op.Err.Error() + ")",
			Remedy: "Stop the program that has that port, or register another redirect URI and give it as oauth.redirectUrl.",
		}
	}
	return redirectURI, release, err
}

func (l *logins) stopListening(id string) {
	if release, held := l.holds.LoadAndDelete(id); held {
		release.(func())()
	}
}

// sideCallback takes a redirect at a listener of its own. The console's address
// has its pages and the browser's cookie, so the answer is passed on if it can be.
func (g *Gateway) sideCallback(w http.ResponseWriter, r *http.Request) {
	if !g.options.Passive {
		http.Redirect(w, r, g.RedirectURI()+"?"+r.URL.Query().Encode(), http.StatusSeeOther)
		return
	}
	switch in, err := g.FinishSignIn(r.Context(), auth.User{}, r.URL.Query()); {
	case fault.Is(err, fault.Unauthorized):
		oauthcallback.Tell(w, http.StatusUnauthorized, "One more step", "This login is personal. To finish, copy this page's address and paste it into the terminal.")
	case err != nil:
		oauthcallback.Tell(w, fault.From(err).Code.HTTPStatus(), "Not signed in", fault.From(err).Message)
	case !in.Outcome.SignedIn:
		oauthcallback.Tell(w, http.StatusBadRequest, "Not signed in to "+in.Name, in.Outcome.Detail)
	case !in.Outcome.Works:
		oauthcallback.Tell(w, http.StatusOK, "Signed in to "+in.Name+", but the probe failed", in.Outcome.Detail)
	default:
		oauthcallback.Tell(w, http.StatusOK, "Signed in to "+in.Name, in.Outcome.Detail)
	}
}
