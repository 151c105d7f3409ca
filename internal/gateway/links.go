package gateway

import (
	"context"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
)

// LoginLink returns a one-time link on which a user chooses a password. With
// no user named, it is for the actor.
func (g *Gateway) LoginLink(ctx context.Context, actor auth.User, user string) (link string, err error) {
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		whom := actor
		if user != "" {
			if whom, err = g.options.Auth.User(ctx, user); err != nil {
				return "", err
			} else if whom.Disabled {
				return "", fault.New(fault.Conflict, "%s is disabled, and could not use a link.", whom.Name)
			}
		}
		token, err := g.options.Auth.NewLink(ctx, whom.ID)
		link = g.BaseURL() + "/login/link?token=" + token
		return "Made a sign-in link for " + whom.Name, err
	})
	return link, err
}
