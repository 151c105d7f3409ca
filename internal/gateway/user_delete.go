package gateway

import (
	"context"
	"errors"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
)

// DeleteUser removes a user with their sessions, chats, tokens, saved approvals and
// personal logins. The logs keep what they did. warnings name what a provider did not revoke.
func (g *Gateway) DeleteUser(ctx context.Context, actor auth.User, idOrName string) (warnings []string, err error) {
	var personal revocations
	ofChats := revocations{}
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		user, err := g.options.Auth.User(ctx, idOrName)
		if err != nil {
			return "", err
		} else if user.ID == actor.ID {
			return "", fault.New(fault.Conflict, "You cannot delete yourself. Ask another admin.")
		}
		// Disabling comes first: it stops all that is theirs, and is where a failure below leaves them.
		user.Disabled = true
		if err := g.replaceUser(ctx, user); err != nil {
			return "", err
		}
		if personal, err = g.logins.SignOutUser(ctx, user.ID); err != nil {
			return "", err
		}
		for _, s := range g.sessions.all() {
			if s.row().OwnerID == user.ID {
				err = errors.Join(err, g.removeSession(ctx, actor, s, ofChats))
			}
		}
		if err != nil {
			return "", err
		}
		if err := g.options.Auth.DeleteUser(ctx, user.ID); err != nil {
			return "", err
		}
		g.offered.Notify()
		return "Deleted the user " + user.Name, g.loadGrants(ctx)
	})
	return append(g.revokeAll(ctx, actor, personal), g.revokeAll(ctx, actor, ofChats)...), err
}
