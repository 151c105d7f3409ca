package oauth

import (
	"context"
	"errors"
	"sync"

	"mcpconsole/internal/config"
	"mcpconsole/store"
)

// Revocation ends tokens that are no longer stored. Its error says why the provider did not.
type Revocation func(ctx context.Context) error

// SignOut deletes an account's login. revoke is nil if there was none.
func (s *Service) SignOut(ctx context.Context, a Account) (revoke Revocation, err error) {
	return s.remove(ctx, a.Spec, []string{a.name()})
}

// SignOutAll deletes every login to a server, also those made at an earlier
// URL. spec, which may be nil, has the settings for reaching their provider.
func (s *Service) SignOutAll(ctx context.Context, server string, spec *config.Resolved) (Revocation, error) {
	logins, err := readAll[*login](ctx, s.db, store.KindLogin)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, l := range logins {
		if l.Server == server {
			names = append(names, l.Account)
		}
	}
	return s.remove(ctx, spec, names)
}

// SignOutUser deletes a user's personal logins, and returns their revocations by server.
func (s *Service) SignOutUser(ctx context.Context, user string) (map[string]Revocation, error) {
	logins, err := readAll[*login](ctx, s.db, store.KindLogin)
	if err != nil {
		return nil, err
	}
	names, revocations := map[string][]string{}, map[string]Revocation{}
	for _, l := range logins {
		if l.User == user {
			names[l.Server] = append(names[l.Server], l.Account)
		}
	}
	for server := range names {
		tracked, _ := s.tracked.Load(server)
		spec, _ := tracked.(*config.Resolved)
		if revocations[server], err = s.remove(ctx, spec, names[server]); err != nil {
			break
		}
	}
	return revocations, err
}

func (s *Service) remove(ctx context.Context, spec *config.Resolved, names []string) (Revocation, error) {
	var taken []*login
	for _, name := range names {
		l, found, err := decode[*login](s.db.TakeSealed(ctx, store.KindLogin, name))
		if _, reloadErr := s.reload(ctx, name); err != nil || reloadErr != nil {
			return nil, errors.Join(err, reloadErr)
		} else if found {
			taken = append(taken, l)
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	return func(ctx context.Context) error {
		var all sync.WaitGroup
		failures := make([]error, len(taken))
		for i, l := range taken {
			own := spec
			if spec != nil && (Account{spec, l.User}).name() != l.Account {
				own = nil
			}
			all.Go(func() { failures[i] = s.revoke(ctx, own, l) })
		}
		all.Wait()
		return errors.Join(failures...)
	}, nil
}
