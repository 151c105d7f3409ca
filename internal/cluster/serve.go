package cluster

import (
	"context"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

func (c *Cluster) serve(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A request can overtake its sender's beat, or be overtaken by it and so be given up already.
	if !f.Guest && c.meet(f.From, f.Connection) == nil {
		return
	}
	ctx, cancel := context.WithCancel(c.life)
	key := [2]string{f.From, f.ID}
	c.serving[key] = cancel
	c.workers.Go(func() {
		answer := c.run(ctx, f)
		c.mu.Lock()
		delete(c.serving, key)
		c.mu.Unlock()
		// The asker waits for as long as it hears this replica, so one failure must not lose the answer.
		for c.send(ctx, f.From, answer) != nil && ctx.Err() == nil {
			c.pause()
		}
		cancel()
	})
}

func (c *Cluster) run(ctx context.Context, f frame) frame {
	answer := frame{Kind: reply, ID: f.ID}
	run, known := c.operations.Load(f.Operation)
	if answer.Unknown = !known; !known {
		return answer
	}
	var err error
	if answer.Body, err = run.(handler)(ctx, f.Body); err != nil {
		answer.Failure = fault.From(err)
	}
	if fault.Is(err, fault.Internal) && ctx.Err() == nil {
		c.options.Logger.Error("cannot serve another replica", "operation", f.Operation, "error", err)
	} else if fault.Is(err, fault.Internal) { // only if this replica is stopping does anyone still wait
		answer.Failure = ErrGone
	}
	return answer
}

func (c *Cluster) withdraw(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.serving[[2]string{f.From, f.ID}]; cancel != nil {
		cancel()
	}
}

// maxUntold bounds the news that waits for the database.
const maxUntold = 1024

// Hear has this replica take news from the others, in the order of its telling.
// Neither take nor tell may block, so news that the database is too slow for is dropped.
func Hear[News any](c *Cluster, name string, take func(News)) (tell func(News)) {
	Handle(c, name, func(_ context.Context, item News) (struct{}, error) {
		take(item)
		return struct{}{}, nil
	})
	return func(item News) {
		if len(c.Peers()) == 0 {
			return
		}
		if body, err := encode(item); err == nil {
			select {
			case c.told <- frame{Kind: news, Operation: name, Body: body}:
			default:
			}
		}
	}
}

func (c *Cluster) keepTelling() {
	for {
		select {
		case <-c.life.Done():
			return
		case f := <-c.told:
			_ = c.send(c.life, store.Everyone, f) // the loss of the database is logged where it is noticed
		}
	}
}
