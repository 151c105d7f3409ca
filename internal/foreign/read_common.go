package foreign

import (
	"cmp"
	"path/filepath"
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
		r.claudeSettings(s, r.root)
		r.geminiRules(s)
	}
	for _, project := range children(r.root.Get("projects")) {
		for _, s := range r.servers(project.Get("mcpServers"), project.Key, commonEntry) {
			r.claudeSettings(s, project, r.root)
		}
	}
	if r.Format.ID == "claude-code" && len(r.companions) == 0 && !has(r.root, "permissions") {
		r.note("Claude Code keeps its rules for tools in .claude/settings.json. No such file came with this one, so none are carried over.")
	}
	r.skillFolders()
}

// skillFolders reads mcp-config.yaml's skills.paths, where a relative one starts at the file's folder.
func (r *reading) skillFolders() {
	for _, path := range r.list(r.root.Get("skills", "paths")) {
		switch {
		case strings.HasPrefix(path, "~"), filepath.IsAbs(path):
			r.skills = added(r.skills, path)
		case filepath.IsAbs(r.file.Name):
			r.skills = added(r.skills, filepath.Join(filepath.Dir(r.file.Name), path))
		default:
			r.note("The skills in %s are left out, as it is not known where the file lay. Add their full path to skills.paths.", path)
		}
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
