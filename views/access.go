package views

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
)

// AccessPath is Settings → Access.
const AccessPath = "/settings/access"

// The parts of the policy that have an editor. Each is also the id of its section.
const (
	PartTools     = "tools"
	PartAudiences = "audiences"
	PartAgents    = "agents"
	PartRoles     = "roles"
)

// The answers to "which tools?" and "which servers?" in a form.
const (
	ScopeNone   = "none"
	ScopeListed = "listed"
	ScopeAll    = "all"
)

// PermissionsURL is the grid of one server's tools.
func PermissionsURL(server string, pairs ...string) string {
	return URL(AccessPath+"/server", append([]string{"name", server}, pairs...)...)
}

// AgentFileURL is the page on which an agent file is judged.
func AgentFileURL(path string) string { return URL(AccessPath+"/file", "path", path) }

// PermissionField names a control of the grid. Without a tool, it is for the whole server.
func PermissionField(kind string, audience config.Audience, tool string) string {
	return ID(kind+"-"+string(audience), tool)
}

// ScopeOf says which tools of a server an audience has.
func ScopeOf(reach gateway.Reach) string {
	switch {
	case reach.Every:
		return ScopeAll
	case reach.Open:
		return ScopeListed
	}
	return ScopeNone
}

func editAction(part, name, label string) Action {
	return Action{ID: ID("edit-"+part, name), Label: label, Icon: "pencil", Class: "quiet square", URL: URL(AccessPath+"/edit", "part", part, "name", name)}
}

func capitalised[T ~string](word T) string {
	return strings.ToUpper(string(word[:1])) + string(word[1:])
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// modeLines writes modes by key, as the audience editor reads them.
func modeLines(modes map[string]config.Mode) (lines []string) {
	for _, key := range sortedKeys(modes) {
		lines = append(lines, key+" = "+string(modes[key]))
	}
	return lines
}

func modeOptions(unset string) []Option {
	return []Option{{"", unset}, {"allow", "Allow"}, {"auto", "By annotations"}, {"ask", "Ask"}, {"prompt", "Ask every time"}, {"deny", "Deny"}}
}

var (
	profileOptions = []Option{{"", "Not set: every tool"}, {"full", "full: every tool"}, {"coding", "coding: every tool"}, {"messaging", "messaging: every tool"}, {"minimal", "minimal: only “Also allow”"}}
	sandboxOptions = []Option{{"", "Only sessions marked as sandboxed"}, {"non-main", "All but the default agent’s personal sessions"}, {"all", "Every session"}}
)

// labelOf returns the label of a value, or of the first option if it has none.
func labelOf[T ~string](options []Option, value T) string {
	return options[max(0, slices.IndexFunc(options, func(o Option) bool { return o.Value == string(value) }))].Label
}

var fileLooks = map[gateway.FileState]stateLook{
	gateway.FileAccepted: {OK, "Accepted"}, gateway.FileNew: {Warn, "New"}, gateway.FileChanged: {Warn, "Changed"},
	gateway.FileDeleted: {Warn, "Deleted"}, gateway.FileBroken: {Bad, "Unreadable"},
}
