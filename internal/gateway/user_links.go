package gateway

import (
	"context"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
)

// Link is a one-time link on which a user chooses a password.
type Link struct {
	User string `json:"user"`
	URL  string `json:"url"`
}

func (g *Gateway) newLink(ctx context.Context, user auth.User) (Link, error) {
	token, err := g.options.Auth.NewLink(ctx, user.ID)
	return Link{user.Name, g.BaseURL() + "/login/link?token=" + token}, err
}

func (g *Gateway) linkHolder(ctx context.Context, actor auth.User, idOrName string) (auth.User, error) {
	user, err := g.ownAccount(ctx, actor, idOrName)
	if err == nil && user.Disabled {
		err = fault.New(fault.Conflict, "%s is disabled, and could not use a link.", user.Name)
	}
	return user, err
}

// LoginLink makes a link and leaves the present password working until it is
// used. With no user named, it is for the actor.
func (g *Gateway) LoginLink(ctx context.Context, actor auth.User, idOrName string) (link Link, err error) {
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		user, err := g.linkHolder(ctx, actor, idOrName)
		if err == nil {
			link, err = g.newLink(ctx, user)
		}
		return "Made a sign-in link for " + user.Name, err
	})
	return link, err
}

// ResetPassword ends a user's password, sign-ins and earlier links, and makes a new link.
func (g *Gateway) ResetPassword(ctx context.Context, actor auth.User, idOrName string) (link Link, err error) {
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		user, err := g.linkHolder(ctx, actor, idOrName)
		if err == nil {
			err = g.options.Auth.ClearPassword(ctx, user.ID)
		}
		if err == nil {
			link, err = g.newLink(ctx, user)
		}
		return "Reset the password of " + user.Name, err
	})
	return link, err
}
