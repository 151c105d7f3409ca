package cluster

import (
	"context"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/store"
)

// deafness is how long a connection may bring not even this replica's own beat before it is replaced.
const deafness = 5 * time.Second

// connect begins to listen, and learns who else does.
func (c *Cluster) connect(ctx context.Context) (*store.Listener, error) {
	ctx, cancel := context.WithTimeout(ctx, deafness)
	defer cancel()
	c.mu.Lock()
	c.connections++
	listedAs := c.connections
	c.mu.Unlock()
	if c.options.Guest {
		listedAs = store.Unlisted
	}
	listener, err := c.channel.Listen(ctx, c.id, listedAs)
	if err != nil {
		return nil, err
	}
	if err := c.census(ctx); err != nil {
		listener.Close()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Only a Refresh that begins from now on covers the time in which nothing was heard.
	c.listening, c.pending[everything], c.joined = true, true, time.Now()
	notify.Wake(c.beatNow)
	notify.Wake(c.catchNow)
	return listener, nil
}

func (c *Cluster) listen(listener *store.Listener) {
	for {
		err := c.hear(listener)
		c.deafened()
		listener.Close()
		if c.life.Err() == nil {
			c.options.Logger.Error("lost the database; calls are refused until it is back", "error", err)
		}
		for listener = nil; listener == nil; listener, _ = c.connect(c.life) {
			if c.pause(); c.life.Err() != nil {
				return
			}
		}
		c.options.Logger.Info("the database is back")
	}
}

func (c *Cluster) hear(listener *store.Listener) error {
	for {
		ctx, cancel := context.WithTimeout(c.life, deafness)
		notice, err := listener.Next(ctx)
		if cancel(); err != nil {
			return err
		}
		if notice.Message == nil {
			c.mu.Lock()
			c.pending[notice.Changed] = true
			c.mu.Unlock()
			notify.Wake(c.catchNow)
		} else if f, err := decode[frame](notice.Message); err == nil {
			c.receive(f)
		}
	}
}

// deafened gives up the lease at once, and all that depends on being heard.
func (c *Cluster) deafened() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listening = false
	c.current.Store(0)
	for _, q := range c.asked {
		q.fail(errUnanswered)
	}
	for id := range c.peers {
		c.drop(id)
	}
}

// receive never blocks, as everything else waits behind it.
func (c *Cluster) receive(f frame) {
	switch {
	case f.From == c.id && f.Kind == beat:
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.heard = max(c.heard, f.Sent); len(c.pending) == 0 && !c.catching {
			c.advance(c.heard)
		} else {
			c.progress.Notify()
		}
	case f.From == c.id:
	case f.Kind == beat, f.Kind == goodbye:
		c.note(f)
	case f.Kind == reply:
		c.collect(f)
	case c.options.Guest:
	case f.Kind == request:
		c.serve(f)
	case f.Kind == withdrawal:
		c.withdraw(f)
	case f.Kind == news:
		if run, known := c.operations.Load(f.Operation); known {
			_, _ = run.(handler)(c.life, f.Body) // news gets no answer
		}
	}
}
