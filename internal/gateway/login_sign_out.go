package gateway

import (
	"context"
	"fmt"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/oauth"
)

// SignOut deletes a login, and has the provider revoke it. With reset, the
// console also forgets how it is registered there. The warnings are for the user to see now.
func (g *Gateway) SignOut(ctx context.Context, actor auth.User, name string, reset bool) (warnings []string, err error) {
	var revoke oauth.Revocation
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		s, a, err := g.accountFor(actor, name)
		if err == nil && reset {
			if err = requireAdmin(actor); err == nil {
				err = g.logins.Reset(ctx, a)
			}
		}
		if err == nil {
			revoke, err = g.logins.SignOut(ctx, a)
		}
		switch {
		case err != nil:
			return "", err
		case reset:
			return "Reset the sign-in to " + s.Name, g.refit(ctx, s, a)
		case revoke == nil:
			warnings = []string{"There was no login to end."}
			return "", nil
		}
		return "Signed out of " + s.Name, g.refit(ctx, s, a)
	})
	return append(warnings, g.revoke(ctx, actor, name, revoke)...), err
}

func (g *Gateway) revoke(ctx context.Context, actor auth.User, name string, revoke oauth.Revocation) (warnings []string) {
	if revoke == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if err := revoke(ctx); err != nil {
		g.audit(ctx, actor.Name, fmt.Sprintf("Could not have the provider revoke a login to %s: %v", name, err))
		return []string{fmt.Sprintf("The console has deleted its tokens, but the provider did not revoke them: %v. Withdraw the access at the provider.", err)}
	}
	return nil
}

// revocations are owed to providers, by server. They are made once a change is
// over, as a slow provider must not hold up the others.
type revocations map[string]oauth.Revocation

func (g *Gateway) revokeAll(ctx context.Context, actor auth.User, owed revocations) (warnings []string) {
	for server, revoke := range owed {
		for _, warning := range g.revoke(ctx, actor, server, revoke) {
			warnings = append(warnings, server+": "+warning)
		}
	}
	return warnings
}
