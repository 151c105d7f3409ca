package upstream

import (
	"context"
	"errors"
	"time"

	"mcpconsole/internal/config"
)

// The reasons for which the owner itself ends a connection.
var (
	errIdle      = errors.New("idle")
	errRestarted = errors.New("restarted")
)

var idleStatus = Status{State: Idle, Reason: "Starts at the first call"}

// run keeps the slot connected for as long as it should be.
func (sl *slot) run(ctx context.Context) {
	failures, quickRestarts := 0, 0
	if sl.lazy() && (sl.server.Catalog() != nil || sl.server.manager.options.Passive) && !sl.rest(ctx) {
		return
	}
	for ctx.Err() == nil {
		began := time.Now()
		connected, err := sl.live(ctx)
		if connected {
			failures = 0
		}
		if quickRestarts++; sl.served.Swap(false) || time.Since(began) > stableAfter {
			quickRestarts = 0
		}
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errRestarted):
			failures, quickRestarts, sl.dialer.legacy, sl.answersPings = 0, 0, false, nil
			sl.report(Status{State: Connecting, Reason: "Reconnecting"})
		case errors.Is(err, errIdle):
			if quickRestarts = 0; !sl.rest(ctx) {
				return
			}
		case connected && quickRestarts <= maxQuickRestarts:
			sl.report(Status{State: Connecting, Reason: "Reconnecting: " + asFailure(err).Reason, Detail: asFailure(err).Detail})
		default:
			if connected {
				failures = quickRestarts - maxQuickRestarts - 1
			}
			if !sl.backOff(ctx, asFailure(err), Backoff(failures)) {
				return
			}
			failures++
		}
	}
}

// lazy reports whether the slot connects only when a call needs it.
func (sl *slot) lazy() bool {
	return sl.key != "" || sl.server.spec().Start == config.StartOnDemand || sl.server.manager.options.Passive
}

// live makes one connection and serves it until it ends.
func (sl *slot) live(parent context.Context) (connected bool, err error) {
	ctx, cancel := context.WithCancelCause(parent)
	watched := make(chan struct{})
	defer func() { cancel(nil); <-watched }()
	go func() {
		defer close(watched)
		select {
		case <-sl.restarted:
			cancel(errRestarted)
		case <-ctx.Done():
		}
	}()

	select {
	case <-sl.amended: // this attempt has those settings
	default:
	}
	sl.dialer.spec = sl.server.spec()
	c, catalog, err := sl.dialer.connect(ctx)
	if err == nil {
		sl.failedCalls.Store(0)
		sl.server.publish(sl, catalog)
		sl.reportConnected(c)
		sl.settle(c, nil)
		c.spawn(func() { sl.resubscribe(c) })
		err = sl.serve(ctx, c, catalog)
		c.ending.Store(true)
		if c.transport != config.Stdio {
			sl.server.workers.Go(func() { c.drain(parent); c.close() })
		} else {
			c.close()
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return c != nil, err
}

// rest waits for a call or for Reconnect, and reports whether the slot lives on.
func (sl *slot) rest(ctx context.Context) bool {
	sl.report(sl.server.restingStatus())
	if sl.users.Load() == 0 {
		if _, ok := sl.wait(ctx, nil); !ok {
			return false
		}
	}
	sl.report(Status{State: Connecting})
	return true
}

// backOff reports a failure and waits for the next attempt. A lazy slot leaves
// that to the next call, unless it has yet to learn the server's tools.
func (sl *slot) backOff(ctx context.Context, f *Failure, pause time.Duration) bool {
	status := f.Status
	var retry <-chan time.Time
	if !sl.lazy() || sl.following.Load() > 0 || sl.key == "" && sl.server.Catalog() == nil {
		status.RetryAt, retry = time.Now().Add(pause), time.After(pause)
	}
	select {
	case <-sl.wanted: // those calls get this failure
	default:
	}
	sl.report(status)
	sl.settle(nil, f)
	if !sleep(ctx, retryGap) {
		return false
	}
	restarted, ok := sl.wait(ctx, retry)
	if restarted {
		sl.report(Status{State: Connecting, Reason: "Reconnecting"})
	}
	return ok
}

// wait blocks until there is a reason to connect. A caller's own slot that
// stays unused is given up.
func (sl *slot) wait(ctx context.Context, retry <-chan time.Time) (restarted, ok bool) {
	for !sl.server.retire(sl) {
		var expiry <-chan time.Time
		if sl.key != "" {
			expiry = time.After(sl.server.manager.settings.Load().IdleTimeout - sl.idleFor())
		}
		select {
		case <-ctx.Done():
			return false, false
		case <-sl.restarted:
			return true, true
		case <-retry:
			return false, true
		case <-sl.amended:
			if retry != nil {
				return false, true
			}
		case <-sl.wanted:
			if sl.users.Load() > 0 {
				return false, true
			}
		case <-expiry:
		}
	}
	return false, false
}
