package foreign

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// carryRules rewrites the source's rules as rules about the new servers alone.
// A list that admits tools cannot be shared with other servers, so it becomes
// part of the server's filter.
func (p *planner) carryRules(joining []*newcomer) {
	from := p.source.rules
	for _, n := range joining {
		g := n.gate(from.tools...)
		n.limitTo(g.allow, "the file's tools section")
		n.deny = added(n.deny, g.deny...)
	}
	p.carrySandbox(from.sandbox, joining)
	for _, n := range joining {
		p.policy.Tools.Deny = added(p.policy.Tools.Deny, n.denials("Denied to everyone", n.deny)...)
		for _, audience := range policy.Audiences {
			p.carryAudience(n, audience)
		}
	}
	for _, a := range from.agents {
		p.carryAgent(a, joining)
	}
	for _, r := range from.roles {
		p.carryRole(r, joining)
	}
}

func (n *newcomer) say(format string, args ...any) {
	n.access = added(n.access, fmt.Sprintf(format, args...))
}

// rule spells a pattern of the server's tool names for the document's policy.
func (n *newcomer) rule(tool string) string {
	if n.ambiguous {
		return n.Name + "/" + tool
	}
	return stemOf(n.as.Prefix) + tool
}

func (n *newcomer) admissions(to string, tools []string) (rules []string) {
	for _, tool := range tools {
		rules = append(rules, n.rule(tool))
	}
	if len(rules) > 0 {
		n.say("%s: %s.", to, strings.Join(tools, ", "))
	}
	return rules
}

func (n *newcomer) denials(to string, tools []string) []string {
	if tools = slices.Clone(tools); n.ambiguous {
		// server/tool goes by the tool's own name, where a dash of the source's may be any odd character.
		for i := range tools {
			tools[i] = strings.ReplaceAll(tools[i], "-", "*")
		}
	}
	return n.admissions(to, tools)
}

// carrySandbox turns the sandbox on only where that touches nothing else.
// Otherwise its limits hold for every session.
func (p *planner) carrySandbox(from config.Sandbox, joining []*newcomer) {
	if from.Mode == "" || from.Mode == "off" {
		return
	}
	to := &p.policy.Tools.Sandbox
	untouched := len(p.doc.Servers) == 0 && reflect.DeepEqual(*to, config.Sandbox{})
	if untouched {
		to.Mode = from.Mode
		p.source.note("tools.sandbox.mode becomes %s, which also holds for servers that you add later.", from.Mode)
	}
	for _, n := range joining {
		if g := n.gate(sandboxGate(from.Tools)); untouched {
			to.Tools.Allow = added(to.Tools.Allow, n.admissions("Allowed in the sandbox", g.allow)...)
			to.Tools.Deny = added(to.Tools.Deny, n.denials("Denied in the sandbox", g.deny)...)
		} else {
			n.limitTo(g.allow, "the file's sandbox, whose limits hold for every session here")
			n.deny = added(n.deny, g.deny...)
		}
	}
}

// carryAgent makes an agent that has the new servers only, or narrows one that exists.
func (p *planner) carryAgent(from agent, joining []*newcomer) {
	to, exists := p.policy.Agents[from.name]
	gates := make([]gate, len(joining))
	for i, n := range joining {
		if from.servers == nil || lists(from.servers, "*") || lists(from.servers, n.written) {
			gates[i] = n.gate(from.tools...)
		}
	}
	if !exists {
		to.Servers = []string{}
	}
	limited := slices.ContainsFunc(gates, func(g gate) bool { return len(g.allow) > 0 && !g.allowsAll() })
	for i, n := range joining {
		switch g := &gates[i]; {
		case !exists && len(g.allow) == 0:
			continue
		case !exists:
			to.Servers = append(to.Servers, n.Name)
			if allow := n.admissions("Allowed to the new agent "+from.name, g.allow); limited {
				to.Tools.Allow = append(to.Tools.Allow, allow...)
			}
		case to.Servers != nil && !lists(to.Servers, "*") && !lists(to.Servers, n.Name):
			n.note("The agent %s exists, and keeps its own list of servers.", from.name)
			continue
		case len(g.allow) == 0:
			g.deny = []string{"*"}
		default:
			n.limitTo(g.allow, "the limits on the agent "+from.name+", which hold for every agent here")
		}
		to.Tools.Deny = added(to.Tools.Deny, n.denials("Denied to the agent "+from.name, gates[i].deny)...)
	}
	p.policy.Agents[from.name] = to
}

// carryRole makes a role that has tools of the new servers only. One that exists is never rewritten.
func (p *planner) carryRole(from role, joining []*newcomer) {
	to, exists := p.policy.Roles[from.name]
	if !exists {
		to = config.Role{Audience: from.audience, Tools: []string{}}
		p.source.note("The role %s is created, for the %s audience at most. It has only what this file gives it, on servers that are open to its audience.", from.name, from.audience)
	}
	for _, n := range joining {
		here := &Server{}
		here.nameAs(n.as)
		switch allow := toolsOf(from.tools, n.stems); {
		case !exists:
			to.Tools = append(to.Tools, n.admissions("Allowed to the new role "+from.name, allow)...)
		case to.Tools != nil && len(toolsOf(to.Tools, here.stems)) == 0:
			n.note("The role %s exists, and keeps its own list of tools.", from.name)
		case policy.Narrower(from.audience, to.Audience) != to.Audience && from.name != config.RoleAdmin && p.reaches(to, n):
			n.switchOff("the role " + from.name + " is trusted further here than in the file")
		case p.reaches(to, n):
			n.limitTo(allow, "the limits on the role "+from.name+", which hold for every role here")
		case !slices.Contains(allow, "*"):
			n.note("The file limits the role %s, which exists here. Limit it too before you open this server to its audience.", from.name)
		}
	}
	p.policy.Roles[from.name] = to
}

// reaches reports whether some session of a role could be offered the server.
func (p *planner) reaches(r config.Role, n *newcomer) bool {
	return slices.ContainsFunc(policy.Audiences, func(audience config.Audience) bool {
		return policy.Narrower(audience, r.Audience) == audience && policy.Admits(p.policy.Audiences[audience], n.Name)
	})
}
