package upstream

import (
	"context"
	"time"

	"mcpconsole/internal/notify"
	"mcpconsole/internal/wire"
)

// exchange is a request that awaits its reply. Its fields are guarded by conn.mu.
type exchange struct {
	id int64
	// caller is nil for the console's own requests.
	caller *Caller
	wake   chan struct{}
	// otherRoots is set, from the start, if the server holds roots that are not the caller's.
	otherRoots bool
	// inbox holds what has arrived for the request, in order.
	inbox   []wire.Message
	done    bool
	err     error
	onReply func()
	// started and active are when the wait began, and when the server last showed progress.
	started, active time.Time
	timeout         time.Duration
	timer           *time.Timer
}

var errNotSent = failf(ActionReconnect, remedyReconnect, "The connection ended").as(kindStale)

// open begins an exchange. expire is called if it times out.
func (c *conn) open(caller *Caller, timeout time.Duration, expire context.CancelCauseFunc) (*exchange, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil || !c.alive() {
		return nil, errNotSent
	}
	c.lastID++
	now := time.Now()
	ex := &exchange{id: c.lastID, caller: caller, wake: make(chan struct{}, 1), started: now, active: now, timeout: timeout}
	if timeout > 0 {
		ex.timer = time.AfterFunc(timeout, func() { c.checkTime(ex, expire) })
	}
	c.exchanges[ex.id] = ex
	c.audience.begin(caller)
	ex.otherRoots = c.roots.outdated(caller)
	return ex, nil
}

func (c *conn) inFlight() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.exchanges)
}

func (c *conn) forget(ex *exchange) {
	c.mu.Lock()
	delete(c.exchanges, ex.id)
	if !ex.done && ex.caller != nil {
		c.audience.abandon(ex, c.spec.Sharing)
	}
	if ex.done = true; ex.timer != nil {
		ex.timer.Stop()
	}
	c.withdrawNeedless()
	unread := ex.inbox
	c.mu.Unlock()
	for _, m := range unread {
		if m.Method != "" && m.ID != nil {
			c.decline(m.ID)
		}
	}
}

// maxInbox bounds the notifications held for a caller that is slow to take them.
const maxInbox = 4096

// deliver queues a message for the goroutine that waits on ex, and reports whether it could. It never blocks.
func (c *conn) deliver(ex *exchange, m wire.Message) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ex.done || len(ex.inbox) >= maxInbox && !m.IsReply() {
		return false
	} else if m.Method == wire.Progress {
		ex.active = time.Now()
	}
	if ex.inbox, ex.done = append(ex.inbox, m), m.IsReply(); ex.done && ex.onReply != nil {
		ex.onReply()
	}
	notify.Wake(ex.wake)
	return true
}

// abort ends an exchange that will get no reply.
func (c *conn) abort(ex *exchange, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ex.abort(err)
}

func (ex *exchange) abort(err error) {
	if !ex.done {
		ex.done, ex.err = true, err
		notify.Wake(ex.wake)
	}
}

func (c *conn) take(ex *exchange) (inbox []wire.Message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inbox, ex.inbox = ex.inbox, nil
	return inbox, ex.err
}

func (c *conn) answered(ex *exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return ex.done
}

func (c *conn) beforeReply(ex *exchange, hook func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ex.onReply = hook
}
