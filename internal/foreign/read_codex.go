package foreign

import (
	"cmp"
	"strings"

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
		put(n, take(n, "default_tools_approval_mode"), "approval")
		for _, tool := range r.members(take(n, "tools")) {
			if s.modes[tool.Key] = r.mode(tool.Get("approval_mode")); is(tool.Get("enabled"), "false") {
				s.deny = added(s.deny, tool.Key)
			}
		}
		return cmp.Or(
			duration(n, take(n, "startup_timeout_sec"), connectKey, second),
			duration(n, take(n, "startup_timeout_ms"), connectKey, 1),
			duration(n, take(n, "tool_timeout_sec"), requestKey, second),
		)
	})
}
