package gateway

import (
	"cmp"
	"reflect"
	"slices"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
)

// PolicyPreview is what a change to the policy comes to.
type PolicyPreview struct {
	// Edits name the keys that differ, with their new values. There are none if nothing would change.
	Edits   []string `json:"edits"`
	Effects []Effect `json:"effects"`
	// Stopping and Starting are the servers that policy would deny to everyone, or no longer would.
	Stopping []string `json:"stopping,omitempty"`
	Starting []string `json:"starting,omitempty"`
	// AskSharing lists the stdio servers that would open to a second audience with no sharing chosen.
	AskSharing []string `json:"askSharing,omitempty"`
	// Unlent lists the servers that would open to an audience to which their shared login is not lent.
	Unlent []string `json:"unlent,omitempty"`
	// Doubts are the new rules that match nothing.
	Doubts []policy.Doubt `json:"doubts,omitempty"`
	Hash   string         `json:"hash"`
}

// Effect is how the tools of some sessions would change, by exposed name.
// PREFIX__* stands for the tools of a server that has not been listed.
type Effect struct {
	// Sessions are written "name (owner)".
	Sessions []string `json:"sessions"`
	Gains    []string `json:"gains,omitempty"`
	Loses    []string `json:"loses,omitempty"`
	// Asks would begin to need approval, and Runs would no longer need it.
	Asks []string `json:"asks,omitempty"`
	Runs []string `json:"runs,omitempty"`
}

// EffectPart is one of an effect's lists, with its label.
type EffectPart struct {
	Label string
	Tools []string
	// Widens is set if the sessions can do more than before.
	Widens bool
}

// Parts returns the lists that are not empty.
func (e Effect) Parts() []EffectPart {
	parts := []EffectPart{{"Gains", e.Gains, true}, {"Loses", e.Loses, false}, {"Needs approval for", e.Asks, false}, {"Needs no approval for", e.Runs, true}}
	return slices.DeleteFunc(parts, func(part EffectPart) bool { return len(part.Tools) == 0 })
}

// compare works out what would differ between the index in force and a state that is not.
func (g *Gateway) compare(before *index, st *state) PolicyPreview {
	st.skills = before.skills
	for _, s := range st.servers {
		s.SharedLogin = before.byKey[s.Key()] != nil && before.byKey[s.Key()].SharedLogin
	}
	after, sameServers := before.under(st), slices.EqualFunc(before.servers, st.servers, (*server).sameAs)
	if !sameServers { // the change brings or takes an agent file's
		after = buildIndex(st, func(s *server) (*upstream.Catalog, baseline) {
			if o := before.offerOf[s.Key()]; o != nil && o.known {
				return o.catalog, g.definitions.of(s.Key())
			}
			return nil, nil
		})
	}
	preview := PolicyPreview{Edits: config.PolicyEdits(before.doc.Policy, st.doc.Policy), Effects: g.effects(before, after, sameServers)}
	for _, s := range st.servers {
		was := before.byKey[s.Key()]
		ran, runs := was != nil && before.rules.ShutOut(&was.Server) == "", st.rules.ShutOut(&s.Server) == ""
		if s.Entry.IsEnabled() && ran && !runs {
			preview.Stopping = append(preview.Stopping, s.Name)
		} else if s.Entry.IsEnabled() && runs && !ran {
			preview.Starting = append(preview.Starting, s.Name)
		}
		if !s.guest() && s.Entry.Command != "" && s.Entry.Sharing == "" && len(st.rules.OpenTo(s.Name)) > max(1, len(before.rules.OpenTo(s.Name))) &&
			st.doc.Written().Server(s.Name) != nil { // one that only the environment defines has no entry to take the answer
			preview.AskSharing = append(preview.AskSharing, s.Name)
		}
		if slices.ContainsFunc(st.rules.OpenTo(s.Name), func(audience config.Audience) bool {
			return s.KeepsLoginFrom(audience) && !slices.Contains(before.rules.OpenTo(s.Name), audience)
		}) {
			preview.Unlent = append(preview.Unlent, s.Name)
		}
	}
	unchanged := &policy.Rules{}
	if sameServers {
		unchanged = before.rules
	}
	// Looking only at what is new spares working out how every tool is spelt.
	doubts := before.rules.DoubtsSince(unchanged, before.listed())
	preview.Doubts = slices.DeleteFunc(st.rules.DoubtsSince(unchanged, after.listed()), func(d policy.Doubt) bool { return slices.Contains(doubts, d) })
	preview.Hash = g.versionOf(preview)
	return preview
}

