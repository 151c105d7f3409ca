package gateway

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/upstream"
)

// BeginSignIn prepares a sign-in to a server. Its answer can be taken before this returns.
// next is kept with it, as the page to go back to.
func (g *Gateway) BeginSignIn(ctx context.Context, actor auth.User, name, next string) (SignIn, error) {
	s, a, err := g.accountFor(actor, name)
	if err != nil {
		return SignIn{}, err
	}
	redirectURI, release, err := g.listenFor(a)
	if err != nil {
		return SignIn{}, err
	}
	in, err := g.logins.Begin(ctx, a, actor.ID, redirectURI, next)
	if err != nil {
		release()
		return SignIn{}, err
	}
	g.logins.holds.Store(in.ID, release)
	time.AfterFunc(time.Until(in.Expires), func() { g.logins.stopListening(in.ID) })
	g.audit(ctx, actor.Name, "Began a sign-in to "+s.Name)
	return in, nil
}

// FinishSignIn takes a provider's redirect. actor is whoever the browser is
// signed in to the console as, and may be nobody unless the login is personal.
// A sign-in that fails is an outcome; an answer that is not taken is an error.
func (g *Gateway) FinishSignIn(ctx context.Context, actor auth.User, answer url.Values) (SignIn, error) {
	in, err := g.logins.SignIn(ctx, oauth.IDOf(answer.Get("state")))
	if err != nil {
		return SignIn{}, err
	}
	return g.finishSignIn(ctx, actor, in, answer)
}

// PasteSignIn is FinishSignIn for a redirect that could not reach the console:
// its whole URL, or only its code, which goes to the user's latest sign-in.
func (g *Gateway) PasteSignIn(ctx context.Context, actor auth.User, name, pasted string) (SignIn, error) {
	s, a, err := g.accountFor(actor, name)
	if err != nil {
		return SignIn{}, err
	}
	pasted, _, _ = strings.Cut(strings.Trim(pasted, " \t\r\n\"'<>"), "#")
	_, query, isURL := strings.Cut(pasted, "?")
	if !isURL && strings.Contains(pasted, "state=") {
		query, isURL = pasted, true
	}
	answer, _ := url.ParseQuery(query) // what it can read is checked below
	var in SignIn
	switch {
	case isURL && answer.Has("state") && (answer.Has("code") || answer.Has("error")):
		in, err = g.logins.SignIn(ctx, oauth.IDOf(answer.Get("state")))
	case isURL || pasted == "" || strings.Contains(pasted, "://") || strings.ContainsAny(pasted, " \n"):
		err = fault.Field("answer", "Paste the whole address that the provider sent the browser to after you approved. It has code and state in it.")
	default:
		if code, err := url.PathUnescape(pasted); err == nil {
			pasted = code // it was copied from an address bar
		}
		answer.Set("code", pasted)
		if in, err = g.logins.Latest(ctx, a, actor.ID); err == nil && !in.Waiting() {
			err = fault.New(fault.Conflict, "No sign-in to %s is waiting for a code. Begin one first.", s.Name)
		}
	}
	if err != nil {
		return SignIn{}, err
	} else if !strings.EqualFold(in.Name, s.Name) {
		return SignIn{}, fault.Field("answer", "That address answers a sign-in to another server. Nothing was changed.")
	}
	return g.finishSignIn(ctx, actor, in, answer)
}

func (g *Gateway) finishSignIn(ctx context.Context, actor auth.User, in SignIn, answer url.Values) (SignIn, error) {
	// Otherwise one user could have another approve, and so get the use of that one's account.
	if in.Personal && in.Waiting() && actor.ID == "" {
		return SignIn{}, fault.New(fault.Unauthorized, "Only the person who began this sign-in can finish it.")
	} else if in.Personal && in.Waiting() && actor.ID != in.By {
		return SignIn{}, fault.New(fault.Forbidden, "Someone else began this sign-in, and only they can finish it. Nothing was changed.")
	}
	ctx = context.WithoutCancel(ctx)
	claim, err := g.logins.Claim(ctx, in.ID)
	if err != nil {
		return SignIn{}, err
	}
	g.changed()
	defer g.changed()
	defer g.logins.stopListening(in.ID)
	user, err := g.options.Auth.User(ctx, in.By)
	if err == nil {
		err = g.redeem(ctx, user, in.Name, claim, answer)
	}
	if in.URL, in.Outcome = "", (&SignInOutcome{SignedIn: err == nil}); err == nil {
		in.Outcome.Works, in.Outcome.Detail = g.probeLogin(ctx, user, in.Name)
	} else if in.Outcome.Detail = fault.From(err).Message; fault.Is(err, fault.Internal) {
		g.report("finish a sign-in", err)
	} else {
		g.audit(ctx, user.Name, "Could not sign in to "+in.Name+": "+in.Outcome.Detail)
	}
	return in, g.logins.Conclude(ctx, in.ID, *in.Outcome)
}

// redeem checks the user's right and the entry on both sides of the slow part, as either may change.
func (g *Gateway) redeem(ctx context.Context, user auth.User, name string, claim *oauth.Claim, answer url.Values) error {
	_, a, err := g.accountFor(user, name)
	if err == nil {
		err = claim.Redeem(ctx, a, answer)
	}
	if err != nil {
		return err
	}
	return g.change(ctx, user, func(ctx context.Context) (string, error) {
		s, a, err := g.accountFor(user, name)
		if err == nil {
			err = claim.Keep(ctx, a)
		}
		if err != nil {
			return "", err
		}
		return "Signed in to " + s.Name, g.refit(ctx, s, a)
	})
}

// probeLogin finds out whether a new login is of any use.
func (g *Gateway) probeLogin(ctx context.Context, user auth.User, name string) (works bool, found string) {
	s, _, err := g.accountFor(user, name)
	if err != nil {
		return false, fault.From(err).Message
	}
	result := g.manager.Probe(ctx, s.spec, user.ID, func([]Step) {})
	if result.Catalog == nil {
		return false, result.Status.Reason + ". " + result.Status.Remedy
	}
	// The status connection may be another user's, who has not signed in. Then this one lists the tools.
	party := upstream.Party{User: user.ID, Audience: g.state.Load().rules.Roles[user.Role].Audience, Session: passingSessionID(user)}
	if s.perRequester() && s.live.Catalog() == nil && s.live.Status().State != Disabled {
		g.report("list the tools of "+s.Name, s.live.Await(ctx, party))
	}
	return true, "The server answers, and lists " + plain.Count(len(result.Catalog.Tools), "tool") + "."
}

// AwaitSignIn returns a sign-in of the user's once it has an outcome.
func (g *Gateway) AwaitSignIn(ctx context.Context, actor auth.User, id string) (SignIn, error) {
	changed, stop := g.Watch()
	defer stop()
	for {
		switch in, err := g.logins.SignIn(ctx, id); {
		case errors.Is(err, oauth.ErrUnknown), err == nil && in.By != actor.ID:
			return SignIn{}, fault.New(fault.NotFound, "There is no such sign-in. Its server may have been removed.")
		case err != nil || in.Outcome != nil:
			return in, err
		case in.URL != "" && !in.Waiting():
			return SignIn{}, oauth.ErrExpired
		}
		select {
		case <-changed:
		case <-time.After(time.Second): // expiry sends no notice, and nor does another process
		case <-ctx.Done():
			return SignIn{}, fault.New(fault.Unavailable, "The wait for the sign-in was cut short.")
		}
	}
}
