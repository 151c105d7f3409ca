// Package notify tells watchers that something changed. A notice carries no
// data: a watcher subscribes, reads the present state and waits, so a slow
// one skips ahead and never holds up the writer.
package notify

import "sync"

// Signal is safe for concurrent use, and its zero value is ready.
type Signal struct {
	mu       sync.Mutex
	watchers map[chan struct{}]struct{}
	count    uint64
}

// Watch returns a channel that receives after each change, and the function
// that ends the subscription. Subscribe before reading the state.
func (s *Signal) Watch() (changed <-chan struct{}, stop func()) {
	wake := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers == nil {
		s.watchers = map[chan struct{}]struct{}{}
	}
	s.watchers[wake] = struct{}{}
	return wake, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, wake)
	}
}

// Notify wakes every watcher. It never blocks.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	for wake := range s.watchers {
		Wake(wake)
	}
}

// Count is how many notices there have been. Read it before the state.
func (s *Signal) Count() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Wake leaves a notice on a channel of capacity one, unless one is owed already.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
