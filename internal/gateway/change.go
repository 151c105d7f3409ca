package gateway

import (
	"context"
	"fmt"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
)

var errAdminOnly = fault.New(fault.Forbidden, "Only an admin may do that.")

func requireAdmin(actor auth.User) error {
	if !actor.IsAdmin() {
		return errAdminOnly
	}
	return nil
}

// change makes one change and enters it in the admin log. work returns the
// log's sentence, or nothing if it found nothing to do. Once begun, a change is
// seen through even if its caller goes away.
func (g *Gateway) change(ctx context.Context, actor auth.User, work func(ctx context.Context) (string, error)) error {
	if actor.ID == "" || actor.Disabled {
		return fault.New(fault.Unauthorized, "Sign in first.")
	}
	ctx = context.WithoutCancel(ctx)
	return g.alone(ctx, func(turn context.Context) error {
		// A request can outlast the role that it began with.
		if now, err := g.options.Auth.User(ctx, actor.ID); err != nil {
			return err
		} else if now.Disabled || now.Role != actor.Role {
			return fault.New(fault.Forbidden, "Your account changed while this request was on its way. Nothing was done.")
		}
		action, err := work(turn)
		if err == nil && action != "" {
			g.audit(ctx, actor.Name, action) // what was done is logged, even if the turn has been lost since
		}
		return err
	})
}

// alone runs work with g.writing held, while no other replica changes anything.
func (g *Gateway) alone(ctx context.Context, work func(context.Context) error) error {
	return g.cluster.Change(ctx, func(ctx context.Context) error {
		g.writing.Lock()
		defer g.writing.Unlock()
		return work(ctx)
	})
}

// manage is change for admins only.
func (g *Gateway) manage(ctx context.Context, actor auth.User, work func(ctx context.Context) (string, error)) error {
	if err := requireAdmin(actor); err != nil {
		return err
	}
	return g.change(ctx, actor, work)
}

func (g *Gateway) audit(ctx context.Context, actor, action string) {
	g.report("write the admin log", g.store.AddEvent(ctx, actor, g.options.Redactor.Text(action)))
	g.activity.Notify()
	g.changed()
}

func sentence(format string, args ...any) (string, error) { return fmt.Sprintf(format, args...), nil }
