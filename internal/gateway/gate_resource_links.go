package gateway

import (
	"bytes"
	"context"
	"sync"

	"mcpconsole/internal/wire"
)

// linkTable remembers which server gave a session each resource link, since
// such a resource need not be in any list.
type linkTable struct {
	mu      sync.Mutex
	servers map[string]string
}

const maxLinks = 4096

// foundLinks are the links of one result.
type foundLinks struct {
	Session, Server string
	URIs            []string
}

// learnLinks has every replica know a result's links before its client can follow one.
func (g *Gateway) learnLinks(ctx context.Context, s *Session, o *offer, reply wire.Reply) {
	content := reply.Fields.Get("content")
	if !o.catalog.HasResources || !bytes.Contains(content, []byte(`"resource_link"`)) {
		return
	}
	found := foundLinks{Session: s.ID, Server: o.Key()}
	for _, raw := range wire.Elements(content) {
		if link := wire.Open(raw); link.Text("type") == "resource_link" && len(found.URIs) < maxLinks {
			found.URIs = append(found.URIs, link.Text("uri"))
		}
	}
	s.links.add(found)
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	_, _ = g.others.links.AskAll(ctx, found) // a replica that missed them still has the server's scheme to go by
}

func (t *linkTable) add(found foundLinks) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.servers == nil || len(t.servers)+len(found.URIs) > maxLinks {
		t.servers = map[string]string{}
	}
	for _, uri := range found.URIs {
		t.servers[uri] = found.Server
	}
}

func (t *linkTable) server(uri string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.servers[uri]
}
