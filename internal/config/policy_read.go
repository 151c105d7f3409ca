package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

// policy reads the policy sections, in which every mistake is fatal: ignoring
// one could only give someone more than was meant.
func (r *reader) policy(root *json5.Node, d *Document) {
	p := &d.Policy
	r.read(root.Get("tools"), "tools", &p.Tools)
	r.read(root.Get("audiences"), "audiences", &p.Audiences)
	r.read(root.Get("agents"), "agents", &p.Agents)
	r.read(root.Get("roles"), "roles", &p.Roles)
	if r.err() != nil {
		return
	}
	r.checkTools(root.Get("tools"), "tools", p.Tools)
	for _, n := range r.names(root.Get("audiences"), "audiences") {
		if !slices.Contains(audiences, Audience(strings.ToLower(n.Key))) {
			r.notAmong(n, "audiences."+n.Key, []string{string(Personal), string(Team), string(Public)})
		}
		r.checkAudience(n, "audiences."+n.Key, p.Audiences[Audience(n.Key)], d)
	}
	for _, n := range r.names(root.Get("agents"), "agents") {
		path := "agents." + n.Key
		r.checkServers(n, path, d)
		r.checkTools(n.Get("tools"), path+".tools", p.Agents[n.Key].Tools)
		r.check(n, path, "disclosure", choice(p.Agents[n.Key].Disclosure, Direct, Progressive))
		if sandbox := n.Get("tools", "sandbox"); sandbox != nil {
			r.misspelt(sandbox, path+".tools.sandbox", "tools.sandbox")
		}
	}
	for _, n := range r.names(root.Get("roles"), "roles") {
		r.check(n, "roles."+n.Key, "audience", choice(p.Roles[n.Key].Audience, audiences...))
		r.check(n, "roles."+n.Key, "tools", namesComplaint(p.Roles[n.Key].Tools))
	}
	*p = p.withDefaults()
}

// check reports a complaint, if there is one, about a dotted key below n.
func (r *reader) check(n *json5.Node, path, key, complaint string) {
	if complaint != "" {
		r.fail(cmp.Or(n.Get(strings.Split(key, ".")...), n), path+"."+key, "%s.%s %s", path, key, complaint)
	}
}

// names returns the members of an object whose keys match in any case.
func (r *reader) names(section *json5.Node, path string) []*json5.Node {
	members, seen := r.members(section, path), map[string]bool{}
	for _, n := range members {
		if complaint := namesComplaint([]string{n.Key}); complaint != "" {
			r.fail(n, path, "%s %s", path, complaint)
		} else if seen[strings.ToLower(n.Key)] {
			r.fail(n, path+"."+n.Key, "%s has %q twice: names match in any case", path, n.Key)
		}
		seen[strings.ToLower(n.Key)] = true
	}
	return members
}

func (r *reader) checkTools(n *json5.Node, path string, t ToolRules) {
	r.check(n, path, "profile", choice(t.Profile, "minimal", "coding", "messaging", "full"))
	r.check(n, path, "allow", namesComplaint(t.Allow))
	r.check(n, path, "alsoAllow", namesComplaint(t.AlsoAllow))
	r.check(n, path, "deny", namesComplaint(t.Deny))
	r.check(n, path, "sandbox.mode", choice(t.Sandbox.Mode, "off", "non-main", "all"))
	r.check(n, path, "sandbox.tools", namesComplaint(slices.Concat(t.Sandbox.Tools.Allow, t.Sandbox.Tools.AlsoAllow, t.Sandbox.Tools.Deny)))
}

func (r *reader) checkAudience(n *json5.Node, path string, a AudienceRules, d *Document) {
	r.check(n, path, "mode", choice(strings.ToLower(a.Mode), "all", "allowlist"))
	r.check(n, path, "approval", choice(a.Approval, modes...))
	r.checkServers(n, path, d)
	for _, grant := range r.names(n.Get("grants"), path+".grants") {
		r.check(grant, path+".grants", grant.Key, namesComplaint(a.Grants[grant.Key]))
		r.checkServer(grant, path+".grants", grant.Key, d)
	}
	for _, rule := range r.names(n.Get("serverDefaults"), path+".serverDefaults") {
		r.check(rule, path+".serverDefaults", rule.Key, choice(cmp.Or(a.ServerDefaults[rule.Key], "unset"), modes...))
		r.checkServer(rule, path+".serverDefaults", rule.Key, d)
	}
	for _, rule := range r.names(n.Get("toolOverrides"), path+".toolOverrides") {
		r.check(rule, path+".toolOverrides", rule.Key, choice(cmp.Or(a.ToolOverrides[rule.Key], "unset"), modes...))
		if !strings.Contains(rule.Key, "/") && !strings.Contains(rule.Key, "__") {
			r.check(rule, path+".toolOverrides", rule.Key, `names no tool; did you mean "server/tool"?`)
		}
	}
}

func (r *reader) checkServers(owner *json5.Node, path string, d *Document) {
	if list := owner.Get("servers"); list != nil {
		for _, n := range list.Children {
			r.check(n, path, "servers", namesComplaint([]string{n.Text}))
			r.checkServer(n, path+".servers", n.Text, d)
		}
	}
}

// checkServer only warns, so that a server can be commented out for a while.
func (r *reader) checkServer(n *json5.Node, path, name string, d *Document) {
	if _, fromFile := WrittenName(name); d.Server(name) == nil && name != "*" && name != SkillServer && !fromFile && !hasNodeMark(name) {
		r.warn(n, path, "%s names %q, which is not under mcp.servers", path, name)
		r.warnings[len(r.warnings)-1].Missing = name
	}
}

// withDefaults returns p with lower-cased names and everything built in.
func (p Policy) withDefaults() Policy {
	p.Audiences, p.Agents, p.Roles = lowerKeys(p.Audiences), lowerKeys(p.Agents), lowerKeys(p.Roles)
	for audience, mode := range map[Audience]string{Personal: "all", Team: "allowlist", Public: "allowlist"} {
		rules := p.Audiences[audience]
		rules.Mode = cmp.Or(strings.ToLower(rules.Mode), mode)
		p.Audiences[audience] = rules
	}
	if _, ok := p.Agents[DefaultAgent]; !ok {
		p.Agents[DefaultAgent] = Agent{}
	}
	for _, name := range append(slices.Collect(maps.Keys(p.Roles)), RoleAdmin, RoleMember) {
		role := p.Roles[name]
		if name == RoleAdmin {
			role.Audience = cmp.Or(role.Audience, Personal)
		}
		role.Audience = cmp.Or(role.Audience, Team)
		p.Roles[name] = role
	}
	return p
}

func lowerKeys[K ~string, V any](m map[K]V) map[K]V {
	lowered := make(map[K]V, len(m))
	for key, value := range m {
		lowered[K(strings.ToLower(string(key)))] = value
	}
	return lowered
}
