package foreign

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
)

// A permission is one of opencode's rules. The last that matches a tool decides.
type permission struct {
	pattern string
	mode    config.Mode
}

func readOpencode(r *reading) {
	section := r.root.Get("mcp")
	if nested := section.Get("servers"); nested != nil && !isEntry(nested) {
		section = nested
	}
	permissions := r.permissions()
	for _, s := range r.servers(section, "", func(*Server, *json5.Node) error { return nil }) {
		s.applyPermissions(permissions)
	}
	if anyHas(r.root.Get("agent"), "tools", "permission") {
		r.note("The rules of opencode's agents are not imported, and neither are the agents.")
	}
}

func (r *reading) permissions() (all []permission) {
	for _, n := range r.members(r.root.Get("tools")) {
		mode := config.ModeDeny
		if is(n, "true") {
			mode = config.ModeAllow
		}
		all = append(all, permission{n.Key, mode})
	}
	if whole := r.root.Get("permission"); isKind(whole, json5.String) {
		return append(all, permission{"*", r.mode(whole)})
	}
	for _, n := range r.members(r.root.Get("permission")) {
		var mode config.Mode
		eachString(n, nil, func(_ []string, word *json5.Node) { mode = stricter(mode, r.mode(word)) })
		all = append(all, permission{n.Key, mode})
	}
	for _, n := range children(r.root.Get("permissions")) {
		all = append(all, permission{text(n.Get("action")), r.mode(n.Get("effect"))})
	}
	return all
}

// applyPermissions lets a later rule lift an earlier one only if that was for
// the whole server, or if it covers the earlier one.
func (s *Server) applyPermissions(permissions []permission) {
	allowed, stems := []string{"*"}, []string{notInName.ReplaceAllString(s.written, "_") + "_"}
	for _, p := range permissions {
		// The console has no ?, and a * in its place may only restrict.
		widened := strings.ReplaceAll(p.pattern, "?", "*")
		for _, tool := range toolsOf([]string{widened}, stems) {
			if p.mode != config.ModeDeny && widened == p.pattern {
				s.deny = slices.DeleteFunc(s.deny, func(earlier string) bool { return glob.Match(tool, earlier) })
				allowed = added(allowed, tool)
				delete(s.modes, tool)
			}
			switch {
			case p.mode == config.ModeDeny && tool == "*":
				allowed = nil
			case p.mode == config.ModeDeny:
				s.deny = added(s.deny, tool)
			case p.mode != config.ModeAllow:
				s.modes[tool] = p.mode
			}
		}
	}
	s.limitTo(allowed, "opencode's rules")
}
