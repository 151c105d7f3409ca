package auth

import (
	"context"
	"time"

	"mcpconsole/store"
)

// APIToken describes a token for /api/v1, or one for /metrics. The token itself is not kept.
type APIToken struct {
	store.Credential
	Metrics bool `json:"metrics,omitzero"`
}

// UpdateUser stores a user's role and whether they are disabled. Disabling
// ends their sign-ins and links, so that enabling does not bring those back.
func (s *Service) UpdateUser(ctx context.Context, user User) error {
	if user.Disabled {
		if err := s.store.DeleteCredentials(ctx, user.ID, store.Browser, store.Link); err != nil {
			return err
		}
	}
	return s.store.UpdateUser(ctx, user.ID, user.Role, user.Disabled)
}

// DeleteUser removes a user who has been disabled.
func (s *Service) DeleteUser(ctx context.Context, userID string) error {
	heir, err := s.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	return s.store.DeleteUser(ctx, userID, heir.ID)
}

// ClearPassword leaves a user with no password, sign-in or link.
func (s *Service) ClearPassword(ctx context.Context, userID string) error {
	return s.store.SetPassword(ctx, userID, "")
}

// SignOutEverywhere ends a user's sign-ins, links and API tokens.
func (s *Service) SignOutEverywhere(ctx context.Context, userID string) error {
	return s.store.DeleteCredentials(ctx, userID, store.Browser, store.Link, store.API, store.Metrics)
}

// NewAPIToken returns a token for /api/v1 that acts as the user. A lifetime of zero has no end.
func (s *Service) NewAPIToken(ctx context.Context, userID, name string, lifetime time.Duration) (string, error) {
	return s.issue(ctx, store.API, userID, name, lifetime)
}

// NewMetricsToken returns a token for /metrics, which works while the user is an admin.
func (s *Service) NewMetricsToken(ctx context.Context, userID, name string, lifetime time.Duration) (string, error) {
	return s.issue(ctx, store.Metrics, userID, name, lifetime)
}

// FromMetricsToken returns the admin that a metrics token belongs to.
func (s *Service) FromMetricsToken(ctx context.Context, token string) (User, error) {
	user, _, err := s.verify(ctx, token, store.Metrics)
	if err == nil && !user.IsAdmin() {
		return User{}, errUnknownToken
	}
	return user, err
}

// APITokens lists everyone's that have not expired, oldest first, with those for /metrics last.
func (s *Service) APITokens(ctx context.Context) (tokens []APIToken, _ error) {
	for _, kind := range []store.CredentialKind{store.API, store.Metrics} {
		rows, err := s.store.Credentials(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			tokens = append(tokens, APIToken{row, kind == store.Metrics})
		}
	}
	return tokens, nil
}

// RevokeAPIToken deletes a token that APITokens listed.
func (s *Service) RevokeAPIToken(ctx context.Context, token APIToken) error {
	return s.store.DeleteCredential(ctx, token.ID)
}
