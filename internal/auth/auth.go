// Package auth decides who someone is: users, passwords, sign-in links and the
// tokens of browsers and of the CLI. What they may do is the gateway's business.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// User is someone who may sign in.
type User struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Role     string `json:"role"`
	Disabled bool   `json:"disabled"`
	// HasPassword is false until an invitation or a reset link is used.
	HasPassword bool      `json:"hasPassword"`
	Created     time.Time `json:"created"`
}

// IsAdmin reports whether the user manages the console.
func (u User) IsAdmin() bool { return u.Role == config.RoleAdmin && !u.Disabled }

// Standing is "disabled", "active", or "invited" for someone who has yet to choose a password.
func (u User) Standing() string {
	switch {
	case u.Disabled:
		return "disabled"
	case u.HasPassword:
		return "active"
	}
	return "invited"
}

// Service is safe for concurrent use.
type Service struct {
	store    *store.Store
	failures throttle
}

// New returns the service, having created the first admin if there is no user yet.
func New(ctx context.Context, db *store.Store) (*Service, error) {
	s := &Service{store: db}
	users, err := db.Users(ctx)
	if err == nil && len(users) == 0 {
		err = db.AddUser(ctx, store.User{ID: NewID("u"), Name: "admin", Role: config.RoleAdmin, Created: time.Now()})
	}
	if errors.Is(err, store.ErrNameTaken) { // by a replica that started at the same moment
		err = nil
	}
	return s, err
}

// NewID returns a random id that is safe in URLs, element ids and expressions.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:16]) }

// NewToken returns a bearer token and the hash to store for it.
func NewToken(prefix string) (token, hash string) {
	token = prefix + "_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	return token, Hash(token)
}

// Hash is the stored form of a token.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func public(u store.User) User {
	return User{ID: u.ID, Name: u.Name, Role: u.Role, Disabled: u.Disabled, HasPassword: u.PasswordHash != "", Created: u.Created}
}

func normalName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

var userName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]*$`)

// AddUser creates a user with no password.
func (s *Service) AddUser(ctx context.Context, name, role string) (User, error) {
	u := store.User{ID: NewID("u"), Name: normalName(name), Role: role, Created: time.Now()}
	if !userName.MatchString(u.Name) || utf8.RuneCountInString(u.Name) > 64 {
		return User{}, fault.Field("name", "A user name has up to 64 letters, digits and . _ @ + -, with no spaces.")
	}
	_, err := s.store.User(ctx, u.Name) // which also finds a user whose id this is
	if errors.Is(err, store.ErrNotFound) {
		err = s.store.AddUser(ctx, u)
	} else if err == nil {
		err = store.ErrNameTaken
	}
	if errors.Is(err, store.ErrNameTaken) {
		return User{}, fault.Field("name", "There is already a user named %q.", u.Name)
	}
	return public(u), err
}

// User finds a user by id or name.
func (s *Service) User(ctx context.Context, idOrName string) (User, error) {
	u, err := s.store.User(ctx, normalName(idOrName))
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "There is no user named %q.", idOrName)
	}
	return public(u), err
}

// Users lists everyone, oldest first.
func (s *Service) Users(ctx context.Context) ([]User, error) {
	rows, err := s.store.Users(ctx)
	users := make([]User, len(rows))
	for i, row := range rows {
		users[i] = public(row)
	}
	return users, err
}

// FirstAdmin returns the longest-standing admin who is not disabled.
func (s *Service) FirstAdmin(ctx context.Context) (User, error) {
	users, err := s.Users(ctx)
	for _, u := range users {
		if u.IsAdmin() {
			return u, nil
		}
	}
	return User{}, errors.Join(err, errors.New("there is no admin"))
}
