package gateway

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpconsole/internal/policy"
	"mcpconsole/internal/skill"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// index is the routing table for one state and one set of catalogs. It is
// immutable, but for what it caches.
type index struct {
	*state
	// offers follow state.servers.
	offers  []*offer
	offerOf map[string]*offer
	// skillFiles stands for the skill files, and has no connection.
	skillFiles *offer
	library    func() *library
	// gates are all that a decision can be asked about; a view caches by their position.
	gates     []*gate
	tools     table
	prompts   table
	resources table
	templates table
	// views holds a *view for each kind of session that has asked.
	views sync.Map
	// variants holds the indexes of parties whose own connections list something else.
	variants sync.Map
	// absent is set once withAbsent has worked it out.
	absent atomic.Pointer[index]
	// doubts are the rules that match nothing.
	doubts func() []policy.Doubt
}

// offer is one server with the catalog that the index was built from.
type offer struct {
	*server
	// catalog is empty, and known false, until the server has been listed.
	catalog *upstream.Catalog
	known   bool
	// tools has the utility tools last.
	tools []*item
	// utility holds the gates of the four utility tools, by name.
	utility map[string]*gate
	summary func() ServerInfo
	access  func() ServerAccess
}

// gate is a policy.Target with its place in the index.
type gate struct {
	policy.Target
	position int
}

// item is a tool, prompt, resource or template under its exposed name or URI.
type item struct {
	offer *offer
	// key is the server's name or URI for it, and exposed the console's.
	key, exposed string
	definition   wire.Object
	// gate decides its use, and listGate, if set, whether it is listed as well.
	gate, listGate *gate
	// tool is set for a tool, and utility if the console serves that itself.
	tool    *upstream.Tool
	utility bool
	change  Change
	// skill is set for a skill file, which the console serves as a tool and as a prompt.
	skill *skill.Skill
	// encoded is the definition as clients get it.
	encoded func() encoding
	matches func(uri string) bool
}

type encoding struct {
	modern, legacy wire.Raw
	hash           uint64
	tokens         int
}

// table lists items in a stable order, and finds them by exposed name.
type table struct {
	items  []*item
	byName map[string]*item
}

var hashSeed = maphash.MakeSeed()

// invalidate makes the next reader build a new index.
func (g *Gateway) invalidate() {
	g.indexing.Lock()
	g.index.Store(nil)
	g.indexing.Unlock()
	g.offered.Notify()
	g.changed()
}

func (g *Gateway) currentIndex() *index {
	if ix := g.index.Load(); ix != nil {
		return ix
	}
	g.indexing.Lock()
	defer g.indexing.Unlock()
	if g.index.Load() == nil {
		g.index.Store(buildIndex(g.state.Load(), func(s *server) (*upstream.Catalog, baseline) {
			return s.live.Catalog(), g.definitions.of(s.Key())
		}))
	}
	return g.index.Load()
}

func buildIndex(st *state, listed func(*server) (*upstream.Catalog, baseline)) *index {
	ix := &index{state: st, offerOf: map[string]*offer{}}
	ix.doubts = sync.OnceValue(ix.findDoubts)
	for _, s := range st.servers {
		catalog, accepted := listed(s)
		o := &offer{server: s, catalog: catalog, utility: map[string]*gate{}}
		o.summary, o.access = sync.OnceValue(o.summarise), sync.OnceValue(func() ServerAccess { return ix.sumAccess(o) })
		if o.known = o.catalog != nil; !o.known {
			o.catalog = &upstream.Catalog{}
		}
		ix.offers, ix.offerOf[s.Key()] = append(ix.offers, o), o
		ix.addTools(o, accepted)
		for _, prompt := range o.catalog.Prompts {
			target := o.utility[promptsGet].Target
			target.Prompt = prompt.Key
			ix.prompts.add(&item{offer: o, key: prompt.Key, exposed: o.Expose(prompt.Key), definition: prompt.Definition,
				gate: ix.newGate(target), listGate: o.utility[promptsList]})
		}
		for table, items := range map[*table][]upstream.Item{&ix.resources: o.catalog.Resources, &ix.templates: o.catalog.Templates} {
			for _, r := range items {
				table.add(&item{offer: o, key: r.Key, exposed: r.Key, definition: r.Definition,
					gate: o.utility[resourcesRead], listGate: o.utility[resourcesList], matches: templateMatcher(r.Key)})
			}
		}
	}
	ix.addSkills()
	ix.library = sync.OnceValue(ix.buildLibrary)
	alias := func(it *item) string { return it.offer.Alias(it.key) }
	qualify := func(it *item) string { return it.offer.qualify(it.key) }
	ix.tools.finish("name", alias)
	ix.prompts.finish("name", alias)
	ix.resources.finish("uri", qualify)
	ix.templates.finish("uriTemplate", qualify)
	for _, it := range ix.tools.items {
		it.gate.Exposed = it.exposed
	}
	return ix
}

