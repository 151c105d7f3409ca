package gateway

import (
	"context"
	"time"
)

// Stopping is the refusal of a request that came too late. It is safe to send again.
const Stopping = "The console is stopping. Nothing was sent, so it is safe to try again."

const (
	stoppedWaiting = "The console is stopping, so the call that waited for approval was not run. It is safe to try again."
	stoppedRunning = "The console is stopping, and ended the call before it was answered. If it had reached the server, its outcome is unknown."
)

// Retire makes Ready fail from now on. Calls are still served.
func (g *Gateway) Retire() { g.retired.Store(true) }

// InFlight counts the calls that have not returned, those held for approval among them.
func (g *Gateway) InFlight() int { return int(g.inFlight.Load()) }

// Drain refuses new calls and those held for approval, and waits for the rest until ctx ends.
func (g *Gateway) Drain(ctx context.Context) {
	g.stopping.Store(true)
	g.offered.Notify()
	for g.InFlight() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
