// Package policytest draws random documents for the property tests of the gate.
package policytest

import (
	"pgregory.net/rapid"

	"mcpconsole/internal/config"
)

// The names are few and alike, so that rules often hit and names often collide.
var (
	Servers = []string{"a", "a.b", "a-b"}
	Tools   = []string{"read", "Read", "wipe", "x.y", "x-y", "a__read", "mcp__list_tools"}
	// Patterns are what rules are made of.
	Patterns = []string{
		"*", "bundle-mcp", "a__*", "A__READ", "a/*", "a.b/wipe", "a-b__*", "a-b*", "*read", "*__x-y", "read", "p__*", "tool-*", "9__*", "*resources_read", "a/confide",
	}
	Agents = []string{config.DefaultAgent, "other"}
	modes  = []config.Mode{"", "", "", config.ModeAllow, config.ModeAuto, config.ModeAsk, config.ModePrompt, config.ModeDeny}
)

// Pick draws one of the choices.
func Pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// rarely keeps most layers open, or hardly a call would reach the later ones.
func rarely(t *rapid.T) bool {
	return rapid.Permutation([]int{0, 1, 2, 3, 4, 5}).Draw(t, "die")[2] == 4
}

func some(t *rapid.T, from []string) []string {
	if !rarely(t) {
		return nil
	}
	return rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, "list")
}

func toolRules(t *rapid.T) config.ToolRules {
	rules := config.ToolRules{Allow: some(t, Patterns), AlsoAllow: some(t, Patterns), Deny: some(t, Patterns[2:])}
	if rarely(t) && Pick(t, false, true) {
		rules.Profile = "minimal"
	}
	return rules
}

// Document draws policy for the Servers, each of which connects as reach says.
func Document(t *rapid.T, reach func(server string) config.Entry) map[string]any {
	servers, upstream := map[string]config.Entry{}, append([]string{"*", "x*", "confide"}, Tools...)
	for _, name := range Servers {
		entry := reach(name)
		entry.ToolFilter, entry.Approval = config.ToolFilter{Include: some(t, upstream), Exclude: some(t, upstream)}, Pick(t, modes...)
		if entry.Enabled = new(!rarely(t)); rarely(t) {
			entry.Prefix = new(Pick(t, "", "p", "a", "9", "mcp_"))
		}
		servers[name] = entry
	}
	tools := toolRules(t)
	if rarely(t) {
		tools.Sandbox.Mode = Pick(t, "non-main", "all")
	}
	tools.Sandbox.Tools = config.SandboxTools{Allow: []string{Pick(t, Patterns...)}, Deny: some(t, Patterns)}
	audiences := map[config.Audience]config.AudienceRules{}
	for _, audience := range []config.Audience{config.Personal, config.Team, config.Public} {
		rules := config.AudienceRules{Mode: Pick(t, "all", "all", "allowlist"), Servers: some(t, Servers), Approval: Pick(t, modes...)}
		if rarely(t) {
			rules.Grants = map[string][]string{Pick(t, Servers...): some(t, upstream)}
		}
		if mode := Pick(t, modes...); mode != "" {
			rules.ServerDefaults = map[string]config.Mode{Pick(t, Servers...): mode}
		}
		if mode := Pick(t, modes...); mode != "" {
			rules.ToolOverrides = map[string]config.Mode{Pick(t, "a/read", "a__*", "a.b/wipe", "a-b__x-y"): mode}
		}
		audiences[audience] = rules
	}
	agents := map[string]config.Agent{}
	for _, name := range Agents {
		agents[name] = config.Agent{Servers: some(t, Servers), Tools: toolRules(t)}
	}
	roles := map[string]config.Role{config.RoleAdmin: {Tools: some(t, Patterns)}, config.RoleMember: {Tools: some(t, Patterns)}}
	return map[string]any{
		"mcp": map[string]any{"servers": servers, "approvalTimeoutMs": 1}, "tools": tools, "audiences": audiences, "agents": agents, "roles": roles,
	}
}
