package cli

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

func (a *app) mcpToolsCommand() *cobra.Command {
	var filter config.ToolFilter
	var clearFilter bool
	var grants permissionFlags
	command := &cobra.Command{
		Use: "tools NAME", Short: "List a server's tools, filter them, or grant them to an audience", Args: cobra.ExactArgs(1),
		Long: "List a server's tools, filter them, or grant them to an audience.\n\nThe filter holds for everyone, and setting one of its lists keeps the other. " +
			"A grant also gives the audience the server.",
		Example: "  console mcp tools files\n  console mcp tools files --include 'read_*,list_*' --exclude read_media_file\n" +
			"  console mcp tools files --grant read_text_file --audience team",
		RunE: func(c *cobra.Command, args []string) error {
			patch := &config.Patch{Set: config.Entry{ToolFilter: config.ToolFilter{Include: trimmed(filter.Include), Exclude: trimmed(filter.Exclude)}}}
			for _, name := range []string{"include", "exclude"} {
				if clearFilter || c.Flags().Changed(name) {
					patch.Clear = append(patch.Clear, controlKeys[name])
				}
			}
			switch {
			case grants.given(c) && len(patch.Clear) > 0:
				return fault.New(fault.Invalid, "Change the filter and the grants in two commands.")
			case grants.given(c):
				return a.changePermission(c, args[0], &grants)
			case grants.Audience != "":
				return a.showPermissions(c, args[0], grants.Audience)
			case len(patch.Clear) == 0:
				return a.listTools(c, args[0])
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPost, "/servers", gateway.Draft{Name: args[0], Patch: patch})
			if err == nil {
				done.Warnings = append(done.Warnings, a.filterDoubts(c, args[0])...)
			}
			return a.confirm(done, err, "Updated the tool filter of %s.", args[0])
		},
	}
	command.Flags().StringSliceVar(&filter.Include, "include", nil, "expose only these tools; * is a wildcard")
	command.Flags().StringSliceVar(&filter.Exclude, "exclude", nil, "never expose these tools")
	command.Flags().BoolVar(&clearFilter, "clear", false, "remove the filter")
	grants.define(command)
	return command
}

// filterDoubts is advice after a save that has succeeded, so its own failure is not the command's.
func (a *app) filterDoubts(c *cobra.Command, server string) (doubts []string) {
	access, _ := call[gateway.Access](c.Context(), a, http.MethodGet, "/access", nil)
	for _, doubt := range access.Doubts {
		if doubt.Path == "mcp.servers."+server+".toolFilter" {
			doubts = append(doubts, doubt.String())
		}
	}
	return doubts
}

func (a *app) listTools(c *cobra.Command, name string) error {
	server, err := call[api.Server](c.Context(), a, http.MethodGet, path("/servers/%s", name), nil)
	report := struct {
		Name  string             `json:"name"`
		Tools []gateway.ToolInfo `json:"tools"`
	}{server.Name, server.ToolList}
	return a.report(report, err, func() {
		table(a, server.ToolList, notListed(server.Name), "TOOL\tEXPOSED AS\tNOTE", func(tool gateway.ToolInfo) []any {
			if !tool.Included || tool.Withheld != "" {
				return []any{tool.Name, "-", cmp.Or(tool.Withheld, "The tool filter leaves it out.")}
			}
			return []any{tool.Name, tool.Exposed, tool.Change}
		})
	})
}

func notListed(server string) string {
	return "No tools of " + server + " are known. `console mcp list` shows its state."
}

func (a *app) mcpChangesCommand() *cobra.Command {
	var accept []string
	command := &cobra.Command{
		Use: "changes NAME", Short: "Show how a server has changed its tools, and accept that", Args: cobra.ExactArgs(1),
		Long:    "Show how a server has changed its tools, and accept that.\n\nA definition is accepted by its hash, so that what you saw is what is accepted.",
		Example: "  console mcp changes tracker\n  console mcp changes tracker --accept 4f1d0c2ab39e47d58a60c1e27b95d3f8",
		RunE: func(c *cobra.Command, args []string) error {
			route := path("/servers/%s/changes", args[0])
			if len(accept) > 0 {
				done, err := call[api.Done](c.Context(), a, http.MethodPost, route+"/accept", api.Hashes{Hashes: accept})
				return a.confirm(done, err, "Accepted.")
			}
			list, err := call[api.ToolChanges](c.Context(), a, http.MethodGet, route, nil)
			return a.report(list, err, func() { a.printChanges(args[0], list.Changes) })
		},
	}
	command.Flags().StringSliceVar(&accept, "accept", nil, "hashes of the definitions to accept")
	return command
}

func (a *app) printChanges(server string, changes []gateway.ToolChange) {
	if len(changes) == 0 {
		a.say("The tools of %s are as they were accepted.", server)
		return
	}
	words := []string{"console", "mcp", "changes", server}
	for _, change := range changes {
		state := map[bool]string{true: "is held", false: "is in use"}[change.Held]
		a.say("%q is %s, and %s (%s)", change.Tool, change.Change, state, change.Hash)
		a.printDiff(change.Before, change.After)
		words = slices.Concat(words, []string{"--accept", change.Hash})
	}
	a.say("To accept what is shown: %s", config.JoinCommand(words))
}
