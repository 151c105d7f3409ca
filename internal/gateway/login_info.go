package gateway

import (
	"cmp"
	"context"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/oauth"
)

// The types of signing in to a server that callers meet.
type (
	// SignIn is one attempt to sign in.
	SignIn = oauth.SignIn
	// SignInOutcome is how it ended, and the probe after it.
	SignInOutcome = oauth.Outcome
	// SignInProblem says why one could not begin.
	SignInProblem = oauth.Problem
)

// The kinds of SignInProblem.
const (
	NeedsClient  = oauth.NeedsClient
	NeedsSetting = oauth.NeedsSetting
	Passing      = oauth.Passing
)

// LoginInfo is a user's view of the login that their calls to a server use. It holds no token.
type LoginInfo struct {
	Server string `json:"server"`
	// Personal is set if each user has their own.
	Personal bool `json:"personal"`
	oauth.Login
	LentTo      []config.Audience `json:"lentTo,omitempty"`
	RedirectURI string            `json:"redirectUri"`
	// Latest is the user's last sign-in, if that was in the past minutes.
	Latest SignIn `json:"latest,omitzero"`
}

func (g *Gateway) describeLogin(s *server, a oauth.Account) LoginInfo {
	return LoginInfo{
		Server: s.Name, Personal: s.perRequester(), Login: g.logins.Login(a), LentTo: s.Entry.OAuth.LendTo,
		RedirectURI: g.options.Redactor.Text(cmp.Or(s.spec.OAuth.RedirectURL, g.RedirectURI())),
	}
}

// RedirectURI is what to register with a provider, unless an entry names its own.
func (g *Gateway) RedirectURI() string {
	return cmp.Or(g.servedAt(), g.options.LocalURL) + CallbackPath
}

// Login describes the user's login to one server.
func (g *Gateway) Login(ctx context.Context, actor auth.User, name string) (LoginInfo, error) {
	s, a, err := g.accountFor(actor, name)
	if err != nil {
		return LoginInfo{}, err
	}
	info := g.describeLogin(s, a)
	info.Latest, err = g.logins.Latest(ctx, a, actor.ID)
	if ended := info.Latest.Outcome; ended != nil && ended.SignedIn && !info.SignedIn {
		info.Latest = SignIn{} // that success is no longer true
	}
	return info, err
}

// Logins lists the servers that the user may sign in to, and that are known to need it.
func (g *Gateway) Logins(actor auth.User) (all []LoginInfo) {
	for _, s := range g.state.Load().servers {
		if s.spec == nil || s.spec.Auth != config.AuthOAuth && s.live.Status().Action != ActionSignIn {
			continue
		}
		if s, a, err := g.accountFor(actor, s.Name); err == nil {
			all = append(all, g.describeLogin(s, a))
		}
	}
	return all
}
