package handlers

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

var errNoSuchPart = fault.New(fault.NotFound, "The policy has no such part.")

// AccessEdit opens the editor of one part of the policy.
func (h *Handlers) AccessEdit(x *Exchange) error {
	access, err := h.Gateway.Access(x.user)
	if err != nil {
		return err
	} else if !slices.Contains([]string{views.PartTools, views.PartAudiences, views.PartAgents, views.PartRoles}, x.query("part")) {
		return errNoSuchPart
	}
	return x.openDialog(views.PolicyEditor(access, x.query("part"), x.query("name")))
}

// AccessReview shows what an editor's form would do.
func (h *Handlers) AccessReview(x *Exchange) error {
	access, err := h.Gateway.Access(x.user)
	if err != nil {
		return err
	}
	change, err := x.postedChange(access.Written)
	if err != nil {
		return err
	}
	review, err := h.review(x, change)
	if review.Editing = true; err != nil {
		return h.refuseInDialog(x, err)
	}
	return x.reveal("review", views.PolicyReview(review))
}

func (x *Exchange) postedChange(p config.Policy) (change gateway.PolicyChange, err error) {
	change.Version = x.field("version")
	switch name := x.query("name"); x.query("part") {
	case views.PartTools:
		change.Tools = new(x.postedTools(p.Tools, name != ""))
	case views.PartAudiences:
		rules, err := x.postedAudience(p.Audiences[config.Audience(name)])
		change.Audiences = map[config.Audience]config.AudienceRules{config.Audience(name): rules}
		return change, err
	case views.PartAgents:
		change.Agents, err = postedItem(x, p.Agents, config.Agent{
			Servers: x.scopedLines("servers"), Tools: x.postedTools(config.ToolRules{}, false), Disclosure: config.Disclosure(x.field("disclosure")),
			Dir: strings.TrimSpace(x.field("dir")), Workspace: strings.TrimSpace(x.field("workspace")),
		})
	case views.PartRoles:
		change.Roles, err = postedItem(x, p.Roles, config.Role{Audience: config.Audience(x.field("audience")), Tools: x.scopedLines("tools")})
	default:
		err = errNoSuchPart
	}
	return change, err
}

// postedItem adds, replaces or removes an agent or a role.
func postedItem[T any](x *Exchange, existing map[string]T, item T) (map[string]*T, error) {
	name := x.query("name")
	if x.query("remove") != "" {
		return map[string]*T{name: nil}, nil
	} else if name != "" {
		return map[string]*T{name: &item}, nil
	}
	name = strings.ToLower(strings.TrimSpace(x.field("name")))
	if _, taken := existing[name]; taken {
		return nil, fault.Field("name", "That name is taken.")
	}
	return map[string]*T{name: &item}, config.ValidName(name)
}

func (x *Exchange) postedTools(rules config.ToolRules, sandbox bool) config.ToolRules {
	if !sandbox {
		return config.ToolRules{
			Profile: x.field("profile"), Allow: x.lines("allow"), AlsoAllow: x.lines("alsoAllow"), Deny: x.lines("deny"), Sandbox: rules.Sandbox,
		}
	}
	// The form shows the gate's two allow lists as one, since they mean the same.
	gate := &rules.Sandbox.Tools
	if allow := x.lines("allow"); !slices.Equal(allow, slices.Concat(gate.Allow, gate.AlsoAllow)) {
		gate.Allow, gate.AlsoAllow = allow, nil
	}
	rules.Sandbox.Mode, gate.Deny = x.field("mode"), x.lines("deny")
	return rules
}

func (x *Exchange) postedAudience(rules config.AudienceRules) (_ config.AudienceRules, err error) {
	rules.Mode, rules.Servers, rules.Approval = "allowlist", x.lines("servers"), config.Mode(x.field("approval"))
	if x.field("scope") == views.ScopeAll {
		rules.Mode = "all"
	}
	if rules.ServerDefaults, err = x.modes("serverDefaults"); err == nil {
		rules.ToolOverrides, err = x.modes("toolOverrides")
	}
	return rules, err
}

// scopedLines reads a list in which nil means all, and empty none.
func (x *Exchange) scopedLines(field string) []string {
	if x.field("scope") == views.ScopeAll {
		return nil
	}
	return append([]string{}, x.lines(field)...)
}

func (x *Exchange) modes(field string) (map[string]config.Mode, error) {
	modes := map[string]config.Mode{}
	for _, line := range x.lines(field) {
		cut := strings.LastIndex(line, "=")
		mode, err := config.ParseMode(strings.TrimSpace(line[cut+1:]))
		key := strings.TrimSpace(line[:max(0, cut)])
		if key == "" || err != nil || mode == "" || modes[key] != "" {
			return nil, fault.Field(field, "“%s” must be a name of its own, then =, then allow, auto, ask, prompt or deny.", line)
		}
		modes[key] = mode
	}
	return modes, nil
}
