package gateway

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
)

// APIToken describes a token by which the CLI or a script acts as its owner.
type APIToken struct {
	auth.APIToken
	Owner string `json:"owner"`
}

// Reaches names the path at which the token is accepted.
func (t APIToken) Reaches() string {
	if t.Metrics {
		return "/metrics"
	}
	return "/api/v1"
}

// NewAPIToken holds a token, which is shown only this once.
type NewAPIToken struct {
	Name    string    `json:"name"`
	Owner   string    `json:"owner"`
	Token   string    `json:"token"`
	URL     string    `json:"url"`
	Metrics bool      `json:"metrics,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// TokenOptions describe a new API token.
type TokenOptions struct {
	Name string `json:"name"`
	// User is empty for the caller.
	User string `json:"user,omitempty"`
	// ExpiresIn is a span such as 90d or 12h. Without one, the token does not expire.
	ExpiresIn string `json:"expiresIn,omitempty"`
	// Metrics makes a token that reaches /metrics and nothing else.
	Metrics bool `json:"metrics,omitzero"`
}

func parseLifetime(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 3650
	lifetime, _ := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		days, _ := strconv.ParseUint(count, 10, 16)
		lifetime = time.Duration(days) * day
	}
	if text != "" && (lifetime < time.Second || lifetime > longest*day) {
		return 0, fault.Field("expiresIn", "A token's life is a span such as 90d or 12h, from 1s to %dd, not %q.", longest, text)
	}
	return lifetime, nil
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
	if name == "" || name != plain.Line(name, len(name)) || utf8.RuneCountInString(name) > longest {
		return fault.Field("name", "Give the %s a name of up to %d characters, on one line.", kind, longest)
	}
	return nil
}

// CreateAPIToken makes a token for the actor or, if an admin names one, for another user.
func (g *Gateway) CreateAPIToken(ctx context.Context, actor auth.User, o TokenOptions) (created NewAPIToken, err error) {
	name := strings.TrimSpace(o.Name)
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		owner, err := g.ownAccount(ctx, actor, o.User)
		lifetime, lifetimeErr := parseLifetime(o.ExpiresIn)
		tokens, tokensErr := g.APITokens(ctx, actor)
		if err := cmp.Or(err, tokensErr, checkLabel("token", name), lifetimeErr); err != nil {
			return "", err
		}
		if slices.ContainsFunc(tokens, func(t APIToken) bool { return t.UserID == owner.ID && strings.EqualFold(t.Name, name) }) {
			return "", &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already an API token named " + name + "."}
		}
		issue, kind := g.options.Auth.NewAPIToken, "API"
		if o.Metrics {
			if issue, kind = g.options.Auth.NewMetricsToken, "metrics"; !owner.IsAdmin() {
				return "", fault.New(fault.Forbidden, "Metrics name every server, so only an admin can own a metrics token.")
			}
		}
		created = NewAPIToken{Name: name, Owner: owner.Name, URL: g.BaseURL(), Metrics: o.Metrics}
		if lifetime > 0 {
			created.Expires = time.Now().Add(lifetime).Truncate(time.Second)
		}
		created.Token, err = issue(ctx, owner.ID, name, lifetime)
		return "Created the " + kind + " token " + name + " for " + owner.Name, err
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
