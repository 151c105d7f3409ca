package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// Claim is the sole right to finish one sign-in.
type Claim struct {
	service *Service
	flow    flow
	login   login
}

// Claim spends a sign-in, whatever comes of it.
func (s *Service) Claim(ctx context.Context, id string) (*Claim, error) {
	c := &Claim{service: s}
	claimed, err := revise(ctx, s.db, store.KindSignIn, id, func(f *flow) bool {
		c.flow, *f = *f, flow{SignIn: f.SignIn, Grant: grant{Account: f.Grant.Account}}
		f.URL = ""
		return c.flow.Waiting()
	})
	switch {
	case claimed || err != nil:
		return c, err
	case c.flow.ID == "":
		return nil, ErrUnknown
	case c.flow.URL == "":
		return nil, ErrUsed
	}
	return nil, ErrExpired
}

var errMoved = fault.New(fault.Conflict, "The server's URL or identity was changed during the sign-in. Begin it again.")

// Redeem trades the provider's answer for tokens. The answer is the query of
// the redirect, or only a code that a person copied from it.
func (c *Claim) Redeem(ctx context.Context, a Account, answer url.Values) error {
	s, f := c.service, &c.flow
	if a.name() != f.Grant.Account {
		return errMoved
	} else if err := c.check(answer); err != nil {
		return err
	}
	token, err := s.requestToken(ctx, a.Spec, &f.Grant, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {f.Verifier}, "redirect_uri": {f.Grant.Client.RedirectURI},
	})
	if no, denied := errors.AsType[*denial](err); denied {
		return problem(NeedsSignIn, c.remedy(no), "The provider would not issue a token (%s)", no.text)
	} else if err != nil {
		return err
	}
	c.login = login{grant: f.Grant, Since: time.Now(), Asked: f.Scopes, Scopes: f.Scopes}
	c.login.take(token)
	return nil
}

// check looks at iss first: nothing else may be believed of an answer from another provider.
func (c *Claim) check(answer url.Values) error {
	s, issuer := c.service, c.flow.Grant.Client.Issuer
	other := slices.IndexFunc(answer["iss"], func(named string) bool { return named != issuer })
	switch code := answer.Get("error"); {
	case other >= 0:
		return problem(NeedsSignIn, remedyAgain, "The answer came from %s, not from %s, and was not used", s.quote(answer["iss"][other]), s.quote(issuer))
	case !answer.Has("iss") && answer.Has("state") && c.flow.NamesIssuer:
		return problem(NeedsSignIn, remedyAgain, "The answer does not name its issuer, though %s always does, and was not used", s.quote(issuer))
	case code == "access_denied":
		return problem(NeedsSignIn, "Sign in again, and approve the request.", "Access was denied at the provider (%s)", s.said(code, answer.Get("error_description")))
	case code != "":
		return problem(NeedsSignIn, c.remedy(&denial{code: code}), "The provider reported an error (%s)", s.said(code, answer.Get("error_description")))
	case answer.Get("code") == "":
		return problem(NeedsSignIn, remedyAgain, "The provider's answer has no code")
	}
	return nil
}

func (c *Claim) remedy(no *denial) string {
	switch kind := c.flow.Grant.Client.Kind; {
	case no.code == "invalid_target":
		return `Set oauth.resource to the value that the provider expects, or to "" to leave it out.`
	case no.code == "invalid_scope":
		return "Set oauth.scope to scopes that the provider knows."
	case no.ofClient() && kind == preRegistered:
		return "Check oauth.clientId and oauth.clientSecret."
	case no.ofClient() && kind == byMetadata:
		return `Check the client metadata document, or set oauth.registration to "dynamic".`
	case no.ofClient():
		return "Sign in again, which registers the console afresh."
	}
	return remedyAgain
}

// Keep stores what Redeem got as the account's login, and the registration that proved to work.
func (c *Claim) Keep(ctx context.Context, a Account) error {
	s := c.service
	if a.name() != c.login.Account {
		return errMoved
	}
	if err := s.put(ctx, store.KindLogin, a.name(), a.Server(), c.login); err != nil {
		return err
	}
	s.report(a, s.put(ctx, store.KindClient, a.entry(), a.Server(), c.login.Client))
	_, err := s.reload(ctx, a.name())
	return err
}
