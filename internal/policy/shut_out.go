package policy

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
)

// ShutOut says why no session could use any tool of a server, whatever its
// tools turn out to be. Such a server need not run. It is empty otherwise.
func (r *Rules) ShutOut(s *Server) string {
	if reason := s.shutOutBy(r.Tools); reason != "" {
		return reason
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(r.Agents)), func(agent config.Agent) bool {
		return (agent.Servers == nil || lists(agent.Servers, s.Name)) && s.shutOutBy(agent.Tools) == ""
	}) {
		return "no agent has it"
	}
	if !slices.ContainsFunc(Audiences, func(audience config.Audience) bool { return admits(r.Audiences[audience], s.Name) }) {
		return "no audience has it"
	}
	return ""
}

func (s *Server) shutOutBy(rules config.ToolRules) string {
	// Every name of the server's tools starts with one of these.
	stems := []string{strings.ToLower(join(s.Prefix, "")), s.Key() + "/"}
	coversAll := func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		fits := func(stem string) bool { return glob.Match(pattern, stem) }
		return everything(pattern) || strings.HasSuffix(pattern, "*") &&
			(slices.ContainsFunc(stems, fits) || fits(join(NaturalPrefix(s.Name), "")) || fits(join(s.Key(), "")))
	}
	coversAny := func(pattern string) bool {
		head, _, starred := strings.Cut(strings.ToLower(strings.TrimSpace(pattern)), "*")
		return everything(head) || slices.ContainsFunc(stems, func(stem string) bool {
			return strings.HasPrefix(head, stem) || starred && strings.HasPrefix(stem, head)
		})
	}
	if pattern, ok := first(rules.Deny, coversAll); ok {
		return "tools.deny has " + quoted(pattern)
	}
	switch extra := slices.ContainsFunc(rules.AlsoAllow, coversAny); {
	case rules.Profile == profileMinimal && !extra:
		return "the minimal profile hides MCP tools"
	case len(rules.Allow) > 0 && !extra && !slices.ContainsFunc(rules.Allow, coversAny):
		return "tools.allow lists none of its tools"
	}
	return ""
}
