package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/store"
)

// The kinds of session.
const (
	KindToken = "token"
	kindTry   = "try"
)

// Session is a live session: what a bearer token stands for.
type Session struct {
	ID string

	settings atomic.Pointer[sessionSettings]
	view     atomic.Pointer[sessionView]
	inFlight atomic.Int32
	links    linkTable
	ctx      context.Context
	revoke   context.CancelFunc

	// usedAt and client are saved now and then; unsaved is set meanwhile.
	usedAt  atomic.Int64
	client  atomic.Pointer[string]
	unsaved atomic.Bool
}

// sessionSettings is immutable. A change stores a new one.
type sessionSettings struct {
	row     store.Session
	owner   auth.User
	subject policy.Subject
}

func newSession(row store.Session, owner auth.User) *Session {
	s := &Session{ID: row.ID}
	s.ctx, s.revoke = context.WithCancel(context.Background())
	s.client.Store(&row.Client)
	if !row.Used.IsZero() {
		s.usedAt.Store(row.Used.UnixMilli())
	}
	s.configure(row, owner, nil)
	return s
}

func (s *Session) configure(row store.Session, owner auth.User, off map[policy.Switch]bool) {
	s.settings.Store(&sessionSettings{row: row, owner: owner, subject: policy.Subject{
		SessionID: row.ID, Role: owner.Role, Agent: row.Agent, Audience: config.Audience(row.Audience),
		Posture: policy.Posture(row.Posture), Sandboxed: row.Sandboxed, Off: off,
	}})
}

// Done is closed when the session is revoked, or its owner disabled.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }

// Revoked reports whether Done is closed.
func (s *Session) Revoked() bool { return s.ctx.Err() != nil }

// Introduce records which program is using the session.
func (s *Session) Introduce(client string) {
	if client = plain.Line(client, 80); client != "" && client != *s.client.Load() {
		s.client.Store(&client)
		s.unsaved.Store(true)
	}
}

func (s *Session) party(v *view) upstream.Party {
	return upstream.Party{User: s.settings.Load().row.OwnerID, Audience: v.rules.AudienceOf(v.subject), Session: s.ID}
}

// row is the stored session with its latest use.
func (s *Session) row() store.Session {
	row := s.settings.Load().row
	if row.Client = *s.client.Load(); s.usedAt.Load() != 0 {
		row.Used = time.UnixMilli(s.usedAt.Load())
	}
	return row
}

// sessionTable holds every session in memory, so that a call reads no database.
type sessionTable struct {
	mu     sync.RWMutex
	byID   map[string]*Session
	byHash map[string]*Session
}

func (t *sessionTable) put(s *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID, t.byHash = map[string]*Session{}, map[string]*Session{}
	}
	t.byID[s.ID], t.byHash[s.settings.Load().row.TokenHash] = s, s
}

func (t *sessionTable) remove(s *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, s.ID)
	delete(t.byHash, s.settings.Load().row.TokenHash)
}

func (t *sessionTable) get(id string) *Session {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byID[id]
}

func (t *sessionTable) all() []*Session {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Values(t.byID))
}

// SessionByID is for a request that another replica has authenticated. It returns nil for one that has ended.
func (g *Gateway) SessionByID(id string) *Session {
	if s := g.sessions.get(id); s != nil && !s.Revoked() {
		return s
	}
	return nil
}

// Authenticate returns the session that a bearer token stands for, or nil.
func (g *Gateway) Authenticate(token string) *Session {
	hash := auth.Hash(token)
	g.sessions.mu.RLock()
	s := g.sessions.byHash[hash]
	g.sessions.mu.RUnlock()
	if s == nil || s.Revoked() {
		return nil
	}
	s.usedAt.Store(time.Now().UnixMilli())
	s.unsaved.Store(true)
	return s
}

func (g *Gateway) recordUse(ctx context.Context) error {
	var rows []store.Session
	for _, s := range g.sessions.all() {
		if s.unsaved.Swap(false) {
			rows = append(rows, s.row())
		}
	}
	if len(rows) == 0 {
		return nil
	}
	defer g.changed()
	return g.store.RecordUse(ctx, rows)
}
