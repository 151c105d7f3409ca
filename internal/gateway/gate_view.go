package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// view is an index as one kind of session sees it. Sessions that policy cannot
// tell apart share one, and it makes each decision once.
type view struct {
	*index
	subject   *policy.Subject
	decisions []atomic.Pointer[policy.Decision]
	// stamps change with the content of the lists.
	stamps func() Stamps
}

// Stamps identify the content of a session's lists.
type Stamps struct{ Tools, Prompts, Resources uint64 }

// sessionView remembers which view a session's settings led to.
type sessionView struct {
	settings *sessionSettings
	common   *index
	*view
}

func (g *Gateway) viewOf(s *Session) *view {
	ix, settings := g.currentIndex(), s.settings.Load()
	if cached := s.view.Load(); cached != nil && cached.common == ix && cached.settings == settings {
		return cached.view
	}
	v := ix.viewFor(&settings.subject)
	if own := g.ownIndex(ix, s.party(v)); own != ix {
		v = own.viewFor(&settings.subject)
	}
	s.view.Store(&sessionView{settings, ix, v})
	return v
}

// ownIndex is ix, unless a connection of the party's own lists something else than its server does.
func (g *Gateway) ownIndex(ix *index, party upstream.Party) *index {
	own, key := map[*server]*upstream.Catalog{}, ""
	for i, s := range ix.servers {
		if catalog := s.live.OwnCatalog(party); catalog != nil {
			own[s], key = catalog, key+fmt.Sprintf("%d %p ", i, catalog)
		}
	}
	if key == "" {
		return ix
	}
	build, _ := ix.variants.LoadOrStore(key, sync.OnceValue(func() *index {
		return buildIndex(ix.state, func(s *server) (*upstream.Catalog, baseline) {
			return cmp.Or(own[s], s.live.Catalog()), g.definitions.of(s.Key())
		})
	}))
	return build.(func() *index)()
}

func (ix *index) viewFor(subject *policy.Subject) *view {
	kind := *subject
	if !slices.ContainsFunc(ix.servers, func(s *server) bool { return s.Entry.Scope == subject.SessionID }) {
		kind.SessionID = ""
	}
	key := fmt.Sprintf("%#v", kind) // which prints a map in order
	if v, ok := ix.views.Load(key); ok {
		return v.(*view)
	}
	v := &view{index: ix, subject: &kind, decisions: make([]atomic.Pointer[policy.Decision], len(ix.gates))}
	v.stamps = sync.OnceValue(func() Stamps {
		return Stamps{v.stamp(&ix.tools), v.stamp(&ix.prompts), v.stamp(&ix.resources) + v.stamp(&ix.templates)}
	})
	if len(kind.Off) > 0 {
		return v // its session keeps it; here, each flick of a switch would leave one behind
	}
	stored, _ := ix.views.LoadOrStore(key, v)
	return stored.(*view)
}

// decide is the one way from the gateway to policy, for listings and calls alike.
func (v *view) decide(at *gate) *policy.Decision {
	if at.position < 0 {
		return new(policy.Decide(v.rules, v.subject, &at.Target))
	}
	cached := &v.decisions[at.position]
	if cached.Load() == nil {
		cached.Store(new(policy.Decide(v.rules, v.subject, &at.Target)))
	}
	return cached.Load()
}

func (v *view) permits(at *gate) bool { return at == nil || v.decide(at).Verdict != policy.Deny }

func (v *view) lists(it *item) bool {
	return it.offer.usable() && v.permits(it.gate) && v.permits(it.listGate)
}

// usable is false for an entry that is held as invalid, whose restrictions may not have been understood.
func (s *server) usable() bool { return len(s.config.Problems) == 0 }

func (v *view) stamp(t *table) (sum uint64) {
	for _, it := range t.items {
		if v.lists(it) {
			sum += it.encoded().hash
		}
	}
	return sum
}

// list encodes the items that the session may use: all, or one server's.
func (v *view) list(t *table, only *offer, modern bool) wire.Raw {
	listed := make([]wire.Raw, 0, len(t.items))
	for _, it := range t.items {
		if only != nil && it.offer != only || !v.lists(it) {
			continue
		}
		if modern {
			listed = append(listed, it.encoded().modern)
		} else {
			listed = append(listed, it.encoded().legacy)
		}
	}
	return wire.Array(listed)
}

// reaches reports whether the session may use anything of a server.
func (v *view) reaches(o *offer) bool {
	if !o.known {
		return v.permits(o.unlisted("*"))
	}
	return slices.ContainsFunc(o.tools, v.lists)
}

// unlisted is the gate of a tool that is not in the catalog.
func (o *offer) unlisted(name string) *gate {
	return &gate{Target: policy.Target{Server: &o.Server, Name: name, Exposed: o.Expose(name), ReadOnly: new(true)}, position: -1}
}
