package handlers

import (
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/policy"
	"mcpconsole/views"
)

// PermissionsShow draws one server's tools by audience.
func (h *Handlers) PermissionsShow(x *Exchange) error {
	err := h.show(x, func() (views.Page, error) {
		s, err := h.Gateway.Permissions(x.user, x.query("name"))
		rows, paging := views.Paginate(s.ToolList, x.r.URL.Query(), func(tool gateway.ToolAccess) string { return tool.Name })
		return views.PermissionsPage(s, rows, paging), err
	})
	return h.explainAbsence(x, err)
}

// PermissionsReview shows what that page's form would do.
func (h *Handlers) PermissionsReview(x *Exchange) error {
	s, err := h.Gateway.Permissions(x.user, x.query("name"))
	if err != nil {
		return err
	}
	change := gateway.PolicyChange{Version: x.field("version")}
	for column := range s.Audiences {
		p, err := x.postedPermission(s, column)
		if err != nil {
			return err
		}
		change.Permissions = append(change.Permissions, p)
	}
	return h.openReview(x, change, views.PermissionsURL(s.Name, "q", x.query("q"), "page", x.query("page")))
}

// postedPermission holds only what differs from the saved rules, so the tools on other pages stay as they are.
func (x *Exchange) postedPermission(s gateway.ServerPermissions, column int) (policy.Permission, error) {
	reach := s.Audiences[column]
	p := policy.Permission{Server: s.Name, Audience: reach.Audience, Modes: map[string]config.Mode{}}
	field := func(kind, tool string) string { return views.PermissionField(kind, reach.Audience, tool) }
	if scope := x.field(field("scope", "")); scope != views.ScopeOf(reach) {
		p.Close, p.Every, p.Snapshot = scope == views.ScopeNone, scope == views.ScopeAll, scope == views.ScopeListed
	}
	if mode := config.Mode(x.field(field("mode", ""))); mode != reach.Approval {
		p.Approval = &mode
	}
	for _, tool := range s.ToolList {
		if !x.r.PostForm.Has(field("mode", tool.Name)) {
			continue
		}
		saved, ticked, mode := tool.Audiences[column], x.r.PostForm.Has(field("grant", tool.Name)), config.Mode(x.field(field("mode", tool.Name)))
		if mode != saved.Override {
			p.Modes[tool.Name] = mode
		}
		switch {
		case ticked == saved.Granted:
		case strings.Contains(tool.Name, "*"):
			return p, fault.New(fault.Invalid, "%s cannot be granted by itself, as a * in a grant is a wildcard.", tool.Name)
		case ticked:
			p.Grant = append(p.Grant, tool.Name)
		default:
			p.Revoke = append(p.Revoke, tool.Name)
		}
	}
	return p, nil
}
