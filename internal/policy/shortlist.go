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
	for audience, rules := range p.Audiences {
		r.overrideKeys[audience] = slices.Collect(maps.Keys(rules.ToolOverrides))
	}
	for _, list := range r.patternLists() {
		r.file(list.patterns)
	}
	return r
}

// patternList is a list of patterns for exposed names.
type patternList struct {
	patterns  []string
	restricts bool
}

// patternLists returns every one, by its place in the document.
func (r *Rules) patternLists() map[string]patternList {
	all := map[string]patternList{}
	add := func(path string, allow, alsoAllow, deny []string) {
		all[path+".allow"], all[path+".alsoAllow"], all[path+".deny"] = patternList{allow, false}, patternList{alsoAllow, false}, patternList{deny, true}
	}
	add("tools", r.Tools.Allow, r.Tools.AlsoAllow, r.Tools.Deny)
	add("tools.sandbox.tools", r.Tools.Sandbox.Tools.Allow, r.Tools.Sandbox.Tools.AlsoAllow, r.Tools.Sandbox.Tools.Deny)
	for name, agent := range r.Agents {
		add("agents."+name+".tools", agent.Tools.Allow, agent.Tools.AlsoAllow, agent.Tools.Deny)
	}
	for name, role := range r.Roles {
		all["roles."+name+".tools"] = patternList{role.Tools, false}
	}
	for audience, rules := range r.Audiences {
		keys, filed := r.overrideKeys[audience]
		if !filed {
			keys = slices.Collect(maps.Keys(rules.ToolOverrides))
		}
		all[audiencePath(audience)+".toolOverrides"] = patternList{keys, true}
	}
	return all
}

func (r *Rules) file(patterns []string) {
	if len(patterns) < longList {
		return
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
