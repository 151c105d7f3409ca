package store

import (
	"context"
	"errors"
	"time"
)

// User is someone who signs in to the console.
type User struct {
	ID           string
	Name         string
	Role         string
	PasswordHash string
	Disabled     bool
	Created      time.Time
}

func userColumns(u *User) []any {
	return []any{&u.ID, &u.Name, &u.Role, &u.PasswordHash, &u.Disabled, (*stamp)(&u.Created)}
}

const selectUsers = `SELECT id, name, role, password_hash, disabled, created_at FROM users`

// ErrNameTaken reports that another user has the name.
var ErrNameTaken = errors.New("the name is taken")

// AddUser stores a new user.
func (s *Store) AddUser(ctx context.Context, u User) error {
	err := s.writeOne(ctx, `
		INSERT INTO users (id, name, role, password_hash, disabled, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (name) DO NOTHING`, u.ID, u.Name, u.Role, u.PasswordHash, u.Disabled, millis(u.Created))
	if errors.Is(err, ErrNotFound) {
		return ErrNameTaken
	}
	return err
}

// UpdateUser sets a user's role and whether they are disabled.
func (s *Store) UpdateUser(ctx context.Context, id, role string, disabled bool) error {
	return s.writeOne(ctx, `UPDATE users SET role = $2, disabled = $3 WHERE id = $1`, id, role, disabled)
}

// DeleteUser removes a user with all that refers to them. The credentials of home folders pass to the heir.
func (s *Store) DeleteUser(ctx context.Context, id, heir string) error {
	return s.write(ctx,
		stmt(`UPDATE credentials SET user_id = $2 WHERE user_id = $1 AND kind = $3`, id, heir, Local),
		stmt(`DELETE FROM users WHERE id = $1`, id))
}

// SetPassword replaces a password, and ends the user's browser sign-ins and links.
func (s *Store) SetPassword(ctx context.Context, id, hash string) error {
	return s.write(ctx,
		stmt(`UPDATE users SET password_hash = $2 WHERE id = $1`, id, hash),
		stmt(`DELETE FROM credentials WHERE user_id = $1 AND kind IN ($2, $3)`, id, Browser, Link))
}

// Users lists everyone, oldest first.
func (s *Store) Users(ctx context.Context) ([]User, error) {
	return readAll(ctx, s, userColumns, selectUsers+` ORDER BY created_at, name`)
}

// User finds a user by id or by name.
func (s *Store) User(ctx context.Context, idOrName string) (User, error) {
	return readOne(ctx, s, userColumns, selectUsers+` WHERE id = $1 OR name = $1`, idOrName)
}
