package foreign

import (
	"cmp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

// readCommon reads the formats that have an mcpServers section, and snippets of them.
func readCommon(r *reading) {
	section := cmp.Or(r.root.Get("mcpServers"), r.root.Get("mcp_servers"))
	switch {
	case section != nil:
	case isEntry(r.root):
		section = &json5.Node{Kind: json5.Object, Children: []*json5.Node{r.root}}
		r.root = nil
	case slices.ContainsFunc(r.root.Children, isEntry):
		section, r.root = r.root, nil
	}
	for _, s := range r.servers(section, "", commonEntry) {
		for _, settings := range append([]*json5.Node{r.root}, r.companions...) {
			r.claudeRules(s, settings)
		}
		r.geminiRules(s)
	}
	for _, project := range children(r.root.Get("projects")) {
		for _, s := range r.servers(project.Get("mcpServers"), project.Key, commonEntry) {
			for _, settings := range append([]*json5.Node{project, r.root}, r.companions...) {
				r.claudeRules(s, settings)
			}
		}
	}
	if r.Format.ID == "claude-code" && len(r.companions) == 0 && !has(r.root, "permissions") {
		r.note("Claude Code keeps its rules for tools in .claude/settings.json. No such file came with this one, so none are carried over.")
	}
	if has(r.root, "skills") {
		r.note("skills are not imported.")
	}
}

func isEntry(n *json5.Node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool {
		return n.Get(key) != nil && n.Get(key).Kind != json5.Object
	})
}

func commonEntry(_ *Server, n *json5.Node) error {
	if has(n, "httpUrl") { // it beats url
		take(n, "url", "type")
		put(n, config.StreamableHTTP, "transport")
	}
	return nil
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

// geminiRules applies Gemini CLI's lists of servers and of tools, in their old and new places.
func (r *reading) geminiRules(s *Server) {
	allowed := r.list(cmp.Or(r.root.Get("mcp", "allowed"), r.root.Get("allowMCPServers")))
	if allowed != nil && !slices.Contains(allowed, s.written) {
		s.switchOff("the file's list of allowed servers leaves it out")
	}
	if slices.Contains(r.list(cmp.Or(r.root.Get("mcp", "excluded"), r.root.Get("excludeMCPServers"))), s.written) {
		s.switchOff("the file's list of excluded servers has it")
	}
	// A name with brackets is a shell command's, and one with __ is some server's.
	excluded := slices.Concat(r.list(r.root.Get("tools", "exclude")), r.list(r.root.Get("excludeTools")))
	s.deny = added(s.deny, toolsOf(excluded, slices.Concat(spellings("", s.written, "__"), spellings("mcp_", s.written, "_")))...)
	s.deny = added(s.deny, slices.DeleteFunc(excluded, func(name string) bool { return strings.Contains(name, "(") || strings.Contains(name, "__") })...)
}
