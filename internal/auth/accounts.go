package auth

import (
	"context"

	"mcpconsole/store"
)

// APIToken describes a token for /api/v1. The token itself is not kept.
type APIToken = store.Credential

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

// ClearPassword leaves a user with no password, sign-in or link.
func (s *Service) ClearPassword(ctx context.Context, userID string) error {
	return s.store.SetPassword(ctx, userID, "")
}

// SignOutEverywhere ends a user's sign-ins, links and API tokens.
func (s *Service) SignOutEverywhere(ctx context.Context, userID string) error {
	return s.store.DeleteCredentials(ctx, userID, store.Browser, store.Link, store.API)
}

// NewAPIToken returns a token for /api/v1 that acts as the user.
func (s *Service) NewAPIToken(ctx context.Context, userID, name string) (string, error) {
	return s.issue(ctx, store.API, userID, name, 0)
}

// APITokens lists everyone's, oldest first.
func (s *Service) APITokens(ctx context.Context) ([]APIToken, error) {
	return s.store.Credentials(ctx, store.API)
}

// RevokeAPIToken deletes a token that APITokens listed.
func (s *Service) RevokeAPIToken(ctx context.Context, token APIToken) error {
	return s.store.DeleteCredential(ctx, token.ID)
}
