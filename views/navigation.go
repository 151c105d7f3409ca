package views

import (
	"slices"
	"strings"
)

type navItem struct {
	group, label, icon, path string
	adminOnly                bool
}

// navigation is the sidebar, in order. Items of one group stay together.
var navigation = []navItem{
	{label: "Chat", icon: "message-square", path: ChatPath},
	{label: "Sessions", icon: "cable", path: SessionsPath},
	{label: "Approvals", icon: "inbox", path: ApprovalsPath},
	{label: "Activity", icon: "activity", path: ActivityPath},
	{label: "Connect a client", icon: "plug", path: "/connect"},
	{label: "Server logins", icon: "key-round", path: LoginsPath},
	{group: "Settings", label: "MCP", icon: "server", path: "/settings/mcp", adminOnly: true},
	{group: "Settings", label: "Nodes", icon: "network", path: NodesPath, adminOnly: true},
	{group: "Settings", label: "Access", icon: "shield-check", path: AccessPath, adminOnly: true},
	{group: "Settings", label: "Model", icon: "sparkles", path: ModelPath, adminOnly: true},
	{group: "Settings", label: "Users", icon: "users", path: UsersPath, adminOnly: true},
	{group: "Settings", label: "Secrets", icon: "lock", path: SecretsPath, adminOnly: true},
	{group: "Settings", label: "Config", icon: "file-text", path: ConfigPath, adminOnly: true},
	{group: "Settings", label: "Doctor", icon: "stethoscope", path: DoctorPath, adminOnly: true},
}

func (f Frame) items() []navItem {
	return slices.DeleteFunc(slices.Clone(navigation), func(item navItem) bool { return item.adminOnly && !f.User.IsAdmin() })
}

func (f Frame) within(path string) bool { return strings.HasPrefix(f.Path+"/", path+"/") }
