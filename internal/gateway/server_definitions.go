package gateway

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// Change says how a tool differs from what was last accepted.
type Change string

// The kinds of change. A new tool counts only on a pinned server.
const (
	Unchanged   Change = ""
	ToolNew     Change = "new"
	ToolChanged Change = "changed"
)

// baseline holds a server's accepted definitions by tool name. It is never
// changed in place, and nil until the server is first listed.
type baseline map[string]wire.Raw

func (b baseline) compare(tool *upstream.Tool) Change {
	accepted, known := b[tool.Name]
	var scratch [2048]byte // this runs for every tool of every new index
	switch {
	case b == nil:
		return Unchanged
	case !known:
		return ToolNew
	case bytes.Equal(accepted, tool.Definition.Append(scratch[:0])) || upstream.NewTool(wire.Open(accepted)).Hash() == tool.Hash():
		return Unchanged
	}
	return ToolChanged
}

// definitions holds every server's baseline. saving orders its writers.
type definitions struct {
	byServer sync.Map
	saving   sync.Mutex
}

func (d *definitions) of(key string) baseline {
	stored, _ := d.byServer.Load(key)
	b, _ := stored.(baseline)
	return b
}

func (d *definitions) load(key, stored string) {
	var b baseline
	if stored != "" && json.Unmarshal([]byte(stored), &b, wire.Lenient) != nil {
		b = baseline{} // nothing counts as accepted
	}
	d.byServer.Store(key, b)
}

// readAccepted loads a server's baseline, and returns its cached catalog. It needs g.definitions.saving.
func (g *Gateway) readAccepted(ctx context.Context, key string) (cache string, err error) {
	stored, err := g.store.Server(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err == nil && stored.Accepted != "" {
		g.definitions.load(key, stored.Accepted)
	}
	return stored.Catalog, err
}

// accept takes the picked tools into a server's baseline.
func (g *Gateway) accept(ctx context.Context, key string, tools []*upstream.Tool, pick func(*upstream.Tool, Change) bool) error {
	g.definitions.saving.Lock()
	defer g.definitions.saving.Unlock()
	if g.store.Shared() { // another replica may just have been first
		_, err := g.readAccepted(ctx, key)
		g.report("read the accepted tools", err)
	}
	before := g.definitions.of(key)
	after, changed := baseline{}, before == nil
	maps.Copy(after, before)
	for _, tool := range tools {
		if change := before.compare(tool); before == nil || change != Unchanged && pick(tool, change) {
			after[tool.Name], changed = tool.Definition.Raw(), true
		}
	}
	if !changed {
		return nil
	}
	err := g.store.SaveAccepted(ctx, key, string(wire.Encode(after)))
	if err == nil || before == nil { // with no baseline at all, a pinned server could change unseen
		g.definitions.byServer.Store(key, after)
	}
	return err
}

// catalogChanged runs on a connection's goroutine whenever a server lists something new.
func (g *Gateway) catalogChanged(live *upstream.Server, spec *config.Resolved, cache string) {
	ctx, key, tools := context.Background(), strings.ToLower(live.Name), live.Catalog().Tools
	pinned := spec.Pin
	if node, _ := config.NodeOf(key); node != "" {
		pinned = withSwitches(g.state.Load().doc, key, spec.Entry).Pin
	}
	g.report("keep the accepted tools", g.accept(ctx, key, tools, func(_ *upstream.Tool, change Change) bool { return change == ToolNew && !pinned }))
	g.invalidate()
	g.report("cache the catalog", g.store.SaveCatalog(ctx, key, cache))
}

// repaired returns a tool as it is offered. One whose input schema only lacks
// its type gets that, or if repair is off, a reason that says how.
func repaired(tool *upstream.Tool, repair bool) *upstream.Tool {
	if tool.Fault == "" {
		return tool
	}
	raw, schema := tool.Definition.Get("inputSchema"), tool.Definition.Open("inputSchema")
	if !wire.IsNull(raw) && raw.Kind() != '{' || schema.Get("type") != nil {
		return tool
	}
	if repair {
		return upstream.NewTool(tool.Definition.With("inputSchema", schema.With("type", wire.Quote("object")).Raw()))
	}
	withheld := *tool
	withheld.Fault += " With repairSchemas: true in the server's entry, the console adds it."
	return &withheld
}

// ToolChange is a tool that differs from what was accepted.
type ToolChange struct {
	Tool   string `json:"tool"`
	Change Change `json:"change"`
	// Held is set if the server is pinned, so that nobody can use the tool yet.
	Held bool `json:"held"`
	// Before is empty for a new tool.
	Before wire.Raw `json:"before,omitempty"`
	After  wire.Raw `json:"after"`
	Hash   string   `json:"hash"`
}

// ToolChanges lists a server's definitions that no admin has accepted.
func (g *Gateway) ToolChanges(actor auth.User, server string) ([]ToolChange, error) {
	_, o, err := g.offerFor(actor, server)
	if err != nil {
		return nil, err
	}
	changes := []ToolChange{}
	for _, it := range o.tools {
		if it.change != Unchanged {
			changes = append(changes, ToolChange{it.key, it.change, o.Entry.Pin, g.definitions.of(o.Key())[it.key], it.tool.Definition.Raw(), it.tool.Hash()})
		}
	}
	return changes, nil
}

// AcceptTools accepts definitions, given as ToolChange.Hash so that what the
// admin saw is what is accepted.
func (g *Gateway) AcceptTools(ctx context.Context, actor auth.User, server string, hashes []string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		_, o, err := g.offerFor(actor, server)
		if err != nil {
			return "", err
		}
		var names []string
		err = g.accept(ctx, o.Key(), o.catalog.Tools, func(tool *upstream.Tool, _ Change) bool {
			seen := slices.Contains(hashes, tool.Hash())
			if seen {
				names = append(names, tool.Name)
			}
			return seen
		})
		if g.invalidate(); err == nil && len(names) == 0 {
			err = fault.New(fault.Conflict, "Those definitions are not waiting any more. Look at the server's changes again.")
		}
		return "Accepted the tools of " + o.Name + ": " + strings.Join(names, ", "), err
	})
}
