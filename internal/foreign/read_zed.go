package foreign

import (
	"cmp"
	"errors"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

func readZed(r *reading) {
	agent := r.root.Get("agent")
	for _, s := range r.servers(r.root.Get("context_servers"), "", r.zedEntry) {
		r.zedProfile(s, agent)
		r.zedPermissions(s, agent.Get("tool_permissions"))
	}
}

func (r *reading) zedEntry(_ *Server, n *json5.Node) error {
	if old := n.Get("command"); isKind(old, json5.Object) {
		take(n, "command")
		put(n, old.Get("path"), "command")
		put(n, old.Get("args"), "args")
		put(n, old.Get("env"), "env")
	}
	if take(n, "settings", "source", "remote"); !isSet(n.Get("command")) && !isSet(n.Get("url")) {
		return errors.New("a Zed extension starts it, and the file does not say with what command")
	}
	return duration(n, cmp.Or(take(n, "timeout"), r.root.Get("context_server_timeout")), requestKey, second)
}

// zedProfile lays the file's profile over Zed's own, of which only write has every server's tools.
func (r *reading) zedProfile(s *Server, agent *json5.Node) {
	name := cmp.Or(text(agent.Get("default_profile")), "write")
	profile, on := agent.Get("profiles", name), []string{}
	for _, tool := range r.members(profile.Get("context_servers", s.written, "tools")) {
		if is(tool, "true") {
			on = append(on, tool.Key)
		} else {
			s.deny = added(s.deny, tool.Key)
		}
	}
	if all := profile.Get("enable_all_context_servers"); !is(all, "true") && (isSet(all) || name != "write") {
		s.limitTo(on, "Zed's profile "+name)
	}
}

func (r *reading) zedPermissions(s *Server, permissions *json5.Node) {
	excepted := []string{}
	for _, rule := range r.members(permissions.Get("tools")) {
		switch tool, isOwn := strings.CutPrefix(rule.Key, "mcp:"+s.written+":"); {
		case !isOwn:
		case is(rule.Get("default"), "deny"), len(children(rule.Get("always_deny"))) > 0:
			s.deny = added(s.deny, tool)
		case is(rule.Get("default"), "confirm"):
			s.modes[tool], excepted = config.ModeAsk, append(excepted, tool)
		case is(rule.Get("default"), "allow"):
			excepted = append(excepted, tool)
		}
	}
	if is(permissions.Get("default"), "deny") {
		s.limitTo(exactNames(excepted), "Zed's tool_permissions")
	}
}
