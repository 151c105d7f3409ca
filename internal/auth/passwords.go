package auth

import (
	"context"
	"errors"
	"sync"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// MinPasswordLength counts characters.
const MinPasswordLength = 8

// decoyHash is compared when there is no such user, so that the answer takes as long.
var decoyHash = sync.OnceValue(func() []byte {
	hash, _ := bcrypt.GenerateFromPassword([]byte(NewID("decoy")), bcrypt.DefaultCost)
	return hash
})

var errSpentLink = fault.New(fault.Unauthorized, "This sign-in link has expired or was already used. Run `console login-link` for a new one, or ask an admin.")

// SignIn checks a password and returns a browser token.
func (s *Service) SignIn(ctx context.Context, name, password string) (string, error) {
	user, err := s.checkPassword(ctx, normalName(name), password)
	if err != nil {
		return "", err
	}
	return s.issue(ctx, store.Browser, user.ID, "", BrowserLifetime)
}

// FromPassword returns the user whose name and password these are.
func (s *Service) FromPassword(ctx context.Context, name, password string) (User, error) {
	user, err := s.checkPassword(ctx, normalName(name), password)
	if err != nil {
		return User{}, err
	}
	return public(user), nil
}

func (s *Service) checkPassword(ctx context.Context, name, password string) (store.User, error) {
	user, err := s.store.User(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return user, err
	}
	limits := allowances(name, addressFrom(ctx))
	if !s.failures.admit(limits) {
		return user, fault.New(fault.Limit, "Too many wrong passwords: the limit is 10 a minute for a name from one address, and 50 for either alone. Try again in a minute.")
	}
	hash := []byte(user.PasswordHash)
	if len(hash) == 0 {
		hash = decoyHash()
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(password)) != nil || user.Disabled {
		return user, fault.New(fault.Unauthorized, "The user name or the password is wrong.")
	}
	s.failures.refund(limits)
	return user, nil
}

// NewLink returns the token of a one-time link on which the user chooses a password.
func (s *Service) NewLink(ctx context.Context, userID string) (string, error) {
	return s.issue(ctx, store.Link, userID, "", LinkLifetime)
}

// LinkUser says whom a link is for, without using it up.
func (s *Service) LinkUser(ctx context.Context, link string) (User, error) {
	user, _, err := s.verify(ctx, link, store.Link)
	return user, spent(err)
}

// UseLink spends a link, sets its user's password and returns a browser token.
func (s *Service) UseLink(ctx context.Context, link, password string) (string, error) {
	user, c, err := s.verify(ctx, link, store.Link)
	if err != nil {
		return "", spent(err)
	}
	hash, err := hashPassword(password)
	if err != nil {
		return "", err
	}
	if err := s.store.DeleteCredential(ctx, c.ID); err != nil {
		return "", spent(err)
	}
	return s.replacePassword(ctx, user, hash)
}

// ChangePassword signs the user out of every browser and returns a token for this one.
func (s *Service) ChangePassword(ctx context.Context, user User, current, next string) (string, error) {
	if _, err := s.checkPassword(ctx, user.Name, current); fault.Is(err, fault.Unauthorized) {
		return "", fault.Field("current", "That is not your current password.")
	} else if err != nil {
		return "", err
	}
	hash, err := hashPassword(next)
	if err != nil {
		return "", err
	}
	return s.replacePassword(ctx, user, hash)
}

func (s *Service) replacePassword(ctx context.Context, user User, hash string) (string, error) {
	if err := s.store.SetPassword(ctx, user.ID, hash); err != nil {
		return "", err
	}
	if err := s.store.AddEvent(ctx, user.Name, "Chose a new password"); err != nil {
		return "", err
	}
	return s.issue(ctx, store.Browser, user.ID, "", BrowserLifetime)
}

func spent(err error) error {
	if errors.Is(err, errUnknownToken) || errors.Is(err, store.ErrNotFound) {
		return errSpentLink
	}
	return err
}

func hashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPasswordLength {
		return "", fault.Field("password", "Use at least %d characters.", MinPasswordLength)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) {
		err = fault.Field("password", "Use at most 72 bytes.")
	}
	return string(hash), err
}
