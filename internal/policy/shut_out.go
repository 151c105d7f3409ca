package policy

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// ShutOut says why no session could use any tool of a server, whatever its
// tools turn out to be. Such a server need not run. It is empty otherwise.
func (r *Rules) ShutOut(s *Server) string {
	agentHas := func(name string) bool {
		return s.belongsTo(name, r.Agents[name]) && s.shutOutBy(r, r.Agents[name].Tools) == ""
	}
	roleHas := func(role config.Role) bool { return role.Tools == nil || slices.ContainsFunc(role.Tools, s.mayFit) }
	sandbox := r.Tools.Sandbox.Tools
	_, sandboxDenies := s.coveredBy(r, sandbox.Deny)
	switch byTools := s.shutOutBy(r, r.Tools); {
	case slices.Contains(s.Entry.ToolFilter.Exclude, "*"):
		return `its toolFilter excludes "*"`
	case s.Entry.Approval == config.ModeDeny:
		return "its approval is deny"
	case byTools != "":
		return byTools
	case !slices.ContainsFunc(slices.Collect(maps.Keys(r.Agents)), agentHas):
		return "no agent has it"
	case len(r.OpenTo(s.Name)) == 0:
		return "no audience has it"
	case !slices.ContainsFunc(slices.Collect(maps.Values(r.Roles)), roleHas):
		return "no role lists any of its tools"
	case r.Tools.Sandbox.Mode == "all" &&
		(sandboxDenies || !slices.ContainsFunc(slices.Concat(sandbox.Allow, sandbox.AlsoAllow), s.mayFit)):
		return "every session is sandboxed, and tools.sandbox.tools admits none of its tools"
	}
	return ""
}

// OpenTo lists the audiences that may get some tool of a server.
func (r *Rules) OpenTo(server string) []config.Audience {
	return slices.DeleteFunc(slices.Clone(Audiences), func(audience config.Audience) bool {
		rules := r.Audiences[audience]
		_, tools, limited := entryFor(rules.Grants, server)
		_, mode, _ := entryFor(rules.ServerDefaults, server)
		denied := mode == config.ModeDeny || mode == "" && rules.Approval == config.ModeDeny
		return !Admits(rules, server) || limited && len(tools) == 0 || denied && len(rules.ToolOverrides) == 0
	})
}

func (s *Server) shutOutBy(r *Rules, rules config.ToolRules) string {
	if pattern, ok := s.coveredBy(r, rules.Deny); ok {
		return "tools.deny has " + quoted(pattern)
	}
	switch extra := slices.ContainsFunc(rules.AlsoAllow, s.mayFit); {
	case rules.Profile == profileMinimal && !extra:
		return "the minimal profile hides MCP tools"
	case len(rules.Allow) > 0 && !extra && !slices.ContainsFunc(rules.Allow, s.mayFit):
		return "tools.allow lists none of its tools"
	}
	return ""
}

// coveredBy finds a deny rule that covers every tool that the server could have.
func (s *Server) coveredBy(r *Rules, deny []string) (string, bool) {
	stems := s.stems()
	return first(r.shortlist(deny, stems), func(pattern string) bool {
		return matches(pattern, nil) || strings.HasSuffix(pattern, "*") && matches(pattern, stems)
	})
}

// mayFit reports whether an allow rule could cover some tool that the server could have.
func (s *Server) mayFit(pattern string) bool {
	head, _, starred := strings.Cut(strings.ToLower(pattern), "*")
	prefix := strings.ToLower(join(s.Prefix, ""))
	return everything(head) || slices.ContainsFunc([]string{prefix, aliasLead + prefix, s.Key() + "/"}, func(stem string) bool {
		return strings.HasPrefix(head, stem) || starred && strings.HasPrefix(stem, head)
	})
}
