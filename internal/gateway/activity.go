package gateway

import (
	"context"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
)

// ownCalls narrows a filter to what the actor may see.
func ownCalls(actor auth.User, filter CallFilter) (CallFilter, error) {
	if !oversees(actor, actor.ID) || actor.ID == "" {
		return filter, fault.New(fault.Unauthorized, "Sign in first.")
	}
	if filter.Server = strings.ToLower(filter.Server); !actor.IsAdmin() {
		filter.UserID = actor.ID
	}
	return filter, nil
}

// Calls returns a page of the call log, newest first. A member gets only their own.
func (g *Gateway) Calls(ctx context.Context, actor auth.User, filter CallFilter) ([]Call, error) {
	filter, err := ownCalls(actor, filter)
	if err != nil {
		return nil, err
	}
	return g.store.Calls(ctx, filter)
}

// CountCalls counts what Calls would return on all pages.
func (g *Gateway) CountCalls(ctx context.Context, actor auth.User, filter CallFilter) (int, error) {
	filter, err := ownCalls(actor, filter)
	if err != nil {
		return 0, err
	}
	return g.store.CountCalls(ctx, filter)
}

// CallBuckets sums the calls since filter.Since by server and step of time.
func (g *Gateway) CallBuckets(ctx context.Context, actor auth.User, filter CallFilter, step time.Duration) ([]CallBucket, error) {
	filter, err := ownCalls(actor, filter)
	if err != nil {
		return nil, err
	}
	return g.store.CallBuckets(ctx, filter, step)
}

// Events returns a page of the admin log, newest first.
func (g *Gateway) Events(ctx context.Context, actor auth.User, filter EventFilter) ([]Event, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	return g.store.Events(ctx, filter)
}
