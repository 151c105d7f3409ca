package endpoint

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"sync"
	"time"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

const (
	// clientLifetime is how long a client with no stream is remembered.
	clientLifetime = 30 * time.Minute
	// maxClients is how many of one session's clients are remembered.
	maxClients = 1024
	// maxCapabilities keeps the Mcp-Session-Id within what proxies allow a header.
	maxCapabilities = 1024
)

// hello is what a legacy client said in initialize. It travels in the
// Mcp-Session-Id, so that the id outlasts a restart. It needs no signature, as
// it claims nothing that the client could not have said itself.
type hello struct{ Capabilities, Info wire.Raw }

func readHello(params wire.Object) *hello {
	capabilities := wire.Open(relayable(params.Get("capabilities")))
	if len(capabilities.Raw()) > maxCapabilities {
		capabilities = capabilities.Without("experimental", "extensions")
	}
	if len(capabilities.Raw()) > maxCapabilities { // only what a server can ask for is of use
		declared := capabilities
		capabilities = nil
		for _, name := range []string{"elicitation", "sampling", "roots"} {
			if value := declared.Get(name); value != nil && len(value) <= maxCapabilities/3 {
				capabilities = capabilities.With(name, value)
			}
		}
	}
	info := params.Open("clientInfo")
	return &hello{Capabilities: capabilities.Raw(), Info: wire.Encode(map[string]string{
		"name": plain.Line(info.Text("name"), 60), "version": plain.Line(info.Text("version"), 30),
	})}
}

func (h *hello) newID() string {
	return rand.Text() + "." + base64.RawURLEncoding.EncodeToString(wire.Array([]wire.Raw{h.Capabilities, h.Info}))
}

func helloFromID(id string) *hello {
	if id == "" {
		return &hello{} // a client that keeps no id can still list and call
	}
	_, encoded, _ := strings.Cut(id, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded)
	if parts := wire.Elements(decoded); len(parts) == 2 && parts[0].Kind() == '{' && parts[1].Kind() == '{' {
		return &hello{Capabilities: parts[0], Info: parts[1]}
	}
	return nil
}

// clientTable holds legacy clients by session and then by id, so that one
// session's id means nothing to another.
type clientTable struct {
	mu        sync.Mutex
	bySession map[*gateway.Session]map[string]*client
}

func (t *clientTable) get(session *gateway.Session, id string) *client {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bySession[session][id]
}

// findClient returns nil for an id that has ended or is not one of the console's.
func (h *Handler) findClient(session *gateway.Session, id string) *client {
	c := h.clients.get(session, id)
	if c == nil {
		greeting := helloFromID(id)
		if greeting == nil {
			return nil
		}
		c = h.clients.add(h.newClient(session, id, greeting))
	}
	if c.life.Err() != nil {
		return nil
	}
	c.touch()
	return c
}

// add returns the client that is in the table under its id, which another request may have put there first.
func (t *clientTable) add(c *client) *client {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySession == nil {
		t.bySession = map[*gateway.Session]map[string]*client{}
	}
	clients := t.bySession[c.session]
	if clients == nil {
		clients = map[string]*client{}
		t.bySession[c.session] = clients
	}
	if first := clients[c.id]; first != nil {
		c.end()
		return first
	}
	if len(clients) >= maxClients {
		forgetOldest(clients)
	}
	clients[c.id] = c
	return c
}

func (t *clientTable) remove(c *client) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.bySession[c.session], c.id)
}

func forgetOldest(clients map[string]*client) {
	var oldestID string
	var oldest *client
	for id, c := range clients {
		if c.idle() && (oldest == nil || c.usedAt.Load() < oldest.usedAt.Load()) {
			oldestID, oldest = id, c
		}
	}
	if oldest != nil {
		oldest.end()
		delete(clients, oldestID)
	}
}

// expire forgets clients that went away without a word.
func (t *clientTable) expire(ctx context.Context) {
	ticks := time.NewTicker(time.Minute)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		t.mu.Lock()
		for session, clients := range t.bySession {
			for id, c := range clients {
				if session.Revoked() || c.idle() && time.Since(time.Unix(0, c.usedAt.Load())) > clientLifetime {
					c.end()
					delete(clients, id)
				}
			}
			if len(clients) == 0 {
				delete(t.bySession, session)
			}
		}
		t.mu.Unlock()
	}
}
