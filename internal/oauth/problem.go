package oauth

import (
	"errors"
	"fmt"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
)

// Kind says what would mend a Problem.
type Kind int

// The kinds of problem.
const (
	// NeedsSignIn: there is no login that is good for the request.
	NeedsSignIn Kind = iota
	// Refused: there is a login, and the server will not have it.
	Refused
	// NeedsClient: the provider wants a client that an admin has registered by hand.
	NeedsClient
	// NeedsSetting: the entry has to change in some other way.
	NeedsSetting
	// Passing: trying again may be enough.
	Passing
)

// Problem is a failure with its next step. It holds no secret.
type Problem struct {
	Kind           Kind
	Reason, Remedy string
	// Issuer is what a provider calls itself, if that is not what was expected.
	Issuer string
}

func problem(kind Kind, remedy, format string, args ...any) *Problem {
	return &Problem{Kind: kind, Reason: strings.TrimSuffix(fmt.Sprintf(format, args...), "."), Remedy: remedy}
}

func (p *Problem) Error() string { return p.Reason + ". " + p.Remedy }

// Unwrap makes a Problem fit to show wherever a fault is.
func (p *Problem) Unwrap() error {
	if p.Kind == Passing {
		return fault.New(fault.Unavailable, "%s", p.Error())
	}
	return fault.New(fault.Conflict, "%s", p.Error())
}

const (
	remedySignIn = "Sign in to the server."
	remedyAgain  = "Sign in again."
	remedyLater  = "Try again in a moment."
	remedyOwner  = "Ask the server's owner to correct its OAuth metadata."
)

func remedyByHand(redirectURI string) string {
	return "Register an app with the provider, with the redirect URI " + redirectURI +
		", and give its id and secret as oauth.clientId and oauth.clientSecret. Or use a token as an Authorization header."
}

// quote makes a provider's words safe to pass on.
func (s *Service) quote(text string) string {
	return plain.Line(s.options.Redactor.Text(text), 300)
}

// said words an OAuth error, which has a code and perhaps a description.
func (s *Service) said(code, description string) string {
	if description != "" {
		code += ": " + description
	}
	return s.quote(code)
}

// unreached explains a request that got no usable answer.
func (s *Service) unreached(host string, err error) *Problem {
	if known, ok := errors.AsType[*Problem](err); ok {
		return known
	}
	// The outer errors repeat the URL, which may hold a credential.
	return problem(Passing, remedyLater, "No usable answer came from %s: %s", s.quote(host), s.quote(fault.Root(err).Error()))
}
