// Package upstream keeps the console connected to its servers: transports,
// child processes, catalogs and state. It knows nothing of who may call what.
//
// Each connection has one goroutine that owns it. Calls run on their callers'
// goroutines, and nothing that reads from a server ever waits for a client.
package upstream

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/notify"
	"mcpconsole/internal/oauth"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/socket"
	"mcpconsole/internal/wire"
)

// Options are fixed for the life of a Manager.
type Options struct {
	Logger   *slog.Logger
	Redactor *redact.Set
	// Home is the console's folder, which child processes are kept from.
	Home string
	// Logins is nil where nobody can sign in.
	Logins *oauth.Service
	// Key keeps stored fingerprints from giving away the secrets that they cover.
	Key []byte
	// Dial, if set, takes the place of the machine's network.
	Dial socket.DialFunc
	// Passive starts no server until a call needs it.
	Passive bool
	// CatalogChanged is called before a new catalog's server is reported as
	// connected. cache is for Desired.Cache at the next start.
	CatalogChanged func(server *Server, spec *config.Resolved, cache string)
	// OffersChanged is called when some party's OwnCatalog may have changed.
	OffersChanged func()
	// Listed is told of each new list once it is in force, and whose list that is.
	Listed func(server *Server, tools []*Tool, isFor func(Party) bool)
}

// Settings are the parts of the document that apply to every server.
type Settings struct {
	Limits      config.Limits
	IdleTimeout time.Duration
	// Owner is the user whose personal sessions use the status connections.
	Owner string
}

// Desired is one server as the document wants it.
type Desired struct {
	Name string
	// Spec is nil if the entry is invalid.
	Spec *config.Resolved
	// Hold, if it has a state, keeps the server from connecting.
	Hold  Status
	Cache string
}

// Manager reconciles connections with the document. It is safe for concurrent use.
type Manager struct {
	// Changed fires on any change of a server's status.
	Changed notify.Signal

	options   Options
	settings  atomic.Pointer[Settings]
	processes atomic.Int32
	stopping  sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*Server
}

// NewManager returns a manager with no servers.
func NewManager(options Options) *Manager {
	m := &Manager{options: options}
	m.settings.Store(&Settings{Limits: config.DefaultLimits()})
	return m
}

func (m *Manager) limits() config.Limits { return m.settings.Load().Limits }

// Processes counts the running stdio servers.
func (m *Manager) Processes() int { return int(m.processes.Load()) }

// Apply makes the servers what desired says, and returns them in its order. It
// does not wait: servers connect in parallel, and unchanged ones stay connected.
func (m *Manager) Apply(settings Settings, desired []Desired) []*Server {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.settings.Swap(&settings)
	// A new owner must not inherit what the last one left in a server.
	sameOwner := before.Owner == settings.Owner
	next, servers := map[string]*Server{}, make([]*Server, len(desired))
	var running []*config.Resolved
	for i, want := range desired {
		key, fingerprint := strings.ToLower(want.Name), m.fingerprint(want.Spec)
		held := want.Hold.State != ""
		if want.Spec != nil {
			m.options.Redactor.Add(want.Spec.Secrets...)
		}
		s := m.servers[key]
		switch {
		case s == nil || !sameOwner || s.Name != want.Name || s.fingerprint != fingerprint || held != (s.spec() == nil):
			s = m.replace(s, want, fingerprint)
		case held:
			s.setStatus(s.Log.scrub(want.Hold))
		default:
			s.amend(want.Spec, before.Limits != settings.Limits)
		}
		if !held {
			running = append(running, want.Spec)
		}
		delete(m.servers, key)
		next[key], servers[i] = s, s
	}
	for _, gone := range m.servers {
		gone.stop()
	}
	m.servers = next
	if m.options.Logins != nil {
		m.options.Logins.Track(running)
	}
	return servers
}

// replace starts a server in the place of old, which may be nil.
func (m *Manager) replace(old *Server, want Desired, fingerprint string) *Server {
	s := &Server{
		Name: want.Name, manager: m, fingerprint: fingerprint, created: time.Now(),
		slots: map[string]*slot{}, stopped: make(chan struct{}),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if old == nil {
		none := make(chan struct{})
		close(none)
		s.Log, s.predecessor = m.newLog(want.Name), none
	} else {
		old.stop()
		s.Log, s.history, s.predecessor = old.Log, old.History(), old.stopped
	}
	if old != nil && old.fingerprint == fingerprint {
		s.catalog.Store(old.Catalog().inheritedBy(want.Spec))
	} else {
		s.catalog.Store(decodeCatalog(want.Cache, fingerprint).inheritedBy(want.Spec))
	}
	if want.Hold.State != "" {
		s.setStatus(s.Log.scrub(want.Hold))
		return s
	}
	s.current.Store(want.Spec)
	if m.options.Passive || want.Spec.Start == config.StartOnDemand && s.Catalog() != nil {
		s.setStatus(s.restingStatus())
	} else {
		s.setStatus(Status{State: Connecting})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startSlot("", Party{})
	return s
}

func (m *Manager) newLog(name string) *Log {
	return &Log{
		prefix: "bundle-mcp:" + name + ":", logger: m.options.Logger, redactor: m.options.Redactor,
		limit: func() int { return m.limits().LogBytes },
	}
}

// fingerprint covers the settings that a connection is made with. A change to
// any other leaves connections alone.
func (m *Manager) fingerprint(spec *config.Resolved) string {
	if spec == nil {
		return ""
	}
	login := spec.OAuth
	login.LendTo = nil
	mac := hmac.New(sha256.New, m.options.Key)
	mac.Write(wire.Encode(config.Entry{
		Command: spec.Command, Args: spec.Args, Env: spec.Env, Cwd: spec.Cwd, Unconfined: spec.Unconfined,
		URL: spec.URL, Transport: spec.Transport, Headers: spec.Headers, Auth: spec.Auth, OAuth: login,
		SSLVerify: spec.SSLVerify, CACert: spec.CACert, ClientCert: spec.ClientCert, ClientKey: spec.ClientKey,
		Sharing: spec.Sharing, Start: spec.Start, ProtocolVersion: spec.ProtocolVersion,
	}))
	return hex.EncodeToString(mac.Sum(nil))
}

// Close ends every connection, and returns when no child process is left.
func (m *Manager) Close() {
	m.Apply(*m.settings.Load(), nil)
	m.stopping.Wait()
}
