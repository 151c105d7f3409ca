package views

import (
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/policy"
)

// The pages about people and what they do.
const (
	SessionsPath  = "/sessions"
	ApprovalsPath = "/approvals"
	UsersPath     = "/settings/users"
)

// Session is a session as one user sees it.
type Session struct {
	gateway.SessionInfo
	// OwnChat is set for a conversation of that user's, whose title nobody else may read.
	OwnChat bool
	Title   string
}

// SessionURL is a session's first page, or with a page such as "/settings", another.
func SessionURL(id, page string, pairs ...string) string {
	return URL(SessionsPath+"/"+id+page, pairs...)
}

var verdictWords = map[policy.Verdict]stateLook{
	policy.Allow: {OK, "Allowed"},
	policy.Ask:   {Warn, "Asks first"},
	policy.Deny:  {Bad, "Denied"},
}

var layerNames = map[policy.Layer]string{
	policy.LayerServer: "Server", policy.LayerFilter: "Tool filter", policy.LayerTools: "Tool rules", policy.LayerAgent: "Agent",
	policy.LayerAudience: "Audience", policy.LayerRole: "Role", policy.LayerSandbox: "Sandbox", policy.LayerSession: "Switches",
	policy.LayerApproval: "Approval", gateway.LayerGrant: "Saved approval",
}

// ruleLink says where a rule is edited. A member is given no Path, and so no link to an admin's page.
func ruleLink(s Session, e gateway.Explanation, rule gateway.Rule) (label, url string) {
	section, _, _ := strings.Cut(rule.Path, ".")
	switch {
	case rule.Layer == gateway.LayerGrant:
		return "Saved approvals", ApprovalsPath + "/saved"
	case rule.Layer == policy.LayerSession:
		return "Tool access", SessionURL(s.ID, "", "server", e.Server, "q", e.Name)
	case rule.Path == "" && rule.Layer == policy.LayerApproval:
		return "Session settings", SessionURL(s.ID, "/settings")
	case rule.Path == "" || section == "mcp" && e.Server == config.SkillServer:
		return "", ""
	case rule.Path == "mcp.enabled":
		return rule.Path, ServersPath
	case section != "mcp":
		return rule.Path, "/settings/access#" + section
	case rule.Layer == policy.LayerFilter:
		return rule.Path, ServerURL("tools", e.Server, "q", e.Name)
	case rule.Layer == policy.LayerApproval:
		return rule.Path, ServerURL("edit", e.Server)
	}
	return rule.Path, ServerURL("overview", e.Server)
}

func namedOptions[T ~string](values []T) (options []Option) {
	for _, value := range values {
		options = append(options, Option{string(value), string(value)})
	}
	return options
}

// optionsKeeping offers also a present value that is gone, so that saving does not pick another unasked.
func optionsKeeping(present string, values []string) []Option {
	if slices.Contains(values, present) {
		return namedOptions(values)
	}
	return append([]Option{{"", present + " (no longer exists)"}}, namedOptions(values)...)
}

var postureOptions = []Option{
	{string(policy.Full), "full: asks only where policy says so"},
	{string(policy.Workspace), "workspace: asks unless a tool is marked safe"},
	{string(policy.Guarded), "guarded: asks unless a tool is read-only"},
	{string(policy.ReadOnly), "read-only: denies all other tools"},
}

func revokeConsequence(s gateway.SessionInfo) string {
	if s.Kind == gateway.KindChat {
		return "This deletes the conversation with all its messages, and any server that was added only for it. This cannot be undone."
	}
	return "Its client loses every tool at once, and its switches and saved approvals are deleted. This cannot be undone."
}
