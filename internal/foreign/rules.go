package foreign

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

// rules are a source's access rules, in the source's own names for tools.
type rules struct {
	// tools are layers that must all admit a tool.
	tools     []config.ToolRules
	sandbox   config.Sandbox
	agents    []agent
	roles     []role
	audiences map[config.Audience]config.AudienceRules
}

type agent struct {
	name string
	// servers nil means every server.
	servers []string
	tools   []config.ToolRules
}

type role struct {
	name     string
	audience config.Audience
	tools    []string
}

func rulesOf(p config.Policy) rules {
	all := rules{tools: []config.ToolRules{p.Tools}, sandbox: p.Tools.Sandbox, audiences: p.Audiences}
	for _, name := range slices.Sorted(maps.Keys(p.Agents)) {
		all.agents = append(all.agents, agent{name, p.Agents[name].Servers, []config.ToolRules{p.Agents[name].Tools}})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Roles)) {
		r := role{name, p.Roles[name].Audience, p.Roles[name].Tools}
		if r.tools == nil {
			r.tools = []string{"*"}
		}
		all.roles = append(all.roles, r)
	}
	return all
}

func namedServers(d *config.Document) (named []*policy.Server) {
	for _, s := range d.Servers {
		named = append(named, &policy.Server{Name: s.Name, Entry: &s.Entry})
	}
	policy.AssignPrefixes(named)
	return named
}

func stemOf(prefix string) string {
	if prefix == "" {
		return ""
	}
	return prefix + policy.Separator
}

// nameAs gives s the names by which a console's rules know it.
func (s *Server) nameAs(named *policy.Server) {
	s.prefix, s.stems = named.Prefix, []string{stemOf(named.Prefix), named.Name + "/"}
	s.looseStems = []string{stemOf(policy.NaturalPrefix(named.Name)), stemOf(named.Name)}
}

// A gate is what some rules leave of one server, in patterns of its own tool names.
type gate struct{ allow, deny []string }

func (g gate) allowsAll() bool { return slices.Contains(g.allow, "*") }

func (s *Server) gate(layers ...config.ToolRules) gate {
	g := gate{allow: []string{"*"}}
	for _, rules := range layers {
		extra := toolsOf(rules.AlsoAllow, s.stems)
		if len(rules.Allow) > 0 {
			g.allow = glob.Intersect(g.allow, added(toolsOf(rules.Allow, s.stems), extra...))
		}
		if rules.Profile == "minimal" {
			g.allow = glob.Intersect(g.allow, extra)
		}
		g.deny = added(g.deny, toolsOf(rules.Deny, slices.Concat(s.stems, s.looseStems))...)
	}
	return g
}

// sandboxGate admits nothing that its lists do not name, as the minimal profile does.
func sandboxGate(tools config.SandboxTools) config.ToolRules {
	return config.ToolRules{Profile: "minimal", AlsoAllow: slices.Concat(tools.Allow, tools.AlsoAllow), Deny: tools.Deny}
}

func meansAll(pattern string) bool {
	return strings.EqualFold(pattern, "bundle-mcp") || strings.EqualFold(pattern, "group:plugins")
}

// toolsOf returns what patterns of whole names ask of the part after one of the stems.
func toolsOf(patterns, stems []string) (tools []string) {
	lowered := make([]string, len(stems))
	for i, stem := range stems {
		lowered[i] = strings.ToLower(stem)
	}
	for _, pattern := range patterns {
		if meansAll(pattern) {
			return []string{"*"}
		}
		// Most rules are about other servers, as their start shows.
		head, _, _ := strings.Cut(strings.ToLower(pattern), "*")
		for _, stem := range lowered {
			if strings.HasPrefix(head, stem) || strings.HasPrefix(stem, head) {
				tools = added(tools, glob.After(pattern, stem)...)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
		return slices.ContainsFunc(tools, func(wider string) bool { return glob.Match(wider, tool) && !glob.Match(tool, wider) })
	})
}

// limitTo narrows the server's filter to the tools that allow admits.
func (s *Server) limitTo(allow []string, by string) {
	filter := &s.Entry.ToolFilter
	if slices.Contains(allow, "*") {
		return
	} else if len(filter.Include) > 0 {
		allow = glob.Intersect(filter.Include, allow)
	}
	if len(allow) == 0 {
		filter.Exclude = added(filter.Exclude, "*")
		s.note("None of its tools is exposed, because of %s.", by)
		return
	}
	filter.Include = allow
	s.note("Its tool filter, where case matters, includes only %s, because of %s.", strings.Join(allow, ", "), by)
}

var notInName = regexp.MustCompile(`[^\w-]`)

func slug(name string) string { return strings.ToLower(notInName.ReplaceAllString(name, "-")) }

// spellings are the stems that a program may make of a server's name, as not
// all of them say what they put in place of an unusual character.
func spellings(before, server, after string) (stems []string) {
	for _, name := range []string{server, notInName.ReplaceAllString(server, "_"), notInName.ReplaceAllString(server, "-")} {
		stems = added(stems, before+name+after)
	}
	return stems
}

func (r *reading) mode(n *json5.Node) config.Mode {
	mode, err := config.ParseMode(text(n))
	if err != nil || len(children(n)) > 0 {
		r.fail(n, "%s is not an approval mode that the console knows", n.Key)
	}
	return mode
}
