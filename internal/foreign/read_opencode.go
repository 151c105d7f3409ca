package foreign

import (
	"cmp"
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
	agents, usual := cmp.Or(r.root.Get("agent"), r.root.Get("agents")), cmp.Or(text(r.root.Get("default_agent")), "build")
	permissions := slices.Concat(r.permissions(r.root), r.permissions(agents.Get(usual)))
	for _, s := range r.servers(section, "", r.opencodeEntry) {
		s.applyPermissions(permissions)
	}
	if anyHas(agents, "tools", "permission", "permissions") {
		r.note("Of opencode's agents, only the rules of %s are imported, and they hold for every agent here.", usual)
	}
}

// opencodeEntry reads the timeouts. One number limits both the start and each request.
func (r *reading) opencodeEntry(_ *Server, n *json5.Node) (err error) {
	for _, timeout := range []*json5.Node{take(n, "timeout"), r.root.Get("mcp", "timeout")} {
		start, request := timeout, timeout
		if isKind(timeout, json5.Object) {
			start, request = timeout.Get("startup"), timeout.Get("request")
		}
		err = cmp.Or(err, duration(n, start, connectKey, 1), duration(n, request, requestKey, 1))
	}
	return cmp.Or(err, duration(n, r.root.Get("experimental", "mcp_timeout"), requestKey, 1))
}

func (r *reading) permissions(of *json5.Node) (all []permission) {
	for _, n := range r.members(of.Get("tools")) {
		mode := config.ModeDeny
		if is(n, "true") {
			mode = config.ModeAllow
		}
		all = append(all, permission{n.Key, mode})
	}
	if whole := of.Get("permission"); isKind(whole, json5.String) {
		return append(all, permission{"*", r.mode(whole)})
	}
	for _, n := range r.members(of.Get("permission")) {
		var mode config.Mode
		eachString(n, nil, func(_ []string, word *json5.Node) { mode = config.Stricter(mode, r.mode(word)) })
		all = append(all, permission{n.Key, mode})
	}
	for _, n := range children(of.Get("permissions")) {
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
