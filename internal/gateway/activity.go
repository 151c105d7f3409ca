package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/plain"
	"mcpconsole/store"
)

// ownCalls narrows a filter to what the actor may see. Its session may be given by name.
func (g *Gateway) ownCalls(actor auth.User, filter CallFilter) (CallFilter, error) {
	if !oversees(actor, actor.ID) || actor.ID == "" {
		return filter, fault.New(fault.Unauthorized, "Sign in first.")
	}
	if filter.Outcome != "" && !slices.Contains(store.Outcomes, filter.Outcome) {
		return filter, fault.Field("outcome", "The outcome is ok, error, failed, denied or cancelled.")
	}
	if filter.Server = strings.ToLower(filter.Server); !actor.IsAdmin() {
		filter.UserID = actor.ID
	}
	// A revoked session's calls are still found by its id.
	if s, err := g.findSession(actor, filter.SessionID); err == nil {
		filter.SessionID = s.ID
	} else if fault.Is(err, fault.Conflict) {
		return filter, err
	}
	return filter, nil
}

// Calls returns a page of the call log, newest first. A member gets only their own.
func (g *Gateway) Calls(ctx context.Context, actor auth.User, filter CallFilter) ([]Call, error) {
	filter, err := g.ownCalls(actor, filter)
	if err != nil {
		return nil, err
	}
	return g.store.Calls(ctx, filter)
}

// CountCalls counts what Calls would return on all pages.
func (g *Gateway) CountCalls(ctx context.Context, actor auth.User, filter CallFilter) (int, error) {
	filter, err := g.ownCalls(actor, filter)
	if err != nil {
		return 0, err
	}
	return g.store.CountCalls(ctx, filter)
}

// CallBuckets sums the calls since filter.Since by server and step of time, as store.CallBuckets describes.
func (g *Gateway) CallBuckets(ctx context.Context, actor auth.User, filter CallFilter, step time.Duration) ([]CallBucket, error) {
	filter, err := g.ownCalls(actor, filter)
	if err != nil {
		return nil, err
	}
	if g.store.CallLogWritable() == nil { // a log that cannot be written can still be read
		g.report("sum the call log", g.store.SumCalls(ctx))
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

const maxRetentionDays = 36500

// SetRetention says how long calls are kept, and deletes those that are older now.
func (g *Gateway) SetRetention(ctx context.Context, actor auth.User, days int) error {
	err := g.editDocument(ctx, actor, func(e *edit) (note string, err error) {
		if days < 1 || days > maxRetentionDays {
			return "", fault.Field("days", "Give a whole number of days, from 1 to %d.", maxRetentionDays)
		} else if days != e.doc.Limits.CallLogDays {
			e.text, err = json5.Set(e.text, []string{"limits", "callLogDays"}, days)
		}
		return "Set the call log to keep " + plain.Count(days, "day"), err
	})
	if err != nil {
		return err
	}
	defer g.activity.Notify()
	return g.pruneCalls(ctx)
}

func (g *Gateway) pruneCalls(ctx context.Context) error {
	before := time.Now().AddDate(0, 0, -min(g.Limits().CallLogDays, maxRetentionDays))
	return errors.Join(g.store.PruneCalls(ctx, before), g.store.SumCalls(ctx))
}
