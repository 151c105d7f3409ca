package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// UserInfo is a user with the number of sessions that they own.
type UserInfo struct {
	auth.User
	Sessions int `json:"sessions"`
}

// UserChange is an edit of a user. What is empty is left as it is.
type UserChange struct {
	Role     string `json:"role,omitempty"`
	Disabled *bool  `json:"disabled,omitempty"`
}

// Roles lists the roles that a user can be given.
func (g *Gateway) Roles() []string { return slices.Sorted(maps.Keys(g.state.Load().rules.Roles)) }

// Users lists everyone, oldest first.
func (g *Gateway) Users(ctx context.Context, actor auth.User) ([]UserInfo, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	owned := map[string]int{}
	for _, s := range g.sessions.all() {
		owned[s.row().OwnerID]++
	}
	users, err := g.options.Auth.Users(ctx)
	infos := make([]UserInfo, len(users))
	for i, user := range users {
		infos[i] = UserInfo{user, owned[user.ID]}
	}
	return infos, err
}

func (g *Gateway) userNames(ctx context.Context) (map[string]string, error) {
	users, err := g.options.Auth.Users(ctx)
	names := map[string]string{}
	for _, user := range users {
		names[user.ID] = user.Name
	}
	return names, err
}

// checkRole reads the file first, as the role may just have been written there.
func (g *Gateway) checkRole(ctx context.Context, role string) error {
	if err := g.reload(ctx); err != nil || slices.Contains(g.Roles(), role) {
		return err
	}
	return fault.Field("role", "There is no role %q. The roles are: %s.", role, strings.Join(g.Roles(), ", "))
}

// InviteUser adds a user, by default a member, and returns the link on which they choose a password.
func (g *Gateway) InviteUser(ctx context.Context, actor auth.User, name, role string) (link Link, err error) {
	role = cmp.Or(strings.ToLower(role), config.RoleMember)
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		if err := g.checkRole(ctx, role); err != nil {
			return "", err
		}
		user, err := g.options.Auth.AddUser(ctx, name, role)
		if err == nil {
			link, err = g.newLink(ctx, user)
		}
		if err == nil {
			err = g.loadSessions(ctx)
		}
		return "Invited " + user.Name + " as " + role, err
	})
	return link, err
}

// UpdateUser changes a user's role, or disables or enables them. It binds their
// sessions, streams and held calls before it returns.
func (g *Gateway) UpdateUser(ctx context.Context, actor auth.User, idOrName string, change UserChange) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		before, err := g.options.Auth.User(ctx, idOrName)
		if err != nil {
			return "", err
		}
		after := before
		var notes []string
		if after.Role = cmp.Or(strings.ToLower(change.Role), before.Role); after.Role != before.Role {
			if err := g.checkRole(ctx, after.Role); err != nil {
				return "", err
			}
			notes = append(notes, "Gave "+after.Name+" the role "+after.Role)
		}
		if change.Disabled != nil && *change.Disabled != before.Disabled {
			after.Disabled = *change.Disabled
			notes = append(notes, map[bool]string{true: "Disabled ", false: "Enabled "}[after.Disabled]+after.Name)
		}
		if after == before {
			return "", nil
		}
		return strings.Join(notes, ". "), g.replaceUser(ctx, after)
	})
}

func (g *Gateway) replaceUser(ctx context.Context, user auth.User) error {
	users, err := g.options.Auth.Users(ctx)
	if err != nil {
		return err
	}
	if !user.IsAdmin() && !slices.ContainsFunc(users, func(other auth.User) bool { return other.IsAdmin() && other.ID != user.ID }) {
		return fault.New(fault.Conflict, "%s is the only admin. Give someone else the admin role first.", user.Name)
	}
	if err := g.options.Auth.UpdateUser(ctx, user); err != nil {
		return err
	}
	return g.loadUsers(ctx)
}

// loadUsers is loadSessions, after which the status connections may be another admin's.
func (g *Gateway) loadUsers(ctx context.Context) error {
	if err := g.loadSessions(ctx); err != nil {
		return err
	}
	first, err := g.options.Auth.FirstAdmin(ctx)
	if err != nil || first.ID == g.state.Load().owner {
		return err
	}
	return g.reapply(ctx)
}

// ownAccount finds a user whom the actor oversees. No name means the actor.
func (g *Gateway) ownAccount(ctx context.Context, actor auth.User, idOrName string) (auth.User, error) {
	user, err := g.options.Auth.User(ctx, cmp.Or(idOrName, actor.ID))
	if !oversees(actor, user.ID) {
		return auth.User{}, errAdminOnly
	}
	return user, err
}

// SignOutEverywhere ends a user's sign-ins, links and API tokens. Members may do it for themselves.
func (g *Gateway) SignOutEverywhere(ctx context.Context, actor auth.User, idOrName string) error {
	return g.change(ctx, actor, func(ctx context.Context) (string, error) {
		user, err := g.ownAccount(ctx, actor, idOrName)
		if err != nil {
			return "", err
		}
		return "Signed " + user.Name + " out everywhere", g.options.Auth.SignOutEverywhere(ctx, user.ID)
	})
}
