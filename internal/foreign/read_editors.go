package foreign

import (
	"cmp"
	"errors"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

// readVSCode reads mcp.json, or the mcp section of settings.json.
func readVSCode(r *reading) {
	section := r.root
	if !has(section, "servers") {
		section = section.Get("mcp")
	}
	for _, input := range children(section.Get("inputs")) {
		id := text(input.Get("id"))
		r.ask(Input{ID: id, Description: cmp.Or(text(input.Get("description")), id), Secret: is(input.Get("password"), "true"), value: text(input.Get("default"))})
	}
	r.servers(section.Get("servers"), "", func(s *Server, n *json5.Node) error {
		if take(n, "sandbox"); is(take(n, "sandboxEnabled"), "true") {
			put(n, false, "enabled")
			s.note("It is switched off: VS Code runs it in a sandbox, and the console would not.")
		}
		return nil
	})
}

func readZed(r *reading) {
	agent := r.root.Get("agent")
	profile := agent.Get("profiles", cmp.Or(text(agent.Get("default_profile")), "write"))
	for _, s := range r.servers(r.root.Get("context_servers"), "", zedEntry) {
		on := []string{}
		for _, tool := range r.members(profile.Get("context_servers", s.written, "tools")) {
			if is(tool, "true") {
				on = append(on, tool.Key)
			} else {
				s.deny = added(s.deny, tool.Key)
			}
		}
		if profile != nil && !is(profile.Get("enable_all_context_servers"), "true") {
			s.limitTo(on, "Zed's default profile")
		}
		if is(agent.Get("tool_permissions", "default"), "deny") {
			s.switchOff("Zed denies tools by default")
		}
		for _, rule := range r.members(agent.Get("tool_permissions", "tools")) {
			tool, isOwn := strings.CutPrefix(rule.Key, "mcp:"+s.written+":")
			if isOwn && is(rule.Get("default"), "deny") {
				s.deny = added(s.deny, tool)
			} else if isOwn && is(rule.Get("default"), "confirm") {
				s.modes[tool] = config.ModeAsk
			}
		}
	}
}

func zedEntry(_ *Server, n *json5.Node) error {
	if old := n.Get("command"); isKind(old, json5.Object) {
		take(n, "command")
		put(n, old.Get("path"), "command")
		put(n, old.Get("args"), "args")
		put(n, old.Get("env"), "env")
	}
	if take(n, "settings", "source"); !isSet(n.Get("command")) && !isSet(n.Get("url")) {
		return errors.New("a Zed extension starts it, and the file does not say with what command")
	}
	return nil
}
