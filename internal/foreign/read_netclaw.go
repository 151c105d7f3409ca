package foreign

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

// netclawKeys gives the console's place for each key, which .NET reads in any case.
var netclawKeys = map[string][]string{
	"transport": {"transport"}, "command": {"command"}, "arguments": {"args"}, "url": {"url"}, "enabled": {"enabled"},
	"environmentvariables": {"env"}, "headers": {"headers"}, "grantcategory": nil,
	"oauthclientid": {"oauth", "clientId"}, "oauthclientsecret": {"oauth", "clientSecret"}, "oauthscope": {"oauth", "scope"},
}

func readNetclaw(r *reading) {
	section := anyCase(r.root, "McpServers")
	for _, secrets := range r.companions {
		for _, n := range children(anyCase(secrets, "McpServers")) {
			overlay(anyCase(section, n.Key), n)
		}
	}
	if len(r.companions) == 0 {
		r.note("Netclaw keeps headers and variables in secrets.json. No such file came with this one, so add any that a server needs afterwards.")
	}
	r.servers(section, "", r.netclawEntry)
	r.rules.audiences = map[config.Audience]config.AudienceRules{}
	profiles := anyCase(r.root, "Tools", "AudienceProfiles")
	for _, audience := range policy.Audiences {
		r.rules.audiences[audience] = r.netclawAudience(audience, anyCase(profiles, string(audience)))
	}
}

// overlay lays the members of one object over another's.
func overlay(base, over *json5.Node) {
	for _, n := range over.Children {
		switch under := anyCase(base, n.Key); {
		case base == nil:
		case under == nil:
			base.Children = append(base.Children, n)
		case n.Kind == json5.Object:
			overlay(under, n)
		default:
			*under = *n
		}
	}
}

func (r *reading) netclawEntry(s *Server, n *json5.Node) error {
	for _, written := range slices.Clone(n.Children) {
		if place, known := netclawKeys[strings.ToLower(written.Key)]; known {
			if take(n, written.Key); place != nil && isSet(written) {
				put(n, written, place...)
			}
		}
	}
	if transport := n.Get("transport"); transport == nil || is(transport, "stdio") {
		take(n, "url", "oauth")
	} else {
		take(n, "command")
	}
	eachString(n, nil, func(path []string, value *json5.Node) {
		if key := path[len(path)-1]; strings.HasPrefix(value.Text, "ENC:") {
			value.Text = r.ask(Input{ID: s.Name + "." + key, Description: key + " of " + s.Name + ", which only Netclaw can decrypt", Secret: true})
		}
	})
	return nil
}

func (r *reading) netclawAudience(audience config.Audience, profile *json5.Node) config.AudienceRules {
	approval, mode := anyCase(profile, "ApprovalPolicy"), anyCase(profile, "McpServersMode")
	rules := config.AudienceRules{
		Mode: "allowlist", Approval: r.netclawMode(anyCase(approval, "DefaultMode")),
		ServerDefaults: r.netclawModes(anyCase(approval, "McpServerDefaults")), ToolOverrides: r.netclawModes(anyCase(approval, "ToolOverrides")),
	}
	if is(mode, "All") || !isSet(mode) && audience == config.Personal {
		rules.Mode = "all" // under which Netclaw ignores grants
		return rules
	} else if isSet(mode) && !is(mode, "Allowlist") {
		r.fail(mode, "McpServersMode must be All or Allowlist")
	}
	rules.Servers, rules.Grants = exactNames(r.list(anyCase(profile, "AllowedMcpServers"))), map[string][]string{}
	for _, name := range rules.Servers {
		if anyCase(r.root, "McpServers", name) == nil {
			r.note("The %s audience lists %s, which is no server in the file.", audience, name)
		}
	}
	for _, grant := range r.members(anyCase(profile, "McpServerToolGrants")) {
		if isSet(grant) {
			rules.Grants[grant.Key] = exactNames(r.list(grant))
		}
	}
	return rules
}

func (r *reading) netclawModes(section *json5.Node) map[string]config.Mode {
	modes := map[string]config.Mode{}
	for _, rule := range r.members(section) {
		if mode := r.netclawMode(rule); mode != "" && !strings.Contains(rule.Key, ":") {
			modes[rule.Key] = mode
		}
	}
	return modes
}

// netclawMode reads Auto, in any case, as never asking: it is not the console's auto.
func (r *reading) netclawMode(n *json5.Node) config.Mode {
	if is(n, "Auto") {
		return config.ModeAllow
	}
	return r.mode(n)
}

// exactNames drops what the console would read as a pattern, and the source does not.
func exactNames(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "*") || meansAll(name) })
}
