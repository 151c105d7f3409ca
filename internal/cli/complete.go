package cli

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/plain"
)

// A nameList is a list in the API whose items have names.
type nameList struct{ route, member, field string }

var (
	serverList  = nameList{"/servers", "servers", "name"}
	sessionList = nameList{"/sessions", "sessions", "name"}
	userList    = nameList{"/users", "users", "name"}
)

// argumentLists say what a word in a command's usage line stands for: anywhere,
// or under one command. A new command so gets its completion from its usage.
var argumentLists = map[string]nameList{
	"SERVER": serverList, "SESSION": sessionList, "USER": userList,
	"mcp NAME": serverList, "session NAME": sessionList, "users NAME": userList, "node NAME": {"/nodes", "nodes", "name"},
	"revoke ID": {"/grants", "grants", "id"}, "secrets NAME": {"/secrets", "secrets", "name"}, "approvals ID": {"/approvals", "approvals", "id"},
}

var flagLists = map[string]nameList{"server": serverList, "session": sessionList, "user": userList}

var flagChoices = map[string][]string{
	"audience": {"personal", "team", "public"}, "posture": {"full", "workspace", "guarded", "read-only"},
	"approval": {"allow", "auto", "ask", "prompt", "deny"}, "transport": {"stdio", "streamable-http", "sse"},
	"sharing": {"user", "shared", "session"}, "disclosure": {"direct", "progressive"}, "role": {"admin", "member"},
	"outcome": {"ok", "error", "failed", "denied", "cancelled"}, "start": {"always", "on-demand"},
}

// namesNew has the commands whose first argument does not exist yet.
var namesNew = map[string]bool{"add": true, "create": true, "invite": true}

func (a *app) addCompletions(command *cobra.Command) {
	for _, child := range command.Commands() {
		a.addCompletions(child)
	}
	// Registering fails only for a flag that the command lacks, or that has its own completion.
	for flag, list := range flagLists {
		_ = command.RegisterFlagCompletionFunc(flag, func(c *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return a.names(c.Context(), list, typed), cobra.ShellCompDirectiveNoFileComp
		})
	}
	for flag, choices := range flagChoices {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	if command.HasParent() && command.ValidArgsFunction == nil && !namesNew[command.Name()] {
		command.ValidArgsFunction = a.completeArgument
	}
}

func (a *app) completeArgument(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	word := strings.Trim(optional(strings.Fields(c.Use), len(args)+1), "[].")
	for _, key := range []string{word, c.Name() + " " + word, c.Parent().Name() + " " + word} {
		if list, known := argumentLists[key]; known {
			return a.names(c.Context(), list, typed), cobra.ShellCompDirectiveNoFileComp
		}
	}
	switch {
	case word == "TOOL" && c.Parent().Name() == "mcp":
		return a.names(c.Context(), nameList{path("/servers/%s", args[0]), "toolList", "name"}, typed), cobra.ShellCompDirectiveNoFileComp
	case word == "TOOL":
		return a.exposedNames(c.Context(), args[0], typed), cobra.ShellCompDirectiveNoFileComp
	case word == "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// promptPatience is short, and a failure silent, as someone is waiting at a prompt.
const promptPatience = 1900 * time.Millisecond

func completes(typed, name string) bool {
	return strings.HasPrefix(name, typed) && name == plain.Line(name, 200)
}

func (a *app) exposedNames(ctx context.Context, session, typed string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, promptPatience)
	defer cancel()
	list, _ := call[api.SessionServers](ctx, a, http.MethodGet, path("/sessions/%s/tools", session), nil)
	for _, server := range list.Servers {
		for _, tool := range server.Tools {
			if completes(typed, tool.Exposed) {
				names = append(names, tool.Exposed)
			}
		}
	}
	return names
}

func (a *app) names(ctx context.Context, list nameList, typed string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, promptPatience)
	defer cancel()
	answer, _ := call[map[string]any](ctx, a, http.MethodGet, list.route, nil)
	items, _ := answer[list.member].([]any)
	for _, item := range items {
		members, _ := item.(map[string]any)
		if name, _ := members[list.field].(string); completes(typed, name) {
			names = append(names, name)
		}
	}
	return names
}
