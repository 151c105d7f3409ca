package policy

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
)

// Doubt is a rule that has no effect on anything that the servers offer now.
type Doubt struct {
	Path string `json:"path"`
	Rule string `json:"rule"`
	// Meant is what its author probably meant, if anything is close.
	Meant string `json:"meant,omitempty"`
}

func (d Doubt) String() string {
	text := d.Path + " has " + quoted(d.Rule) + ", which matches nothing."
	if d.Meant != "" {
		text += " Did you mean " + quoted(d.Meant) + "?"
	}
	return text
}

// Listed is a server with its tools and prompts, which are nil if it was never listed.
type Listed struct {
	*Server
	Targets []*Target
}

// Doubts finds the rules that match nothing. One that could match a server not yet listed is left alone.
func (r *Rules) Doubts(servers []Listed) []Doubt { return r.DoubtsSince(&Rules{}, servers) }

// DoubtsSince is Doubts, less the patterns that earlier rules had in the same place.
func (r *Rules) DoubtsSince(earlier *Rules, servers []Listed) []Doubt {
	c := &checker{rules: r, servers: servers}
	c.spellings = sync.OnceValue(func() (all spellings) {
		for _, s := range servers {
			for _, t := range s.Targets {
				names := spellingsOf(t)
				all.own, all.loose = append(all.own, names.own...), append(all.loose, names.loose...)
			}
		}
		slices.Sort(all.own)
		slices.Sort(all.loose)
		return all
	})
	before := earlier.patternLists()
	for path, list := range r.patternLists() {
		had := map[string]bool{}
		for _, pattern := range before[path].patterns {
			had[pattern] = true
		}
		c.patterns(path, slices.DeleteFunc(slices.Clone(list.patterns), func(pattern string) bool { return had[pattern] }), list.restricts)
	}
	for audience, rules := range r.Audiences {
		path := audiencePath(audience)
		c.serverNames(path+".servers", rules.Servers)
		c.serverNames(path+".grants", slices.Collect(maps.Keys(rules.Grants)))
		c.serverNames(path+".serverDefaults", slices.Collect(maps.Keys(rules.ServerDefaults)))
		for _, s := range servers {
			key, tools, _ := entryFor(rules.Grants, s.Name)
			c.upstreamNames(path+".grants."+key, s, tools)
		}
	}
	for name, agent := range r.Agents {
		c.serverNames("agents."+name+".servers", agent.Servers)
	}
	for _, s := range servers {
		c.upstreamNames("mcp.servers."+s.Name+".toolFilter", s, slices.Concat(s.Entry.ToolFilter.Include, s.Entry.ToolFilter.Exclude))
	}
	slices.SortFunc(c.doubts, func(a, b Doubt) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule)) })
	return c.doubts
}

type checker struct {
	rules   *Rules
	servers []Listed
	// spellings are those of every target, sorted.
	spellings func() spellings
	doubts    []Doubt
}

func (c *checker) patterns(path string, patterns []string, restricts bool) {
	for _, pattern := range patterns {
		pending := func(s Listed) bool {
			if s.Targets != nil {
				return false
			}
			_, covered := s.coveredBy(c.rules, []string{pattern})
			return s.mayFit(pattern) || restricts && covered
		}
		if pattern != "*" && !everything(strings.ToLower(pattern)) && !slices.ContainsFunc(c.servers, pending) && !c.matches(pattern, restricts) {
			c.doubts = append(c.doubts, Doubt{path, pattern, c.likely(pattern)})
		}
	}
}

func (c *checker) matches(pattern string, loosely bool) bool {
	head := headOf(pattern)
	among := func(sorted []string) bool {
		from, _ := slices.BinarySearch(sorted, head)
		count := sort.Search(len(sorted)-from, func(i int) bool { return !strings.HasPrefix(sorted[from+i], head) })
		return count > 0 && matches(pattern, sorted[from:from+count])
	}
	return among(c.spellings().own) || loosely && among(c.spellings().loose)
}

// likely rewrites a pattern with the prefix, and if need be the tool, that it is closest to.
func (c *checker) likely(pattern string) string {
	// Clients and other gateways put their own prefix before a server's.
	rest := strings.TrimPrefix(strings.TrimPrefix(pattern, "mcp__"), "mcp_")
	for _, separator := range []string{Separator, "/", ".", ":", "_"} {
		head, tool, _ := strings.Cut(rest, separator)
		if s, found := c.serverNear(head); found {
			tool = cmp.Or(tool, "*")
			if meant := join(s.Prefix, tool); s.Targets == nil || c.matches(meant, false) {
				return meant
			} else if near := s.toolNear(tool); near != "" {
				return s.Expose(near)
			}
		}
	}
	for _, s := range c.servers {
		if s.has(pattern) {
			return join(s.Prefix, pattern)
		}
	}
	return ""
}

func (c *checker) serverNear(name string) (Listed, bool) {
	byName := map[string]Listed{}
	for _, s := range c.servers {
		byName[s.written()], byName[s.Prefix] = s, s
	}
	delete(byName, "")
	s, found := byName[config.Nearest(name, slices.Sorted(maps.Keys(byName)))]
	return s, found
}

func (c *checker) serverNames(path string, names []string) {
	for _, name := range names {
		if name == "*" || slices.ContainsFunc(c.servers, func(s Listed) bool { return strings.EqualFold(s.Name, name) }) {
			continue
		} else if node, _ := config.NodeOf(name); node != "" && !slices.ContainsFunc(c.servers, func(s Listed) bool {
			return strings.HasPrefix(s.Name, config.NodeServerName(node, ""))
		}) {
			continue // its node is away
		}
		doubt := Doubt{Path: path, Rule: name}
		if s, found := c.serverNear(name); found {
			doubt.Meant = s.Name
		}
		c.doubts = append(c.doubts, doubt)
	}
}

func (c *checker) upstreamNames(path string, s Listed, patterns []string) {
	for _, pattern := range patterns {
		if s.Targets == nil || pattern == "*" || s.has(pattern) {
			continue
		}
		meant := strings.TrimPrefix(pattern, s.Prefix+Separator)
		if !s.has(meant) {
			meant = s.toolNear(meant)
		}
		c.doubts = append(c.doubts, Doubt{path, pattern, meant})
	}
}

func (s Listed) has(pattern string) bool {
	return slices.ContainsFunc(s.Targets, func(t *Target) bool { return glob.Match(pattern, cmp.Or(t.Prompt, t.Name)) })
}

func (s Listed) toolNear(name string) string {
	names := make([]string, len(s.Targets))
	for i, t := range s.Targets {
		names[i] = t.Name
	}
	return config.Nearest(name, names)
}
