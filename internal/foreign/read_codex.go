package foreign

import (
	"cmp"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

func readCodex(r *reading) {
	r.servers(r.root.Get("mcp_servers"), "", func(s *Server, n *json5.Node) error {
		if variable := take(n, "bearer_token_env_var"); variable != nil {
			put(n, "Bearer ${"+variable.Text+"}", "http_headers", "Authorization")
		}
		for _, header := range children(take(n, "env_http_headers")) {
			put(n, "${"+header.Text+"}", "http_headers", header.Key)
		}
		for _, variable := range children(take(n, "env_vars")) {
			if name := cmp.Or(variable.Text, text(variable.Get("name"))); n.Get("env", name) == nil {
				put(n, "${"+name+":-}", "env", name) // Codex passes it on if it is set
			}
		}
		if scopes := take(n, "scopes"); scopes != nil {
			put(n, strings.Join(r.list(scopes), " "), "oauth", "scope")
		}
		put(n, take(n, "oauth_resource"), "oauth", "resource")
		put(n, take(n, "http_headers"), "headers")
		take(n, "auth") // there, oauth is a default that gives way to a token
		if place := take(n, "environment_id", "experimental_environment"); isSet(place) && !is(place, "local") {
			put(n, false, "enabled")
			s.note("It is switched off: Codex runs it in another environment, and the console would run it here.")
		}
		general := r.codexMode(s, take(n, "default_tools_approval_mode"))
		if general != "" {
			put(n, general, "approval")
		}
		for _, tool := range r.members(take(n, "tools")) {
			mode := r.codexMode(s, tool.Get("approval_mode"))
			if s.modes[tool.Key] = mode; mode != "" && config.Stricter(mode, general) != mode {
				s.note("%s keeps the server's approval mode, as no tool's mode is looser than that here.", tool.Key)
			}
		}
		return cmp.Or(
			duration(n, take(n, "startup_timeout_sec"), connectKey, second),
			duration(n, take(n, "startup_timeout_ms"), connectKey, 1),
			duration(n, take(n, "tool_timeout_sec"), requestKey, second),
		)
	})
}

func (r *reading) codexMode(s *Server, n *json5.Node) config.Mode {
	if is(n, "writes") {
		s.note("The approval mode writes becomes ask, which asks for read-only tools too.")
		return config.ModeAsk
	}
	return r.mode(n)
}
