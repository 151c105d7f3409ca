package doctor

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/policy"
)

func (x *exam) filter(s Server) {
	const remedy = "Change toolFilter, or clear it with `console mcp tools NAME --clear`. To offer nothing, disable the server."
	filter := s.Entry.ToolFilter
	passes := func(tool string) bool { return policy.Filter(filter, tool).Verdict == policy.Allow }
	// Before a listing, a pattern stands for the tools that it would admit.
	candidates := s.Tools
	if len(candidates) == 0 {
		candidates = filter.Include
	}
	if slices.Contains(filter.Exclude, "*") || len(candidates) > 0 && !slices.ContainsFunc(candidates, passes) {
		x.add(Warning, "empty-filter", s.Name, remedy, "toolFilter leaves no tools")
	}
}

func (x *exam) prefixes() {
	wanted := func(s Server) string {
		if s.Entry.Prefix != nil {
			return strings.ToLower(*s.Entry.Prefix)
		}
		return policy.NaturalPrefix(s.Name)
	}
	claims := map[string][]string{}
	for _, s := range x.Servers {
		claims[wanted(s)] = append(claims[wanted(s)], s.Name)
	}
	for _, s := range x.Servers {
		const remedy = "Rename the server, or give it a prefix of its own."
		switch prefix := wanted(s); {
		case prefix == "", s.Foreign:
		case len(claims[prefix]) > 1:
			x.add(Warning, "prefix-collision", s.Name, remedy, "The prefixes of %s collide as %q; this server's tools begin with %s__",
				strings.Join(claims[prefix], " and "), prefix, s.Prefix)
		case !strings.EqualFold(prefix, s.Prefix):
			x.add(Warning, "prefix-collision", s.Name, remedy, "The prefix %q is the console's own, so this server's tools begin with %s__", prefix, s.Prefix)
		}
	}
}

// toolRules returns the lists of exposed names, by their paths.
func (x *exam) toolRules() map[string][]string {
	p := x.Document.Policy
	lists := map[string][]string{}
	add := func(path string, allow, alsoAllow, deny []string) {
		lists[path+".allow"], lists[path+".alsoAllow"], lists[path+".deny"] = allow, alsoAllow, deny
	}
	add("tools", p.Tools.Allow, p.Tools.AlsoAllow, p.Tools.Deny)
	add("tools.sandbox.tools", p.Tools.Sandbox.Tools.Allow, p.Tools.Sandbox.Tools.AlsoAllow, p.Tools.Sandbox.Tools.Deny)
	for name, agent := range p.Agents {
		add("agents."+name+".tools", agent.Tools.Allow, agent.Tools.AlsoAllow, agent.Tools.Deny)
	}
	for name, role := range p.Roles {
		lists["roles."+name+".tools"] = role.Tools
	}
	return lists
}

// byRawName finds the server whose name, and not whose prefix, a rule begins with.
func (x *exam) byRawName(rule string) (server, meant string) {
	head, tool, cut := strings.Cut(rule, policy.Separator)
	i := slices.IndexFunc(x.Servers, func(s Server) bool { return strings.EqualFold(s.Name, head) })
	if !cut || i < 0 || slices.ContainsFunc(x.Servers, func(s Server) bool { return strings.EqualFold(s.Prefix, head) }) {
		return "", ""
	}
	if s := x.Servers[i]; s.Prefix != "" {
		return s.Name, s.Prefix + policy.Separator + tool
	}
	return x.Servers[i].Name, x.Servers[i].Name + "/" + tool
}

func (x *exam) rules() {
	lists := x.toolRules()
	for _, path := range slices.Sorted(maps.Keys(lists)) {
		for _, rule := range lists[path] {
			if server, meant := x.byRawName(rule); server != "" {
				x.add(Warning, "raw-name", server, "Write "+meant+".", "%s has %q, which uses the server's raw name and not the prefix of its tools", path, rule)
			}
		}
	}
	for _, doubt := range x.Doubts {
		if server, _ := x.byRawName(doubt.Rule); server != "" && lists[doubt.Path] != nil {
			continue
		}
		owner, remedy := "", "Correct the rule, or remove it."
		for _, s := range x.Servers {
			if doubt.Path == "mcp.servers."+s.Name+".toolFilter" || strings.HasPrefix(strings.ToLower(doubt.Rule), s.Prefix+policy.Separator) {
				owner = s.Name
			}
		}
		if doubt.Meant != "" {
			remedy = "If you meant " + doubt.Meant + ", write that."
		}
		x.add(Warning, "matches-nothing", owner, remedy, "%s has %q, which matches nothing", doubt.Path, doubt.Rule).Line = x.lineOf(doubt)
	}
}

// lineOf is known for a rule that names a missing server, as the document's reader notices those too.
func (x *exam) lineOf(doubt policy.Doubt) int {
	for _, p := range x.Document.Warnings {
		if strings.EqualFold(p.Path, doubt.Path) && strings.EqualFold(p.Missing, doubt.Rule) {
			return p.Line
		}
	}
	return 0
}
