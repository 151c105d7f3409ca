package foreign

import (
	"cmp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

func (r *reading) openClawRules() {
	tools, agents := r.root.Get("tools"), r.root.Get("agents")
	r.rules.tools = r.toolLayers(tools)
	mode := cmp.Or(agents.Get("defaults", "sandbox", "mode"), tools.Get("sandbox", "mode"))
	r.rules.sandbox = config.Sandbox{Mode: r.sandboxMode(mode), Tools: r.sandboxTools(tools.Get("sandbox", "tools"), nil)}

	listed := slices.Concat(children(agents.Get("list")), children(agents.Get("entries")))
	main := slices.IndexFunc(listed, func(n *json5.Node) bool { return is(n.Get("default"), "true") })
	if main < 0 {
		main = max(0, slices.IndexFunc(listed, func(n *json5.Node) bool { return agentName(n) == "main" }))
	}
	for _, n := range children(agents) { // the console's way to list them
		if has(n, "tools") && n.Key != "defaults" {
			listed = append(listed, n)
		}
	}
	for i, n := range listed {
		a := agent{name: agentName(n), tools: r.toolLayers(n.Get("tools"))}
		if i == main && has(agents, "list", "entries") {
			a.name = config.DefaultAgent
		}
		mode := cmp.Or(r.sandboxMode(n.Get("sandbox", "mode")), r.rules.sandbox.Mode)
		if own := n.Get("tools", "sandbox", "tools"); mode != "" && mode != "off" && (own != nil || mode != r.rules.sandbox.Mode) {
			a.tools = append(a.tools, sandboxGate(r.sandboxTools(own, tools.Get("sandbox", "tools"))))
		}
		if len(a.tools) > 0 {
			r.rules.agents = append(r.rules.agents, a)
		}
	}
	if r.root.Get("plugins", "entries", "openclaw-mcp") != nil {
		r.note("The openclaw-mcp plugin keeps its servers in mcp-config.yaml. Import that file too.")
	}
}

func agentName(n *json5.Node) string { return slug(cmp.Or(text(n.Get("id")), n.Key)) }

// toolLayers reads a tools section. What it asks of one model provider is asked of all.
func (r *reading) toolLayers(section *json5.Node) (layers []config.ToolRules) {
	if section == nil {
		return nil
	}
	for _, n := range append([]*json5.Node{section}, r.members(section.Get("byProvider"))...) {
		if layers = append(layers, r.toolRules(n)); n != section {
			r.note("The console has no rules by model provider, so those for %s apply to every model.", n.Key)
		}
	}
	if only := section.Get("gatewayPolicy"); isSet(only) {
		layers = append(layers, config.ToolRules{Profile: "minimal", AlsoAllow: exactNames(r.list(only.Get("allow")))})
	}
	if has(section, "toolsBySender") {
		r.note("toolsBySender is not imported, as the console has no senders. Use audiences and roles for other people.")
	}
	return layers
}

func (r *reading) toolRules(n *json5.Node) config.ToolRules {
	rules := config.ToolRules{Profile: strings.ToLower(text(n.Get("profile"))), Allow: r.list(n.Get("allow")), AlsoAllow: r.list(n.Get("alsoAllow")), Deny: r.list(n.Get("deny"))}
	if r.members(n); !slices.Contains([]string{"", "minimal", "coding", "messaging", "full"}, rules.Profile) {
		r.fail(n.Get("profile"), "profile must be minimal, coding, messaging or full")
	}
	for i, pattern := range rules.Deny {
		// OpenClaw cuts long names, and puts tool- before one that starts with no letter.
		if len(pattern) >= policy.MaxName {
			rules.Deny[i] = strings.TrimRight(pattern, "-0123456789") + "*"
		}
		if raw := strings.Replace(pattern, "__tool-", "__", 1); raw != pattern {
			rules.Deny = append(rules.Deny, raw)
		}
	}
	return rules
}

// sandboxTools takes each list that n lacks from inherited.
func (r *reading) sandboxTools(n, inherited *json5.Node) config.SandboxTools {
	rules := r.toolRules(&json5.Node{Kind: json5.Object, Children: slices.Concat(r.members(n), r.members(inherited))})
	return config.SandboxTools{Allow: rules.Allow, AlsoAllow: rules.AlsoAllow, Deny: rules.Deny}
}

func (r *reading) sandboxMode(n *json5.Node) string {
	mode := strings.ToLower(text(n))
	if !slices.Contains([]string{"", "off", "non-main", "all"}, mode) {
		r.fail(n, "the sandbox mode must be off, non-main or all")
	}
	return mode
}
