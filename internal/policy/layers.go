package policy

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
)

// question is one session and one tool on their way through the layers.
type question struct {
	rules   *Rules
	subject *Subject
	// trust is the session's audience, as its owner's role caps it.
	trust  config.Audience
	target *Target
	names  spellings
	// terse is set if nobody will read why a layer lets the tool pass.
	terse bool
}

func allow(path, reason string) Decision { return Decision{Verdict: Allow, Path: path, Reason: reason} }
func deny(path, reason string) Decision  { return Decision{Verdict: Deny, Path: path, Reason: reason} }

// pass is allow for a layer before the last. Wording its reason costs more than reaching its verdict.
func (q *question) pass(words func() (path, reason string)) Decision {
	if q.terse {
		return Decision{Verdict: Allow}
	}
	return allow(words())
}

func quoted(s string) string { return `"` + s + `"` }

func (q *question) serverPath(key string) string {
	return "mcp.servers." + q.target.Server.Name + key
}

func (q *question) server() Decision {
	entry := q.target.Server.Entry
	switch {
	case !q.rules.Enabled:
		return deny("mcp.enabled", "MCP is switched off for the whole console.")
	case !entry.IsEnabled():
		return deny(q.serverPath(".enabled"), "The server is disabled.")
	case entry.Scope != "" && entry.Scope != q.subject.SessionID:
		return deny(q.serverPath(".scope"), "The server was added for another session.")
	case q.target.Withheld != "":
		return deny(q.serverPath(""), q.target.Withheld)
	}
	return q.pass(func() (string, string) { return q.serverPath(".enabled"), "The server is enabled." })
}

func (q *question) filter() Decision {
	filter := q.target.Server.Entry.ToolFilter
	d := Filter(filter, q.target.Name)
	if d.Verdict == Allow && q.target.Prompt != "" {
		if excluded := Filter(config.ToolFilter{Exclude: filter.Exclude}, q.target.Prompt); excluded.Verdict == Deny {
			d = excluded
		}
	}
	if d.Verdict == Allow {
		return q.pass(func() (string, string) { return q.serverPath(".toolFilter"), d.Reason })
	}
	return deny(q.serverPath(".toolFilter"), d.Reason)
}

// Filter judges an upstream name by a server's toolFilter alone.
func Filter(filter config.ToolFilter, name string) Decision {
	if pattern, ok := glob.First(filter.Exclude, name); ok {
		return deny("", "The server's toolFilter excludes "+quoted(pattern)+".")
	}
	if pattern, ok := glob.First(filter.Include, name); ok {
		return allow("", "The server's toolFilter includes "+quoted(pattern)+".")
	} else if len(filter.Include) > 0 {
		return deny("", "The server's toolFilter does not include it.")
	}
	return allow("", "The server's toolFilter does not exclude it.")
}

func (q *question) tools() Decision { return q.toolRules("tools", q.rules.Tools) }

func (q *question) toolRules(path string, rules config.ToolRules) Decision {
	if pattern, ok := q.denied(rules.Deny); ok {
		return deny(path+".deny", path+".deny has "+quoted(pattern)+".")
	}
	if _, extra := q.allowed(rules.AlsoAllow); rules.Profile == profileMinimal && !extra {
		return deny(path+".profile", "The minimal profile in "+path+" hides MCP tools.")
	}
	if pattern, ok := q.allowed(rules.Allow); ok {
		return q.pass(func() (string, string) { return path + ".allow", path + ".allow has " + quoted(pattern) + "." })
	}
	if pattern, ok := q.allowed(rules.AlsoAllow); ok {
		return q.pass(func() (string, string) { return path + ".alsoAllow", path + ".alsoAllow has " + quoted(pattern) + "." })
	} else if len(rules.Allow) > 0 {
		return deny(path+".allow", path+".allow does not list it.")
	}
	return q.pass(func() (string, string) { return path, "No rule in " + path + " is against it." })
}

const profileMinimal = "minimal"

