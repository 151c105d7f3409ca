package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/store"
)

// verdict is how the server took a token, on any connection. One that it refused though it was
// new is not refreshed until some time, as doing so at every call would only wear out the provider.
type verdict struct {
	version string
	// until is zero for a token that has worked.
	until time.Time
}

// Transport gives an account's requests their token, and turns the want of one
// into a *Problem. It must be sent requests for the server's own origin only.
func (s *Service) Transport(a Account, next http.RoundTripper) http.RoundTripper {
	switch {
	case !Possible(&a.Spec.Entry):
		return next
	case a.Spec.Auth == config.AuthOAuth:
		return &bearer{Service: s, account: a, next: next}
	}
	return &detector{s, a, next}
}

// detector notices that a server with no OAuth settings offers a sign-in.
type detector struct {
	*Service
	account Account
	next    http.RoundTripper
}

func (d *detector) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	c := challengeOf(response)
	if c.metadataURL == "" {
		// A flaw in the metadata is for the sign-in to explain. Only its absence counts here.
		_, err := d.visit(d.account.Spec, false).discover(request.Context(), c)
		if p, flawed := errors.AsType[*Problem](err); flawed && (p == errNoMetadata || p.Kind == Passing) {
			return response, nil
		}
	}
	d.challenges.Store(d.account.entry(), c)
	discard(response)
	return nil, problem(NeedsSignIn, remedySignIn, "The server asks for a sign-in")
}

// bearer sends the account's token.
type bearer struct {
	*Service
	account Account
	next    http.RoundTripper
	// accepted is the last login that the server took here, which spares noting a verdict at each request.
	accepted atomic.Pointer[login]
}

func (b *bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	l, err := b.current(ctx)
	for again := false; ; again = true {
		if err = usable(l, err); err != nil {
			return nil, err
		}
		response, failure := b.send(request, l)
		if failure != nil {
			return nil, failure
		} else if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
			if b.accepted.Swap(l) != l {
				b.note(l, time.Time{})
			}
			return response, nil
		}
		c := challengeOf(response)
		if c.failure == "insufficient_scope" {
			discard(response)
			return nil, b.lacksScope(ctx, l, c.scopes)
		} else if response.StatusCode == http.StatusForbidden {
			return response, nil
		}
		discard(response)
		b.challenges.Store(b.account.entry(), c)
		if again {
			// A token that has worked for a quicker request has only ended, and the next one may.
			if last, _ := b.verdicts.Load(l.Account); last != (verdict{version: l.Version}) {
				b.note(l, time.Now().Add(time.Minute))
			}
			return nil, errRefused
		}
		// A 401 says that the request did not run, so it may be sent once more.
		l, err = b.replace(ctx, l)
	}
}

// note keeps a verdict, unless its token has been replaced meanwhile.
func (b *bearer) note(l *login, until time.Time) {
	if now := b.cached(b.account); now != nil && now.Version == l.Version {
		b.verdicts.Store(l.Account, verdict{l.Version, until})
	}
}

var errRefused = problem(Refused, "Sign in again. If that does not help, check oauth.scope and oauth.resource.",
	"The server refuses the token that its provider issued")

func usable(l *login, err error) error {
	_, explained := errors.AsType[*Problem](err)
	switch {
	case explained:
		return err
	case err != nil:
		return problem(Passing, remedyLater, "The login is not at hand: %v", err)
	case l == nil:
		return problem(NeedsSignIn, remedySignIn, "Not signed in")
	case l.Lost != "":
		return problem(NeedsSignIn, remedyAgain, "%s", l.Lost)
	}
	return nil
}

// current returns the login, having refreshed a token that would not outlive its journey.
func (b *bearer) current(ctx context.Context) (l *login, err error) {
	if l = b.cached(b.account); l == nil || l.Lost != "" {
		l, err = b.reload(ctx, b.account.name()) // another process may have signed in
	}
	if l == nil || !l.due(20, 5*time.Second) {
		return l, err
	}
	next, err := b.renew(ctx, b.account, l)
	if err != nil && time.Now().Before(l.Expires) {
		return l, nil
	}
	return next, err
}

// replace returns the login to try after one that got a 401.
func (b *bearer) replace(ctx context.Context, stale *login) (*login, error) {
	l, err := b.reload(ctx, stale.Account)
	if l == nil || l.Version != stale.Version || l.Lost != "" {
		return l, err
	} else if l.Refresh == "" {
		return nil, problem(NeedsSignIn, remedyAgain, reasonExpired)
	}
	last, _ := b.verdicts.Load(l.Account)
	if r, _ := last.(verdict); r.version == l.Version && time.Now().Before(r.until) {
		return nil, errRefused
	}
	return b.renew(ctx, b.account, l)
}

func (b *bearer) send(request *http.Request, l *login) (_ *http.Response, err error) {
	signed := *request
	signed.Header = request.Header.Clone()
	signed.Header["Authorization"] = []string{"Bearer " + l.Access}
	if request.GetBody != nil {
		if signed.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return b.next.RoundTrip(&signed)
}

// lacksScope notes the scopes for the next sign-in, unless the last one asked for them in vain.
func (b *bearer) lacksScope(ctx context.Context, l *login, scopes []string) error {
	const mostScopes = 100
	named := b.quote(strings.Join(scopes, " "))
	wanted := slices.DeleteFunc(scopes[:min(len(scopes), mostScopes)], func(scope string) bool { return slices.Contains(l.Asked, scope) })
	if len(wanted) == 0 {
		return problem(Refused, "Check what the account may do at the provider, and oauth.scope. Then sign in again.",
			"%s", strings.TrimSuffix("The server wants more scope than the provider granted: "+named, ": "))
	}
	changed, err := revise(ctx, b.db, store.KindLogin, l.Account, func(l *login) bool {
		before := len(l.Wanted)
		l.Wanted = union(l.Wanted, wanted)
		return len(l.Wanted) > before && before < mostScopes
	})
	if changed {
		_, err = b.reload(ctx, l.Account)
		b.options.Changed(b.account, nil)
	}
	b.report(b.account, err)
	return problem(NeedsSignIn, "Sign in again to grant it.", "The server wants more scope: %s", named)
}

// discard frees a response's connection for the next request.
func discard(response *http.Response) {
	if response.ContentLength >= 0 {
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
	}
	_ = response.Body.Close()
}
