package upstream

import (
	"mcpconsole/internal/config"
	"mcpconsole/internal/oauth"
)

// loginFailure explains a request that was not sent, or was refused, for want of a login.
func loginFailure(p *oauth.Problem) *Failure {
	f := failf(ActionSignIn, p.Remedy, "%s", p.Reason).as(kindRejected)
	switch p.Kind {
	case oauth.NeedsSignIn:
		f.State = AwaitingAuth
	case oauth.Refused:
		f.State = AuthFailed
	case oauth.NeedsClient, oauth.NeedsSetting:
		f.State, f.Action = AuthFailed, ActionEdit
	case oauth.Passing:
		f.Action, f.Remedy, f.kind = ActionReconnect, "The login is kept, and the console tries again by itself.", kindDown
	}
	return f
}

// slotUser is whose login a slot uses, if each user has their own.
func (s *Server) slotUser(key string, party Party) string {
	if key == "" {
		return s.manager.settings.Load().Owner
	}
	return party.User
}

// lacksOwnersLogin reports whether each user has their own login, and the status connection has none.
func (s *Server) lacksOwnersLogin() bool {
	spec, logins := s.spec(), s.manager.options.Logins
	return perRequester(spec) && spec.Auth == config.AuthOAuth && logins != nil &&
		!logins.Login(oauth.AccountOf(spec, s.manager.settings.Load().Owner)).SignedIn
}

// slotsOf calls visit, under the server's lock, for each slot that uses an account's login.
func (s *Server) slotsOf(a oauth.Account, visit func(*slot)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		if a.User == "" || a.User == sl.dialer.user {
			visit(sl)
		}
	}
}

// LoginChanged ends the connections that were made with an account's last
// login, since a server may tie its sessions to who opened them.
func (s *Server) LoginChanged(a oauth.Account) {
	s.slotsOf(a, func(sl *slot) {
		if c := sl.conn.Load(); c != nil {
			c.ending.Store(true) // so that the very next call waits for the new connection
		}
		s.restartLocked(sl)
	})
}

// LoginLost lets the state say so before any call has to fail.
func (s *Server) LoginLost(a oauth.Account, p *oauth.Problem) {
	var slots []*slot
	s.slotsOf(a, func(sl *slot) { slots = append(slots, sl) })
	for _, sl := range slots {
		sl.report(loginFailure(p).Status)
	}
}
