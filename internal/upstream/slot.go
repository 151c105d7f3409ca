package upstream

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/notify"
)

// slot is the place of one connection to a server. One goroutine, run, owns it:
// nothing else connects, restarts or closes.
type slot struct {
	server *Server
	// key is empty for the slot that reports the server's status.
	key    string
	stop   context.CancelFunc
	dialer dialer
	// conn is nil while there is no connection.
	conn atomic.Pointer[conn]
	// catalog is what the slot's connection last listed.
	catalog atomic.Pointer[Catalog]
	// answersPings is nil until that is known. Only the owner uses it.
	answersPings *bool
	// failedCalls counts those in a row that got no answer.
	failedCalls atomic.Int32
	// wanted, restarted and amended wake the owner: for a call, for Reconnect, and for an edit.
	wanted, restarted, amended chan struct{}
	// turn queues the calls to a server that takes one at a time.
	turn chan struct{}
	// users counts calls and subscriptions, following the latter alone, and
	// usedAt is when the last of them ended.
	users, following atomic.Int32
	usedAt           atomic.Int64
	// served is set by each answered call, stalled while the last call timed out,
	// and troubled while the state is not Connected.
	served, stalled, troubled atomic.Bool

	mu     sync.Mutex
	status Status
	// failure is why the last attempt failed, if it did.
	failure *Failure
	// settled is closed, and replaced, when an attempt ends.
	settled chan struct{}
	// subscriptions changes under both mu and subscribing, which orders the requests for them.
	subscriptions map[string]*subscription
	subscribing   sync.Mutex
}

func (s *Server) startSlot(key string, party Party) *slot {
	sl := &slot{
		server: s, key: key, wanted: make(chan struct{}, 1), restarted: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		amended: make(chan struct{}, 1), settled: make(chan struct{}), subscriptions: map[string]*subscription{},
	}
	sl.dialer = dialer{manager: s.manager, user: s.slotUser(key, party), log: s.Log, updated: sl.resourceUpdated, begin: func(string, string) {}}
	sl.usedAt.Store(time.Now().UnixNano())
	var ctx context.Context
	ctx, sl.stop = context.WithCancel(s.ctx)
	s.slots[key] = sl
	s.workers.Go(func() {
		defer sl.stop()
		// The connection that this one replaces may hold a lock or a port.
		<-s.predecessor
		sl.run(ctx)
		sl.settle(nil, errClosed)
		if own := sl.catalog.Swap(nil); key != "" && own != nil && !own.equals(s.Catalog()) {
			s.manager.options.OffersChanged()
		}
	})
	return sl
}

func (sl *slot) leave() {
	sl.usedAt.Store(time.Now().UnixNano())
	sl.users.Add(-1)
}

// idleFor is zero while the slot is in use.
func (sl *slot) idleFor() time.Duration {
	if sl.users.Load() > 0 {
		return 0
	}
	return time.Since(time.Unix(0, sl.usedAt.Load()))
}

// acquire returns the live connection, or waits for the next attempt at one.
func (sl *slot) acquire(ctx context.Context) (*conn, error) {
	for {
		if c := sl.conn.Load(); c != nil && c.alive() {
			return c, nil
		}
		sl.mu.Lock()
		settled, failed, c := sl.settled, sl.failure, sl.conn.Load()
		sl.mu.Unlock()
		if c != nil && c.alive() {
			return c, nil
		} else if failed == errClosed {
			return nil, failed
		}
		notify.Wake(sl.wanted)
		var patience <-chan time.Time
		if failed != nil {
			patience = time.After(retryPatience)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience:
			return nil, failed
		case <-settled:
		}
		sl.mu.Lock()
		failed = sl.failure
		sl.mu.Unlock()
		if failed != nil {
			return nil, failed
		}
	}
}

// settle publishes the outcome of an attempt to those who wait for it.
func (sl *slot) settle(c *conn, f *Failure) {
	if f != nil && f != errClosed {
		f = &Failure{Status: f.Status} // whatever was sent, it was not the waiting calls
	}
	sl.mu.Lock()
	defer sl.mu.Unlock()
	sl.conn.Store(c)
	sl.failure = f
	close(sl.settled)
	sl.settled = make(chan struct{})
}

func (sl *slot) report(status Status) {
	status = sl.server.Log.scrub(status)
	sl.mu.Lock()
	defer sl.mu.Unlock()
	changed := status.State != sl.status.State || status.Reason != sl.status.Reason
	sl.status = status
	sl.troubled.Store(status.State != Connected)
	if sl.key == "" {
		sl.server.setStatus(status)
	} else if changed && status.Remedy != "" {
		sl.server.Log.add(SourceConsole, "Another caller's connection: "+status.Reason)
	}
}

func (sl *slot) reportConnected(c *conn) {
	status := Status{State: Connected, Transport: c.transport}
	if child, ok := c.link.(*stdioLink); ok {
		status.PID = child.process.PID()
	}
	sl.report(status)
}

func (sl *slot) state() State {
	sl.mu.Lock()
	defer sl.mu.Unlock()
	return sl.status.State
}
