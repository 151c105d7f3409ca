package gateway

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/oauthcallback"
)

// The console's own addresses for signing in to servers.
const (
	// CallbackPath is where a provider sends the browser back.
	CallbackPath = "/api/mcp/oauth/callback"
	// LoginPath is the page on which a user signs in to the server that its query names.
	LoginPath = "/server-logins/server"
)

// logins is the gateway's part in signing in to servers.
type logins struct {
	*oauth.Service
	listeners oauthcallback.Listeners
	// holds has, by sign-in id, the function that lets go of its listener.
	holds sync.Map
	// followed are the logins that the connections were last made to follow. It is guarded by g.writing.
	followed map[string]oauth.Standing
}

func (g *Gateway) openLogins(ctx context.Context) (err error) {
	g.logins.listeners.Handler = http.HandlerFunc(g.sideCallback)
	network := oauth.SystemNetwork()
	if g.options.Dial != nil {
		network.Dial = g.options.Dial
	}
	g.logins.Service, err = oauth.Open(ctx, oauth.Options{
		Store: g.store, Logger: g.options.Logger, Redactor: g.options.Redactor,
		TLS: upstream.TLSSettings, Network: network, Changed: g.loginChanged,
	})
	return err
}

func (l *logins) close() {
	l.listeners.Close()
	l.Close()
}

func (g *Gateway) loginChanged(a oauth.Account, lost *oauth.Problem) {
	defer g.changed()
	// A refresh can end before the first state is in force.
	if st := g.state.Load(); lost != nil && st != nil && st.byKey[a.Server()] != nil {
		st.byKey[a.Server()].live.LoginLost(a, lost)
		g.audit(context.Background(), "provider", fmt.Sprintf("Signed out of %s: %s", a.Spec.Name, lost.Reason))
	}
}

// useLogin tells the gate about the spec that the server's connections are made
// with, so that no connection carries a login that the gate does not know of.
func (s *server) useLogin(spec *config.Resolved) {
	s.spec, s.SharedLogin = spec, spec != nil && spec.Auth == config.AuthOAuth && !s.perRequester()
}

func (s *server) perRequester() bool { return s.Entry.OAuth.Identity == config.IdentityPerRequester }

// downForAll leaves out the want of a personal login, which is only the first admin's.
func (s *server) downForAll(status Status) bool {
	return status.Remedy != "" && (status.Action != ActionSignIn || !s.perRequester())
}

func (g *Gateway) signInAdvice(s *server, reason string) string {
	who := "An admin can sign in"
	if s.perRequester() {
		who = "Sign in with your own account"
	}
	return fmt.Sprintf("Server %s needs a sign-in: %s. The call did not run. %s at %s%s?name=%s",
		s.Name, reason, who, g.BaseURL(), LoginPath, url.QueryEscape(s.Name))
}

// accountFor returns the login that a user may manage for a server: any for an
// admin, and for a member their own, to a server that they could use.
func (g *Gateway) accountFor(actor auth.User, name string) (*server, oauth.Account, error) {
	ix := g.currentIndex()
	s, err := ix.server(name)
	if !actor.IsAdmin() && (err != nil || !g.mayHaveLogin(ix, actor, s)) {
		err = fault.New(fault.Forbidden, "%q is not a server that you sign in to yourself. Ask an admin.", name)
	}
	switch {
	case err != nil:
	case s.hosted != nil:
		err = fault.New(fault.Conflict, "%s runs on the node %s, and a node cannot sign in with OAuth. Add the server to the console itself.", s.Name, s.nodeName())
	case s.Entry.Command != "":
		err = fault.New(fault.Conflict, "%s is a command, which gets its credentials from env. Only a server with a URL has a sign-in.", s.Name)
	case s.spec == nil:
		err = fault.New(fault.Conflict, "The entry of %s has to be corrected first.", s.Name)
	case !oauth.Possible(&s.spec.Entry):
		err = fault.New(fault.Conflict, `%s sends its own Authorization header. Remove that, or set auth to "oauth".`, s.Name)
	default:
		return s, oauth.AccountOf(s.spec, actor.ID), nil
	}
	return nil, oauth.Account{}, err
}

func (g *Gateway) mayHaveLogin(ix *index, user auth.User, s *server) bool {
	if user.ID == "" || user.Disabled || !s.perRequester() {
		return false
	} else if s.spec != nil && g.logins.Login(oauth.AccountOf(s.spec, user.ID)).Issuer != "" {
		return true // whoever has a login can always end it
	}
	o := ix.offerOf[s.Key()]
	return ix.viewFor(&policy.Subject{Role: user.Role, Agent: config.DefaultAgent, Audience: config.Personal, Posture: policy.Full}).reaches(o) ||
		slices.ContainsFunc(g.sessions.all(), func(session *Session) bool {
			settings := session.settings.Load()
			return settings.owner.ID == user.ID && ix.viewFor(&settings.subject).reaches(o)
		})
}

// refit makes a server's connections follow a sign-in or a sign-out. The caller holds g.writing.
func (g *Gateway) refit(ctx context.Context, before *server, a oauth.Account) error {
	if err := g.reapply(ctx); err != nil {
		return err
	}
	if after := g.state.Load().byKey[before.Key()]; after.live == before.live {
		after.live.LoginChanged(a)
	}
	g.logins.followed = g.logins.Standings()
	return nil
}

// followLogins does for the sign-ins, sign-outs and lost logins of other replicas what they did there.
func (g *Gateway) followLogins(ctx context.Context) error {
	if err := g.logins.Load(ctx); err != nil {
		return err
	}
	before, now := g.logins.followed, g.logins.Standings()
	either := maps.Clone(before)
	maps.Copy(either, now)
	for account, login := range either {
		s := g.state.Load().byKey[login.Server]
		if s == nil || s.spec == nil || before[account] == now[account] {
			continue
		}
		if a := oauth.AccountOf(s.spec, login.User); now[account].Lost != "" {
			s.live.LoginLost(a, now[account].Problem())
		} else if err := g.refit(ctx, s, a); err != nil {
			g.logins.followed = before
			return err
		}
	}
	g.logins.followed = now
	return nil
}

// LendLogin lets an audience use a server's shared login, or takes that back.
func (g *Gateway) LendLogin(ctx context.Context, actor auth.User, name string, audience config.Audience, on bool) error {
	return g.editEntry(ctx, actor, name, func(s *server, entry *config.Entry) (string, error) {
		entry.OAuth.LendTo = slices.DeleteFunc(slices.Clone(entry.OAuth.LendTo), func(a config.Audience) bool { return a == audience })
		if !on {
			return sentence("Took the login of %s back from the %s audience", s.Name, audience)
		}
		entry.OAuth.LendTo = append(entry.OAuth.LendTo, audience)
		return fmt.Sprintf("Lent the login of %s to the %s audience", s.Name, audience), entry.Validate()
	})
}

// PinIssuer accepts the name that a server's provider gives itself.
func (g *Gateway) PinIssuer(ctx context.Context, actor auth.User, name, issuer string) error {
	return g.editEntry(ctx, actor, name, func(s *server, entry *config.Entry) (string, error) {
		// The text came from the provider, and must not be read as a reference.
		if strings.Contains(issuer, "$") {
			return "", fault.New(fault.Invalid, "That issuer is not a plain URL, and cannot be pinned here.")
		}
		entry.OAuth.Issuer = issuer
		return fmt.Sprintf("Pinned the issuer of %s to %s", s.Name, issuer), entry.Validate()
	})
}
