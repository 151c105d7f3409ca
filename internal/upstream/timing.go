package upstream

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// checkEvery is the pause between health checks, and refreshEvery between
	// listings of a server that announces no change.
	checkEvery   = 15 * time.Second
	refreshEvery = 5 * time.Minute
	checkTimeout = 5 * time.Second
	// firstPingTimeout is how long it takes to learn that a server ignores pings.
	firstPingTimeout = 2 * time.Second
	// maxMissedChecks in a row end a connection, and maxFailedCalls in a row show in its state.
	maxMissedChecks = 3
	maxFailedCalls  = 3
	// refreshGap spaces the listings of a server that announces changes without pause.
	refreshGap = 100 * time.Millisecond
	// sideListTimeout keeps a list of prompts or resources from holding up the tools.
	sideListTimeout = 2 * time.Second
	// A connection that lasted stableAfter was healthy. After maxQuickRestarts
	// that did not, restarts back off.
	stableAfter      = 10 * time.Second
	maxQuickRestarts = 5
	// retryGap spaces the attempts that calls bring forward, and retryPatience
	// is how long such a call waits before it reports the last failure.
	retryGap      = 250 * time.Millisecond
	retryPatience = 2 * time.Second
)

// Backoff doubles from a second to ten minutes, less up to a fifth as jitter.
func Backoff(failures int) time.Duration {
	pause := min(time.Second<<min(failures, 10), 10*time.Minute)
	return pause - rand.N(pause/5)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
