package upstream

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/notify"
)

const maxHistory = 50

// Server is one entry of the document with its connections. An edit to how it
// connects replaces it with a new Server. It is safe for concurrent use.
type Server struct {
	Name string
	Log  *Log

	manager     *Manager
	fingerprint string
	created     time.Time
	// hosted is set if another machine runs the server.
	hosted *hosted
	// current is nil for a server that is held.
	current  atomic.Pointer[config.Resolved]
	catalog  atomic.Pointer[Catalog]
	latency  atomic.Int64
	everUsed atomic.Bool

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// predecessor and stopped are closed when the replaced server, and this one, hold nothing more.
	predecessor <-chan struct{}
	stopped     chan struct{}

	mu    sync.Mutex
	slots map[string]*slot

	statusMu sync.Mutex
	// history ends with the present status.
	history []Status
}

func (s *Server) spec() *config.Resolved { return s.current.Load() }

// Catalog returns what the server last offered, or nil if that is not known.
func (s *Server) Catalog() *Catalog { return s.catalog.Load() }

// Latency is the round trip of the last health check, or zero.
func (s *Server) Latency() time.Duration { return time.Duration(s.latency.Load()) }

func (s *Server) observeLatency(d time.Duration) { s.latency.Store(int64(max(d, 1))) }

// Status returns the present status.
func (s *Server) Status() Status {
	if s.hosted != nil {
		if off := s.hosted.off.Load(); off != nil {
			return *off
		}
	}
	s.statusMu.Lock()
	defer s.statusMu.Unlock()
	return s.history[len(s.history)-1]
}

// History returns the recent changes of state, oldest first.
func (s *Server) History() []Status {
	s.statusMu.Lock()
	defer s.statusMu.Unlock()
	return slices.Clone(s.history)
}

// Connections counts the live connections, callers' own included.
func (s *Server) Connections() (count int) {
	if s.hosted != nil {
		return int(s.hosted.connections.Load())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		if c := sl.conn.Load(); c != nil && c.alive() {
			count++
		}
	}
	return count
}

// Starting reports whether the server began its first attempt less than the
// given time ago, and is still at it.
func (s *Server) Starting(within time.Duration) bool {
	return time.Since(s.created) < within && s.Catalog() == nil && s.Status().State == Connecting
}

func (s *Server) setStatus(status Status) {
	s.statusMu.Lock()
	last := len(s.history) - 1
	changed := last < 0 || s.history[last].State != status.State || s.history[last].Reason != status.Reason
	if changed {
		status.Since = time.Now()
		s.history = append(s.history[max(0, len(s.history)-maxHistory+1):], status)
	} else {
		status.Since = s.history[last].Since
		s.history[last] = status
	}
	s.statusMu.Unlock()
	if changed && s.hosted == nil && (status.State == Connected || status.Remedy != "") {
		s.Log.add(SourceConsole, strings.TrimSuffix(string(status.State)+": "+status.Reason, ": "))
	}
	s.manager.Changed.Notify()
}

func (s *Server) restingStatus() Status {
	if s.manager.options.Passive {
		return Status{State: Idle, Reason: "The console is not running"}
	}
	return idleStatus
}

// Reconnect drops every connection, and makes the status connection again at once.
func (s *Server) Reconnect() {
	if s.hosted != nil {
		s.hosted.Reconnect()
		return
	}
	s.everUsed.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		s.restartLocked(sl)
	}
}

// restartLocked ends a slot's connection, and makes another at once if anyone depends on it.
func (s *Server) restartLocked(sl *slot) {
	if sl.key == "" || sl.following.Load() > 0 {
		notify.Wake(sl.restarted)
	} else {
		s.dropLocked(sl)
	}
}

// amend takes settings that leave connections alone. If they or the limits are new,
// the attempts that have failed are made again, as that may have been the remedy.
func (s *Server) amend(spec *config.Resolved, newLimits bool) {
	if old := s.current.Swap(spec); !newLimits && reflect.DeepEqual(old, spec) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.slots {
		notify.Wake(sl.amended)
	}
}

// Drop closes the connections that belong to a user or to a session.
func (s *Server) Drop(id string) {
	if s.hosted != nil {
		s.hosted.Drop(id)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, sl := range s.slots {
		if key == id || strings.HasPrefix(key, id+" ") {
			s.dropLocked(sl)
		}
	}
}

func (s *Server) dropLocked(sl *slot) {
	delete(s.slots, sl.key)
	sl.stop()
}

// retire removes a caller's own slot if it has been unused for long enough.
func (s *Server) retire(sl *slot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl.key == "" || sl.idleFor() < s.manager.settings.Load().IdleTimeout {
		return false
	}
	if s.slots[sl.key] == sl {
		delete(s.slots, sl.key)
	}
	return true
}

// stop ends every connection in the background, and closes stopped after that.
func (s *Server) stop() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.manager.stopping.Go(func() {
		<-s.predecessor
		s.workers.Wait()
		close(s.stopped)
	})
}
