package oauth

import (
	"context"
	"errors"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"mcpconsole/store"
)

const (
	// leaseTime outlasts a token request, so only a process that died loses its lease.
	leaseTime = requestTimeout + 10*time.Second
	leasePoll = 25 * time.Millisecond
)

// renew returns the login that follows stale, which is nil after a sign-out.
// All who ask share one refresh, and it goes on if they stop waiting.
func (s *Service) renew(ctx context.Context, a Account, stale *login) (*login, error) {
	select {
	case result := <-s.flights.DoChan(stale.Version, func() (any, error) { return s.refresh(a, stale.Version) }):
		return result.Val.(*login), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Service) refresh(a Account, version string) (*login, error) {
	s.refreshing.RLock()
	defer s.refreshing.RUnlock()
	l, leased, err := s.lease(a, version)
	if !leased {
		return l, err
	}
	ctx := context.WithoutCancel(s.ctx)
	token, failure := s.requestToken(ctx, a.Spec, &l.grant, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Refresh}})
	var lost *Problem
	if no, denied := errors.AsType[*denial](failure); denied {
		switch disowned := no.ofClient() && l.Client.Kind == dynamic; {
		case disowned:
			s.report(a, s.forgetClient(ctx, a, l.Client.ID))
			fallthrough
		case no.ofGrant():
			lost, failure = problem(NeedsSignIn, remedyAgain, "The provider ended the login (%s)", no.text), nil
		case no.ofClient():
			failure = problem(NeedsSetting, "Check oauth.clientId and oauth.clientSecret. The login is kept.", "The provider does not accept the client (%s)", no.text)
		default:
			failure = problem(NeedsSignIn, remedyAgain, "The provider would not refresh the login (%s)", no.text)
		}
	}
	stored, err := s.release(ctx, l, token, lost)
	if err != nil {
		return nil, err
	}
	now, err := s.reload(ctx, a.name())
	if stored {
		s.options.Changed(a, lost)
	} else if token != nil && now == nil && err == nil {
		// The sign-out that came meanwhile could not know of these tokens.
		late := *l
		late.take(token)
		s.report(a, s.revoke(ctx, a.Spec, &late))
	}
	if failure != nil && stored {
		return nil, failure
	}
	return now, err
}

// lease waits for the sole right to refresh a version, or until that version has been replaced.
func (s *Service) lease(a Account, version string) (l *login, leased bool, err error) {
	for {
		leased, err = revise(s.ctx, s.db, store.KindLogin, a.name(), func(stored *login) bool {
			free := stored.Version == version && stored.Lost == "" && time.Now().After(stored.Lease)
			l, stored.Lease = stored, time.Now().Add(leaseTime)
			return free
		})
		if leased || err != nil {
			return l, leased, err
		}
		if l, err = s.reload(s.ctx, a.name()); l == nil || l.Version != version || l.Lost != "" {
			return l, false, err
		}
		time.Sleep(leasePoll)
	}
}

// release ends a lease and stores its outcome, unless the login has been
// replaced meanwhile. A rotated token exists nowhere else, so it insists.
func (s *Service) release(ctx context.Context, leased *login, token *oauth2.Token, lost *Problem) (stored bool, err error) {
	for {
		stored, err = revise(ctx, s.db, store.KindLogin, leased.Account, func(l *login) bool {
			same := l.Version == leased.Version
			if l.Lease = (time.Time{}); token != nil {
				l.take(token)
			} else if lost != nil {
				l.Access, l.Refresh, l.Lost = "", "", lost.Reason
			}
			return same
		})
		if err == nil || time.Now().After(leased.Lease) {
			return stored, err
		}
		time.Sleep(leasePoll)
	}
}

func (s *Service) report(a Account, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.options.Logger.Warn("cannot look after a login", "server", a.Spec.Name, "error", err)
	}
}
