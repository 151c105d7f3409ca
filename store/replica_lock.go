package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpconsole/internal/fault"
)

// Lock waits until no other replica is changing anything and, if exclusive,
// until none is reading the changes either. The lock ends with its process, or when that hangs.
// A write under a context that fence has made is refused from then on.
func (c *Channel) Lock(ctx context.Context, exclusive bool) (fence func(context.Context) context.Context, unlock func(), err error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	tx, err := c.db.BeginTx(life, nil)
	if err != nil {
		end()
		return nil, nil, explain(ctx, err)
	}
	var showing sync.WaitGroup
	held, release := context.WithCancel(life)
	unlock = func() {
		defer end()
		defer time.AfterFunc(time.Second, end).Stop()
		release()
		showing.Wait()
		_ = tx.Rollback() // a lost connection has let go already
	}
	take := map[bool]string{true: "pg_advisory_xact_lock", false: "pg_advisory_xact_lock_shared"}[exclusive]
	if _, err := tx.ExecContext(life, `SELECT set_config('idle_in_transaction_session_timeout', $1, true), `+take+`($2, 0)`,
		fmt.Sprint(c.abandoned.Milliseconds()), c.lock); err != nil {
		unlock()
		return nil, nil, explain(ctx, err)
	}
	showing.Go(func() {
		// The server ends a transaction that stands idle, and cannot tell slow work from a replica that has stopped.
		for ticks := time.Tick(c.abandoned / 5); ; {
			select {
			case <-ticks:
				_, _ = tx.ExecContext(life, `SELECT 1`) // a lost connection has let go already
			case <-held.Done():
				return
			}
		}
	})
	holds := func() bool {
		ctx, cancel := context.WithTimeout(life, probeAfter+probeLimit)
		defer cancel()
		_, err := tx.ExecContext(ctx, `SELECT 1`)
		return err == nil || held.Err() != nil // what outlives the change is not part of it
	}
	return func(ctx context.Context) context.Context { return context.WithValue(ctx, fenceKey{}, holds) }, unlock, nil
}

var errLockLost = fault.New(fault.Unavailable, "This replica stood still or was cut off, and lost its turn to make a change. Look at how things stand, and try again.")

// fenceKey leads to a function that reports whether the lock is still held.
type fenceKey struct{}

// checkFence stops a write that was decided under a lock that has been lost, as others may have written since.
// It also renews the lock, for longer than the write's own transaction may stand idle.
func checkFence(ctx context.Context) error {
	if holds, fenced := ctx.Value(fenceKey{}).(func() bool); fenced && !holds() {
		return errLockLost
	}
	return nil
}
