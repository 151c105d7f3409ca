package policy

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// longList is the count of patterns from which looking them up beats trying each.
const longList = 8

// listID tells one list of patterns from every other.
type listID struct {
	first  *string
	length int
}

// heads files the places of a list's patterns under what comes before their first star.
type heads struct {
	places  map[string][]int
	lengths []int
}

// NewRules prepares rules for many decisions. The policy must not be changed in place afterwards.
func NewRules(enabled bool, p config.Policy) *Rules {
	r := &Rules{Enabled: enabled, Policy: p, heads: map[listID]heads{}, overrideKeys: map[config.Audience][]string{}}
	r.file(p.Tools.Allow, p.Tools.AlsoAllow, p.Tools.Deny, p.Tools.Sandbox.Tools.Allow, p.Tools.Sandbox.Tools.AlsoAllow, p.Tools.Sandbox.Tools.Deny)
	for _, agent := range p.Agents {
		r.file(agent.Tools.Allow, agent.Tools.AlsoAllow, agent.Tools.Deny)
	}
	for _, role := range p.Roles {
		r.file(role.Tools)
	}
	for audience, rules := range p.Audiences {
		r.overrideKeys[audience] = slices.Collect(maps.Keys(rules.ToolOverrides))
		r.file(r.overrideKeys[audience])
	}
	return r
}

func (r *Rules) file(lists ...[]string) {
	for _, patterns := range lists {
		if len(patterns) < longList {
			continue
		}
		h := heads{places: map[string][]int{}}
		for i, pattern := range patterns {
			head := headOf(pattern)
			if h.places[head] = append(h.places[head], i); !slices.Contains(h.lengths, len(head)) {
				h.lengths = append(h.lengths, len(head))
			}
		}
		r.heads[listID{&patterns[0], len(patterns)}] = h
	}
}

// headOf is what every name that matches a pattern starts with, whether or not its spaces count.
func headOf(pattern string) string {
	if everything(normal(pattern)) || pattern != strings.TrimSpace(pattern) {
		return ""
	}
	head, _, _ := strings.Cut(normal(pattern), "*")
	return head
}

// shortlist leaves out patterns that can match none of the names, and keeps the order of the rest.
func (r *Rules) shortlist(patterns []string, names ...[]string) (kept []string) {
	if len(patterns) < longList {
		return patterns
	}
	h, filed := r.heads[listID{&patterns[0], len(patterns)}]
	if !filed {
		return patterns
	}
	places := slices.Clone(h.places[""])
	for _, list := range names {
		for _, name := range list {
			for _, length := range h.lengths {
				if 0 < length && length <= len(name) {
					places = append(places, h.places[name[:length]]...)
				}
			}
		}
	}
	slices.Sort(places)
	for _, i := range slices.Compact(places) {
		kept = append(kept, patterns[i])
	}
	return kept
}

// overrides are the audience's toolOverrides, less some that cannot be about the tool.
func (q *question) overrides() map[string]config.Mode {
	all, keys := q.rules.Audiences[q.trust].ToolOverrides, q.rules.overrideKeys[q.trust]
	if len(keys) < longList {
		return all
	}
	some := map[string]config.Mode{}
	for _, key := range q.rules.shortlist(keys, q.names.own, q.names.loose) {
		some[key] = all[key]
	}
	return some
}
