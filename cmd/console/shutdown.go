package main

import (
	"context"
	"sync"
	"time"
)

// drain refuses new calls and ends those that wait for a person. The rest get
// until the limit to finish. It returns at once if none is in flight.
func (c *console) drain(limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if calls := c.gateway.InFlight(); calls > 0 {
		c.logger.Info("waiting for the calls in flight; a second signal stops the console at once", "calls", calls, "limit", limit)
	}
	var parts sync.WaitGroup
	parts.Go(func() { c.endpoint.Close(ctx) })
	parts.Go(func() { c.chat.Drain(ctx) })
	c.gateway.Drain(ctx)
	parts.Wait()
	if ctx.Err() != nil && limit > 0 {
		c.logger.Warn("ended the calls that outlasted --drain-time", "limit", limit)
	}
}
