package node

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/internal/plain"
)

const (
	// The pause between attempts is a small share of the time spent in vain, so that a
	// console which comes back is found before its requests tire of waiting.
	pauseShare    = 40
	shortestPause = 50 * time.Millisecond
	longestPause  = 10 * time.Second
	// A link that lasted stableAfter was sound. After one that did not, the next waits longer.
	stableAfter = 3 * time.Second
)

// replicas knows which consoles have a link, and which should. It is safe for concurrent use.
type replicas struct {
	changed chan struct{}

	mu sync.Mutex
	// linked holds, for each replica with a link, those that it says are live.
	linked map[string][]string
	// unstable counts the links in a row that did not last.
	unstable int
}

// claim reports whether the replica had no link yet.
func (r *replicas) claim(hello Hello) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, had := r.linked[hello.Replica]; had {
		return false
	}
	r.linked[hello.Replica] = hello.Replicas
	notify.Wake(r.changed)
	return true
}

func (r *replicas) hear(replica string, live []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.linked[replica] = live
	notify.Wake(r.changed)
}

func (r *replicas) lose(replica string, lasted time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.linked, replica)
	if r.unstable++; lasted > stableAfter {
		r.unstable = 0
	}
	notify.Wake(r.changed)
}

// due fires when it is time to dial, after so long in vain. It is nil if every replica has a link.
func (r *replicas) due(vain time.Duration) <-chan time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	complete, count := len(r.linked) > 0, 1
	for _, live := range r.linked {
		count = max(count, len(live))
		complete = complete && !slices.ContainsFunc(live, func(id string) bool { _, has := r.linked[id]; return !has })
	}
	if complete {
		return nil
	}
	// It takes a round of attempts to meet every replica.
	pause := min(max(vain/time.Duration(pauseShare*count), shortestPause<<min(r.unstable, 10)), longestPause)
	return time.After(pause - rand.N(pause/2))
}

// keepLinked dials until there is a link to each replica. Behind a load
// balancer there is no telling which one will answer. Links last as long as life.
func (r *runner) keepLinked(ctx, life context.Context) error {
	for since, complaint := time.Now(), ""; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-r.replicas.changed:
			since = time.Now()
			continue
		case <-r.replicas.due(time.Since(since)):
		}
		err := r.link(ctx, life)
		switch {
		case errors.Is(err, errRevoked):
			return err
		case err == nil:
			complaint = ""
		case ctx.Err() == nil && err.Error() != complaint:
			complaint = err.Error()
			r.Logger.Warn("cannot reach the console, and will keep trying", "url", r.URL, "error", err)
		}
	}
}

// link dials once, and keeps the link unless that replica has one.
func (r *runner) link(ctx, life context.Context) error {
	session, err := r.dial(ctx)
	if err != nil {
		return err
	}
	opening, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(opening, func() { _ = session.Close() })()
	first, err := session.AcceptStream()
	if err != nil {
		return err
	}
	u := &uplink{runner: r, session: session, control: &stream{Stream: first}, asides: make(chan []byte, maxAsides)}
	hello, err := u.hear()
	if u.replica = hello.Replica; err != nil || !r.replicas.claim(hello) {
		_ = session.Close()
		return err
	}
	logger := r.Logger.With("node", plain.Line(hello.Node, 40), "replica", plain.Line(hello.Replica, 80))
	logger.Info("connected to the console")
	r.workers.Go(func() {
		began := time.Now()
		if err := u.serve(life); life.Err() == nil {
			logger.Warn("lost the console, and will reconnect", "error", err)
		}
		r.replicas.lose(u.replica, time.Since(began))
	})
	return nil
}
