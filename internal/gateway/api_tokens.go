package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
)

// APIToken describes a token by which the CLI or a script acts as its owner.
type APIToken struct {
	auth.APIToken
	Owner string `json:"owner"`
}

// NewAPIToken holds a token, which is shown only this once.
type NewAPIToken struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
	Token string `json:"token"`
	URL   string `json:"url"`
}

// APITokens lists the actor's tokens, or for an admin everyone's.
func (g *Gateway) APITokens(ctx context.Context, actor auth.User) ([]APIToken, error) {
	rows, err := g.options.Auth.APITokens(ctx)
	owners, ownersErr := g.userNames(ctx)
	tokens := []APIToken{}
	for _, row := range rows {
		if oversees(actor, row.UserID) {
			tokens = append(tokens, APIToken{row, owners[row.UserID]})
		}
	}
	return tokens, cmp.Or(err, ownersErr)
}

// checkLabel checks the name of a session or a token.
func checkLabel(kind, name string) error {
	const longest = 100
	if name == "" || name != plain.Line(name, longest) {
		return fault.Field("name", "Give the %s a name of up to %d characters, on one line.", kind, longest)
	}
	return nil
}

// CreateAPIToken makes a token for the actor or, if an admin names one, for another user.
func (g *Gateway) CreateAPIToken(ctx context.Context, actor auth.User, user, name string) (created NewAPIToken, err error) {
	name = strings.TrimSpace(name)
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		owner, err := g.ownAccount(ctx, actor, user)
		tokens, tokensErr := g.APITokens(ctx, actor)
		if err := cmp.Or(err, tokensErr, checkLabel("token", name)); err != nil {
			return "", err
		}
		if slices.ContainsFunc(tokens, func(t APIToken) bool { return t.UserID == owner.ID && strings.EqualFold(t.Name, name) }) {
			return "", &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already an API token named " + name + "."}
		}
		created = NewAPIToken{Name: name, Owner: owner.Name, URL: g.BaseURL()}
		created.Token, err = g.options.Auth.NewAPIToken(ctx, owner.ID, name)
		return "Created the API token " + name + " for " + owner.Name, err
	})
	return created, err
}

// RevokeAPIToken deletes a token, by its id or, if it is the actor's own, by its name.
func (g *Gateway) RevokeAPIToken(ctx context.Context, actor auth.User, idOrName string) error {
	return g.change(ctx, actor, func(ctx context.Context) (string, error) {
		tokens, err := g.APITokens(ctx, actor)
		if err != nil {
			return "", err
		}
		for _, token := range tokens {
			if token.ID == idOrName || token.UserID == actor.ID && strings.EqualFold(token.Name, idOrName) {
				return "Revoked the API token " + token.Name + " of " + token.Owner, g.options.Auth.RevokeAPIToken(ctx, token.APIToken)
			}
		}
		return "", fault.New(fault.NotFound, "No API token has the id %q, and none of yours has that name.", idOrName)
	})
}
