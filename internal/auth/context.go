package auth

import "context"

type userKey struct{}

// WithUser marks a request's context with who made it.
func WithUser(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// UserFrom returns who made the request. The zero User may do nothing.
func UserFrom(ctx context.Context) User {
	user, _ := ctx.Value(userKey{}).(User)
	return user
}
