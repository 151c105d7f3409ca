package auth

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// How long a browser stays signed in, and how long a sign-in link works.
const (
	BrowserLifetime = 30 * 24 * time.Hour
	LinkLifetime    = 24 * time.Hour
)

// LocalTokenFile holds the credential of the local CLI, in the home folder.
const LocalTokenFile = "cli-token"

var errUnknownToken = fault.New(fault.Unauthorized, "The credential is missing, wrong, expired or revoked.")

func (s *Service) issue(ctx context.Context, kind store.CredentialKind, userID, name string, lifetime time.Duration) (string, error) {
	token, hash := NewToken("mcc" + string(kind))
	c := store.Credential{ID: NewID("t"), Hash: hash, Kind: kind, UserID: userID, Name: name, Created: time.Now()}
	if lifetime > 0 {
		c.Expires = c.Created.Add(lifetime)
	}
	return token, s.store.AddCredential(ctx, c)
}

func (s *Service) verify(ctx context.Context, token string, kinds ...store.CredentialKind) (User, store.Credential, error) {
	c, err := s.store.Credential(ctx, Hash(token))
	if errors.Is(err, store.ErrNotFound) || err == nil && !slices.Contains(kinds, c.Kind) {
		err = errUnknownToken
	}
	if err != nil {
		return User{}, c, err
	}
	var user User
	if c.Kind == store.Local {
		// Whoever reads the home folder owns the console, so this outlasts any one admin.
		user, err = s.FirstAdmin(ctx)
	} else {
		user, err = s.User(ctx, c.UserID)
	}
	if err == nil && user.Disabled {
		return User{}, c, errUnknownToken
	}
	return user, c, err
}

// FromBrowser returns the user that a cookie's token belongs to.
func (s *Service) FromBrowser(ctx context.Context, token string) (User, error) {
	user, _, err := s.verify(ctx, token, store.Browser)
	return user, err
}

// FromBearer returns the user that an API token belongs to.
func (s *Service) FromBearer(ctx context.Context, token string) (User, error) {
	user, _, err := s.verify(ctx, token, store.API, store.Local)
	return user, err
}

// SignOut ends one browser's sign-in.
func (s *Service) SignOut(ctx context.Context, token string) error {
	_, c, err := s.verify(ctx, token, store.Browser)
	if err != nil {
		return err
	}
	return s.store.DeleteCredential(ctx, c.ID)
}

// EnsureLocalToken makes sure that the home folder holds a working credential.
func (s *Service) EnsureLocalToken(ctx context.Context, home string) error {
	path := filepath.Join(home, LocalTokenFile)
	if token, err := os.ReadFile(path); err == nil {
		if _, err := s.FromBearer(ctx, strings.TrimSpace(string(token))); err == nil {
			return nil
		}
	}
	// Deleting the file is how its token is revoked. Those in other replicas' folders stay.
	host, _ := os.Hostname()
	folder := Hash(host + ":" + home)
	old, err := s.store.Credentials(ctx, store.Local)
	for _, c := range old {
		if c.Name == folder || !s.store.Shared() {
			err = errors.Join(err, s.store.DeleteCredential(ctx, c.ID))
		}
	}
	admin, adminErr := s.FirstAdmin(ctx)
	if err := errors.Join(err, adminErr); err != nil {
		return err
	}
	token, err := s.issue(ctx, store.Local, admin.ID, folder, 0)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(token+"\n"), 0o600)
}