func lists(servers []string, name string) bool {
	return slices.ContainsFunc(servers, func(s string) bool { return s == "*" || strings.EqualFold(s, name) })
}

func (s *Server) belongsTo(name string, agent config.Agent) bool {
	if _, fromFile := config.WrittenName(s.Name); fromFile {
		return slices.Contains(s.Agents, name)
	}
	return agent.Servers == nil || lists(agent.Servers, s.Name)
}

func (q *question) agent() Decision {
	name := q.subject.Agent
	agent, exists := q.rules.Agents[name]
	switch {
	case !exists:
		return deny("agents", "The session's agent, "+name+", no longer exists.")
	case !q.target.Server.belongsTo(name, agent):
		return deny("agents."+name+".servers", "The agent "+name+" does not have this server.")
	}
	return q.toolRules("agents."+name+".tools", agent.Tools)
}

func audiencePath(audience config.Audience) string { return "audiences." + string(audience) }

func (q *question) audience() Decision {
	rules, path, who := q.rules.Audiences[q.trust], audiencePath(q.trust), "The "+string(q.trust)+" audience"
	switch {
	case !Admits(rules, q.target.Server.Name):
		return deny(path+".servers", who+" does not have this server. An admin can open it in Settings → Access.")
	case !Granted(rules, q.target.Server.Name, q.target.Name):
		return deny(path+".grants", who+" has not been granted this tool.")
	case q.target.Server.KeepsLoginFrom(q.trust):
		return deny(q.serverPath(".oauth.lendTo"), "The server's shared login has not been lent to the "+string(q.trust)+" audience.")
	}
	return q.pass(func() (string, string) { return audiencePath(q.trust), who + " has it." })
}

// KeepsLoginFrom reports whether the server has a shared login that an audience may not use.
func (s *Server) KeepsLoginFrom(audience config.Audience) bool {
	return s.SharedLogin && audience != config.Personal && !slices.Contains(s.Entry.OAuth.LendTo, audience)
}

func (q *question) role() Decision {
	name := q.subject.Role
	role, exists := q.rules.Roles[name]
	if !exists {
		return deny("roles", "The owner's role, "+name+", no longer exists.")
	}
	if _, listed := q.allowed(role.Tools); role.Tools != nil && !listed {
		return deny("roles."+name+".tools", "The role "+name+" does not list it.")
	}
	return q.pass(func() (string, string) { return "roles." + name, "The role " + name + " may use it." })
}

// Sandboxed reports whether the sandbox gate applies. Under non-main, that is
// to all but the personal sessions of the default agent.
func (r *Rules) Sandboxed(subject *Subject) bool {
	main := subject.Agent == config.DefaultAgent && r.AudienceOf(subject) == config.Personal
	mode := r.Tools.Sandbox.Mode
	return subject.Sandboxed || mode == "all" || mode == "non-main" && !main
}

func (q *question) sandbox() Decision {
	const path = "tools.sandbox.tools"
	if !q.rules.Sandboxed(q.subject) {
		return allow("tools.sandbox.mode", "The session is not sandboxed.")
	}
	gate := q.rules.Tools.Sandbox.Tools
	if pattern, ok := q.denied(gate.Deny); ok {
		return deny(path, "The session is sandboxed, and "+path+".deny has "+quoted(pattern)+".")
	}
	for _, patterns := range [][]string{gate.Allow, gate.AlsoAllow} {
		if pattern, ok := q.allowed(patterns); ok {
			return q.pass(func() (string, string) { return path, path + " allows " + quoted(pattern) + "." })
		}
	}
	return deny(path, "The session is sandboxed, and "+path+" does not allow it.")
}

func (q *question) session() Decision {
	server := q.target.Server.Key()
	switch {
	case q.subject.Off[Switch{Server: server}]:
		return deny("", "The server is switched off for this session.")
	case q.subject.Off[Switch{server, q.target.Name}]:
		return deny("", "The tool is switched off for this session.")
	}
	return allow("", "It is switched on for this session.")
}
