package cluster

import (
	"context"
	"maps"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/notify"
	"mcpconsole/store"
)

// A replica that hears its own beat has heard of every change committed before
// it sent that beat. Once those are in memory, it may decide for one lease more.
const (
	lease = time.Second
	// patience is how long past its lease a replica still hopes to catch up, and has calls wait.
	patience = 2 * time.Second
	// moment is what a call waits even after that, and the pause before another attempt.
	moment = 250 * time.Millisecond
	// lockWait outlasts the lock of a replica that has stopped dead.
	lockWait = 20 * time.Second
)

// Changes says what a Refresh has to read.
type Changes map[store.Topic]bool

// everything follows a time in which notices may have been missed.
const everything store.Topic = ""

// Has reports whether any of the topics may have changed.
func (c Changes) Has(topics ...store.Topic) bool {
	for _, topic := range topics {
		if c[topic] {
			return true
		}
	}
	return c[everything]
}

// ErrStale refuses what would have to be decided on policy that may be out of date.
var ErrStale = fault.New(fault.Unavailable, "The console is out of touch with its database, so it cannot know the present policy. Nothing was done.")

// IsCurrent reports whether memory may be decided on.
func (c *Cluster) IsCurrent() bool {
	return c.channel == nil || c.now()-time.Duration(c.current.Load()) < lease
}

// Current waits a little for IsCurrent, and then gives ErrStale.
func (c *Cluster) Current(ctx context.Context) error {
	if c.IsCurrent() {
		return nil
	}
	return c.await(ctx, max(moment, time.Duration(c.current.Load())+lease+patience-c.now()), c.IsCurrent)
}

func (c *Cluster) await(ctx context.Context, limit time.Duration, reached func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	moved, stop := c.progress.Watch()
	defer stop()
	for notify.Wake(c.beatNow); !reached(); {
		select {
		case <-moved:
		case <-ctx.Done():
			return ErrStale
		}
	}
	return nil
}

// hearAll returns once all that was committed before now has been heard.
func (c *Cluster) hearAll(ctx context.Context) error {
	now := c.now()
	return c.await(ctx, lease+patience, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.heard >= now
	})
}

// Change runs work on current memory while no other replica changes anything.
// Once it has returned nil, no replica decides without what work has stored.
// If this replica hangs and loses its turn, writes under work's context fail.
func (c *Cluster) Change(ctx context.Context, work func(context.Context) error) error {
	if c.channel == nil {
		return work(ctx)
	}
	if err := c.Current(ctx); err != nil {
		return err
	}
	if err := c.exclusively(ctx, work); err != nil {
		return err
	}
	// A replica that does not confirm in time has lost its lease by then.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
	defer cancel()
	err := c.hearAll(ctx) // a replica that has just joined is known after this
	if err == nil {
		_, err = c.settle.AskAll(ctx, struct{}{})
	}
	if err != nil {
		<-ctx.Done()
	}
	// A replica that was cut off before this one joined is unknown here, and may not have noticed yet.
	c.mu.Lock()
	unknownLease := lease - time.Since(c.joined)
	c.mu.Unlock()
	time.Sleep(unknownLease)
	return nil
}

func (c *Cluster) exclusively(ctx context.Context, work func(context.Context) error) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	fence, unlock, err := c.lock(ctx, true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.refresh(ctx); err != nil {
		return err
	}
	return work(fence(ctx))
}

// lock also hears all that the lock's last holder did, so that no change is read by halves.
func (c *Cluster) lock(ctx context.Context, exclusive bool) (fence func(context.Context) context.Context, unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if fence, unlock, err = c.channel.Lock(ctx, exclusive); err != nil {
		return nil, nil, fault.Outage(err, "The database did not give its lock, so nothing was done.")
	}
	if err := c.hearAll(ctx); err != nil {
		unlock()
		return nil, nil, err
	}
	return fence, unlock, nil
}

// catchUp returns once every change that has been heard of is in memory.
func (c *Cluster) catchUp(ctx context.Context) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.mu.Lock()
	behind := len(c.pending) > 0
	c.mu.Unlock()
	if !behind {
		return nil
	}
	_, unlock, err := c.lock(ctx, false)
	if err != nil {
		return err
	}
	defer unlock()
	return c.refresh(ctx)
}

// refresh needs c.changing and the database's lock.
func (c *Cluster) refresh(ctx context.Context) (err error) {
	c.mu.Lock()
	changed, upTo := c.pending, c.heard
	c.pending, c.catching = Changes{}, true
	c.mu.Unlock()
	if len(changed) > 0 {
		err = c.options.Refresh(context.WithoutCancel(ctx), changed)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catching = false; err != nil {
		maps.Copy(c.pending, changed)
		notify.Wake(c.catchNow)
	} else if len(c.pending) == 0 {
		c.advance(c.heard)
	} else {
		c.advance(upTo)
	}
	return err
}

// advance needs c.mu.
func (c *Cluster) advance(upTo time.Duration) {
	if c.listening && !c.pending[everything] {
		c.current.Store(int64(upTo))
	}
	c.progress.Notify()
}

func (c *Cluster) keepCurrent() {
	for failing := false; ; {
		select {
		case <-c.life.Done():
			return
		case <-c.catchNow:
		}
		err := c.catchUp(c.life)
		if err != nil && !failing && c.life.Err() == nil {
			c.options.Logger.Error("cannot read what has changed in the database", "error", err)
		}
		if failing = err != nil; failing {
			c.pause()
			notify.Wake(c.catchNow)
		}
	}
}

func (c *Cluster) pause() {
	select {
	case <-c.life.Done():
	case <-time.After(moment):
	}
}