func (s *server) sameAs(other *server) bool {
	return reflect.DeepEqual(s.Server, other.Server) && s.usable() == other.usable()
}

// under returns the index's tools under the rules of a state that has the same servers.
func (ix *index) under(st *state) *index {
	return &index{state: st, offers: ix.offers, offerOf: ix.offerOf, skillFiles: ix.skillFiles, gates: ix.gates, tools: ix.tools, prompts: ix.prompts}
}

func (g *Gateway) effects(before, after *index, sameServers bool) []Effect {
	sessions := g.sessions.all()
	slices.SortFunc(sessions, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(a.row().Name, b.row().Name), cmp.Compare(a.ID, b.ID))
	})
	var effects []Effect
	place := map[*view]int{} // sessions that policy cannot tell apart are compared once
	for _, s := range sessions {
		if s.Revoked() {
			continue
		}
		settings := s.settings.Load()
		v := after.viewFor(&settings.subject)
		if _, compared := place[v]; !compared {
			var effect Effect
			if !sameServers || !before.rules.SameFor(after.rules, v.subject) {
				effect = difference(before.viewFor(&settings.subject), v)
			}
			if place[v] = slices.IndexFunc(effects, effect.same); place[v] < 0 {
				place[v], effects = len(effects), append(effects, effect)
			}
		}
		effects[place[v]].Sessions = append(effects[place[v]].Sessions, settings.row.Name+" ("+settings.owner.Name+")")
	}
	return slices.DeleteFunc(effects, Effect{}.same)
}

func (e Effect) same(other Effect) bool {
	return slices.Equal(e.Gains, other.Gains) && slices.Equal(e.Loses, other.Loses) && slices.Equal(e.Asks, other.Asks) && slices.Equal(e.Runs, other.Runs)
}

// usableTool is a tool that a view does not deny.
type usableTool struct {
	exposed string
	asks    bool
}

// usableTools fills a map with those of one server, by upstream name. o may be nil.
func (v *view) usableTools(o *offer, tools map[string]usableTool) {
	if clear(tools); o == nil {
		return
	}
	for _, it := range o.tools {
		if v.lists(it) && v.tools.byName[it.exposed] == it {
			tools[it.key] = usableTool{it.exposed, v.decide(it.gate).Verdict == policy.Ask}
		}
	}
	if !o.known && o.usable() && v.reaches(o) {
		tools[""] = usableTool{exposed: cmp.Or(o.Prefix, o.Name) + policy.Separator + "*"}
	}
}

func difference(before, after *view) (e Effect) {
	had, has, seen := map[string]usableTool{}, map[string]usableTool{}, map[string]bool{}
	for _, o := range slices.Concat(before.sources(), after.sources()) {
		if seen[o.Key()] {
			continue
		}
		seen[o.Key()] = true
		before.usableTools(before.source(o.Name), had)
		after.usableTools(after.source(o.Name), has)
		e.add(had, has)
	}
	for _, names := range [][]string{e.Gains, e.Loses, e.Asks, e.Runs} {
		slices.Sort(names)
	}
	return e
}

func (e *Effect) add(had, has map[string]usableTool) {
	for key, tool := range has {
		switch was, kept := had[key]; {
		case !kept:
			e.Gains = append(e.Gains, tool.exposed)
		case tool.asks && !was.asks:
			e.Asks = append(e.Asks, tool.exposed)
		case was.asks && !tool.asks:
			e.Runs = append(e.Runs, tool.exposed)
		}
	}
	for key, tool := range had {
		if _, kept := has[key]; !kept {
			e.Loses = append(e.Loses, tool.exposed)
		}
	}
}