func (ix *index) newGate(target policy.Target) *gate {
	ix.gates = append(ix.gates, &gate{Target: target, position: len(ix.gates)})
	return ix.gates[len(ix.gates)-1]
}

func (ix *index) addTools(o *offer, accepted baseline) {
	add := func(tool *upstream.Tool, change Change) *item {
		offered := repaired(tool, o.Entry.RepairSchemas)
		target := o.target(offered)
		if change != Unchanged && o.Entry.Pin {
			target.Withheld = cmp.Or(target.Withheld, "The server is pinned, and this "+string(change)+" tool waits for an admin to accept it.")
		}
		it := &item{offer: o, key: tool.Name, exposed: target.Exposed, definition: offered.Definition, tool: tool, change: change, gate: ix.newGate(target)}
		o.tools = append(o.tools, it)
		ix.tools.add(it)
		return it
	}
	for _, tool := range o.catalog.Tools {
		if change := accepted.compare(tool); change == ToolNew && !o.Entry.Pin {
			add(tool, Unchanged)
		} else {
			add(tool, change)
		}
	}
	for _, tool := range utilityTools {
		// A server's own tool of that name is left in place.
		taken := slices.ContainsFunc(o.catalog.Tools, func(t *upstream.Tool) bool { return t.Name == tool.Name })
		if capable := o.catalog.HasResources && isResourceTool(tool.Name) || o.catalog.HasPrompts && !isResourceTool(tool.Name); capable && !taken {
			it := add(tool, Unchanged)
			it.utility, o.utility[tool.Name] = true, it.gate
		} else {
			o.utility[tool.Name] = ix.newGate(o.target(tool))
		}
	}
}

func (s *server) target(tool *upstream.Tool) policy.Target {
	return policy.Target{
		Server: &s.Server, Name: tool.Name, Exposed: s.Expose(tool.Name), Withheld: tool.Fault,
		ReadOnly: tool.Hints.ReadOnly, Destructive: tool.Hints.Destructive, OpenWorld: tool.Hints.OpenWorld,
	}
}

func (t *table) add(it *item) { t.items = append(t.items, it) }

// finish renames the items that two servers expose alike, and fills the lookup.
func (t *table) finish(keyName string, rename func(*item) string) {
	// What an agent file or a node brings gives way to the document's, and never displaces it.
	claims, brought := make(map[string]int, len(t.items)), map[string]int{}
	for _, it := range t.items {
		if it.offer.guest() {
			brought[it.exposed]++
		} else if it.offer.Entry.IsEnabled() {
			claims[it.exposed]++
		}
	}
	t.byName = make(map[string]*item, len(t.items))
	for _, it := range t.items {
		rivals := claims[it.exposed]
		if it.offer.guest() {
			rivals += brought[it.exposed] - 1
		} else if it.offer.Entry.IsEnabled() {
			rivals--
		}
		if rivals > 0 {
			it.exposed = rename(it)
		}
		it.encoded = sync.OnceValue(func() encoding { return it.encode(keyName) })
	}
	// Should a server name a tool after another's alias, neither is served under that name.
	contested := map[string]bool{}
	for _, it := range t.items {
		if first := t.byName[it.exposed]; first == nil {
			t.byName[it.exposed] = it
		} else if first.offer.guest() == it.offer.guest() {
			contested[it.exposed] = true
		}
	}
	t.items = slices.DeleteFunc(t.items, func(it *item) bool {
		if contested[it.exposed] {
			delete(t.byName, it.exposed)
		}
		return t.byName[it.exposed] != it
	})
	slices.SortStableFunc(t.items, func(a, b *item) int { return strings.Compare(a.offer.Name, b.offer.Name) })
}

func (it *item) encode(keyName string) encoding {
	definition := it.definition.With(keyName, wire.Quote(it.exposed))
	e := encoding{modern: wire.Flatten(definition.Raw())}
	e.legacy, e.hash, e.tokens = e.modern, maphash.Bytes(hashSeed, e.modern), estimateTokens(e.modern)
	if it.tool != nil {
		if legacy := wire.Flatten(upstream.ForLegacyClient(definition).Raw()); !bytes.Equal(legacy, e.modern) {
			e.legacy = legacy
		}
	}
	return e
}
