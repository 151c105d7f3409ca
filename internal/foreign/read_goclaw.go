package foreign

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// goClawRoles reads roles that list "*", or exact names of the form mcp_<server>_<tool>.
func (r *reading) goClawRoles() {
	for _, n := range r.members(r.root.Get("roles")) {
		listed := r.list(n.Get("tools"))
		role := role{name: slug(n.Key), audience: config.Team, tools: []string{"*"}}
		if role.name == "owner" {
			role.name = config.RoleAdmin
		}
		if !is(n.Get("tools"), "*") { // inside a list it is a name like any other
			role.tools = r.goClawTools(n.Key, listed)
		}
		r.rules.roles = append(r.rules.roles, role)
	}
}

// goClawTools renames a role's tools after the stems of their servers.
func (r *reading) goClawTools(role string, listed []string) (tools []string) {
	for _, name := range listed {
		if !strings.HasPrefix(name, "mcp_") && name != "*" {
			continue
		}
		var owners []*Server
		var tool string
		for _, s := range r.Servers {
			for _, stem := range spellings("mcp_", s.written, "_") {
				// Of the servers git and git_hub, mcp_git_hub_push means the second.
				rest, fits := strings.CutPrefix(strings.ToLower(name), strings.ToLower(stem))
				if fits && rest != "" && (owners == nil || len(rest) < len(tool)) {
					owners, tool = []*Server{s}, name[len(name)-len(rest):]
				} else if fits && len(rest) == len(tool) && !slices.Contains(owners, s) {
					owners = append(owners, s)
				}
			}
		}
		switch {
		case strings.Contains(name, "*"):
			r.note("The role %s lists %s, which is left out: GoClaw takes no patterns there.", role, name)
		case len(owners) != 1:
			r.note("The role %s lists %s, which is left out: it fits no server in the file, or more than one.", role, name)
		default:
			tools = append(tools, owners[0].prefix+policy.Separator+tool)
		}
	}
	return tools
}
