package node

import (
	"net"
	"sync"
	"time"
)

const (
	// batchBytes is the most that is written at a time, so that a large message holds up no other for long.
	batchBytes = 64 << 10
	// lingerTime is how long a connection that is closed may take over what is still to be sent.
	lingerTime = time.Second
)

// batched sends together what is written while an earlier write is under way. yamux writes each
// header by itself, and a WebSocket client 4 KB at a time, which would each be a system call.
type batched struct {
	net.Conn
	mu sync.Mutex
	// moved is signalled whenever pending or err changes.
	moved   sync.Cond
	pending []byte
	err     error
	done    chan struct{}
}

func newBatched(conn net.Conn) *batched {
	b := &batched{Conn: conn, done: make(chan struct{})}
	b.moved.L = &b.mu
	go b.keepSending()
	return b
}

func (b *batched) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.pending) >= batchBytes && b.err == nil {
		b.moved.Wait()
	}
	if b.err != nil {
		return 0, b.err
	}
	b.pending = append(b.pending, data...)
	b.moved.Broadcast()
	return len(data), nil
}

// take waits for something to send, and returns nothing once there will be no more.
func (b *batched) take(spare []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.pending) == 0 && b.err == nil {
		b.moved.Wait()
	}
	b.pending, spare = spare[:0], b.pending
	b.moved.Broadcast()
	return spare
}

func (b *batched) keepSending() {
	defer close(b.done)
	for batch := b.take(nil); len(batch) > 0; batch = b.take(batch) {
		if _, err := b.Conn.Write(batch); err != nil {
			b.stop(err)
			_ = b.Conn.Close() // its writer has been told of success, so the reader must learn of it
			return
		}
	}
}

func (b *batched) stop(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = err
	b.moved.Broadcast()
}

// SetWriteDeadline allows for what was written in time and is still to be sent. TLS sets one as it closes.
func (b *batched) SetWriteDeadline(t time.Time) error {
	if !t.IsZero() {
		t = t.Add(lingerTime)
	}
	return b.Conn.SetWriteDeadline(t)
}

func (b *batched) Close() error {
	b.stop(net.ErrClosed)
	select {
	case <-b.done:
	case <-time.After(lingerTime):
	}
	defer func() { <-b.done }()
	return b.Conn.Close()
}
