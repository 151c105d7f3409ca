package foreign

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/policy"
)

// carryAudience gives one audience what the source gives it of a new server,
// within what the document says already.
func (p *planner) carryAudience(n *newcomer, audience config.Audience) {
	to := p.policy.Audiences[audience]
	defer func() { p.policy.Audiences[audience] = to }()
	from, stated := p.source.rules.audiences[audience]
	who := "the " + string(audience) + " audience"
	switch here, there := policy.Admits(to, n.Name), policy.Admits(from, n.written); {
	case !stated && !here, stated && !there && !here:
		return
	case !stated:
	case !there:
		setFor(&to.Grants, n.Name, []string{})
		n.say("Closed to %s.", who)
		return
	case !here && audience == config.Personal:
		n.note("The personal audience has a list of servers here, and this one is not added to it.")
	case !here:
		to.Servers = append(to.Servers, n.Name)
		n.say("Opened to %s.", who)
	}
	if tools, limited := valueFor(from.Grants, n.written); limited {
		if earlier, had := valueFor(to.Grants, n.Name); had {
			tools = glob.Intersect(earlier, tools)
		}
		setFor(&to.Grants, n.Name, append([]string{}, tools...))
		n.say("Granted to %s: %s.", who, cmp.Or(strings.Join(tools, ", "), "no tool"))
	}

	before := p.doc.Policy.Audiences[audience]
	general, _ := valueFor(from.ServerDefaults, n.written)
	if general == "" && from.Approval == config.ModeAuto {
		general = config.ModeAsk // as a server's own mode, auto would replace what a guarded chat asks
	}
	general = cmp.Or(general, from.Approval)
	floor, _ := valueFor(before.ServerDefaults, n.Name)
	floor = config.Stricter(cmp.Or(floor, before.Approval), config.ModeAllow)
	if config.Stricter(general, floor) != floor {
		setFor(&to.ServerDefaults, n.Name, general)
		n.say("Approval for %s: %s.", who, general)
	}
	overrides := n.overrides(from, general)
	for _, tool := range slices.Sorted(maps.Keys(overrides)) {
		// An override replaces what the document would ask, so it must ask no less.
		asked := n.modeUnder(before, tool)
		if mode := config.Stricter(overrides[tool], asked); mode != asked || mode != config.Stricter(general, asked) {
			setFor(&to.ToolOverrides, n.Name+"/"+tool, mode)
			n.say("Approval of %s for %s: %s.", tool, who, mode)
		}
	}
}

// overrides returns the source's approval modes by pattern of the server's tool names.
func (n *newcomer) overrides(from config.AudienceRules, general config.Mode) map[string]config.Mode {
	byTool := map[string]config.Mode{}
	add := func(tool string, mode config.Mode) {
		if earlier, _ := valueFor(byTool, tool); mode != "" {
			setFor(&byTool, tool, config.Stricter(earlier, mode))
		}
	}
	for tool, mode := range n.modes {
		add(tool, mode)
	}
	stems := added([]string{n.written + "/", stemOf(n.written)}, n.stems...)
	for _, key := range slices.Sorted(maps.Keys(from.ToolOverrides)) {
		mode := from.ToolOverrides[key]
		if strings.Contains(key, "*") { // a pattern can only tighten
			mode = config.Stricter(mode, general)
		}
		for _, tool := range toolsOf([]string{key}, stems) {
			add(tool, mode)
		}
	}
	// Nor may one tool's mode replace that of a pattern which covers it.
	for tool := range byTool {
		for pattern, mode := range n.modes {
			if glob.Match(strings.ToLower(pattern), strings.ToLower(tool)) {
				add(tool, mode)
			}
		}
	}
	return byTool
}

// modeUnder is the loosest mode that asks as much about a tool as an audience's rules do.
func (n *newcomer) modeUnder(rules config.AudienceRules, tool string) config.Mode {
	rules.Mode, rules.Grants = "all", nil
	only := &policy.Rules{Enabled: true, Policy: config.Policy{Audiences: map[config.Audience]config.AudienceRules{config.Personal: rules}}}
	server := &policy.Server{Name: n.Name, Prefix: n.as.Prefix, Entry: &config.Entry{}}
	switch d := policy.DecideFor(only, config.Personal, &policy.Target{Server: server, Name: tool, Exposed: server.Expose(tool)}); {
	case d.Verdict == policy.Deny:
		return config.ModeDeny
	case d.EveryTime:
		return config.ModePrompt
	case d.Verdict == policy.Ask:
		return config.ModeAsk
	}
	return config.ModeAllow
}

// valueFor looks a name up in any case.
func valueFor[V any](values map[string]V, name string) (value V, found bool) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.EqualFold(key, name) {
			return values[key], true
		}
	}
	return value, false
}

// setFor stores a value under a name, in place of that name in any other case.
func setFor[V any](values *map[string]V, name string, value V) {
	if *values == nil {
		*values = map[string]V{}
	}
	for key := range *values {
		if strings.EqualFold(key, name) {
			name = key
		}
	}
	(*values)[name] = value
}
