package foreign

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
)

// claudeSettings applies all of Claude Code's settings that are about a server. Their lists add up.
func (r *reading) claudeSettings(s *Server, all ...*json5.Node) {
	for i, companion := range r.file.Companions {
		if companion.Project == "" || companion.Project == s.Project {
			all = append(all, r.companions[i])
		}
	}
	var allowed []*json5.Node
	limited := false
	for _, settings := range all {
		r.claudeRules(s, settings)
		if slices.ContainsFunc(children(settings.Get("deniedMcpServers")), s.isMeantBy) {
			s.switchOff("deniedMcpServers lists it")
		}
		list := settings.Get("allowedMcpServers")
		allowed, limited = append(allowed, children(list)...), limited || isSet(list)
	}
	// Once the list goes by commands, or by URLs, a name admits no server of that kind.
	kind := "serverCommand"
	if s.Entry.Command == "" {
		kind = "serverUrl"
	}
	if slices.ContainsFunc(allowed, func(rule *json5.Node) bool { return has(rule, kind) }) {
		allowed = slices.DeleteFunc(allowed, func(rule *json5.Node) bool { return !has(rule, kind) })
	}
	if limited && !slices.ContainsFunc(allowed, s.isMeantBy) {
		s.switchOff("allowedMcpServers leaves it out")
	}
}

// isMeantBy matches a rule that names a server, its command line or a pattern of its URL.
func (s *Server) isMeantBy(rule *json5.Node) bool {
	if pattern := strings.ToLower(text(rule.Get("serverUrl"))); pattern != "" {
		address := strings.ToLower(s.Entry.URL)
		anyPath := strings.Count(pattern, "/") == 2
		return address != "" && (glob.Match(pattern, address) || anyPath && glob.Match(pattern+"/*", address))
	} else if words := children(rule.Get("serverCommand")); words != nil {
		return slices.EqualFunc(words, append([]string{s.Entry.Command}, s.Entry.Args...), func(n *json5.Node, word string) bool { return n.Text == word })
	}
	return has(rule, "serverName") && text(rule.Get("serverName")) == s.written
}

// claudeRules applies Claude Code's settings, where a tool is mcp__server__tool.
func (r *reading) claudeRules(s *Server, settings *json5.Node) {
	for _, key := range []string{"disabledMcpServers", "disabledMcpjsonServers"} {
		if slices.Contains(r.list(settings.Get(key)), s.written) {
			s.switchOff(key + " lists it")
		}
	}
	stems := spellings("mcp__", s.written, "__")
	matching := func(key string) (tools []string) {
		for _, rule := range r.list(settings.Get("permissions", key)) {
			if slices.Contains(stems, rule+"__") {
				rule += "__*"
			}
			tools = added(tools, toolsOf([]string{rule}, stems)...)
		}
		return tools
	}
	s.deny = added(s.deny, matching("deny")...)
	for _, tool := range matching("ask") {
		s.modes[tool] = config.ModePrompt
	}
}
