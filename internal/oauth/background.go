package oauth

import (
	"context"
	"sync"
	"time"

	"mcpconsole/internal/config"
)

// Track names the entries whose logins KeepFresh looks after.
func (s *Service) Track(specs []*config.Resolved) {
	s.tracked.Clear()
	for _, spec := range specs {
		if spec.Auth == config.AuthOAuth {
			s.tracked.Store(Account{Spec: spec}.Server(), spec)
		}
	}
}

// KeepFreshFor says whose personal logins KeepFresh looks after. Anyone else's is refreshed only by a call.
func (s *Service) KeepFreshFor(active func(user string) bool) { s.active.Store(&active) }

func (s *Service) unattended(l *login) bool {
	active := s.active.Load()
	return l.User != "" && active != nil && !(*active)(l.User)
}

// attempt is when a version of a login may next be refreshed, and the pause before that.
type attempt struct {
	next  time.Time
	pause time.Duration
}

// KeepFresh refreshes tokens shortly before they expire, until ctx ends.
func (s *Service) KeepFresh(ctx context.Context) {
	var refreshes sync.WaitGroup
	defer refreshes.Wait()
	attempts := map[string]attempt{}
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		stillDue := map[string]attempt{}
		for _, value := range s.logins.Range {
			l := value.(*login)
			spec, tracked := s.tracked.Load(l.Server)
			if !tracked || !l.due(5, 5*time.Minute) || s.unattended(l) {
				continue
			}
			a, last := AccountOf(spec.(*config.Resolved), l.User), attempts[l.Version]
			if a.name() == l.Account && time.Now().After(last.next) {
				last.pause = min(max(2*last.pause, time.Second), 10*time.Minute)
				last.next = time.Now().Add(last.pause)
				refreshes.Go(func() {
					_, err := s.renew(ctx, a, l)
					s.report(a, err)
				})
			}
			stillDue[l.Version] = last
		}
		attempts = stillDue
	}
}
