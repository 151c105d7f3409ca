package cli

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) sessionSwitchCommand(verb, position string, on bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME TOOL", Short: "Switch a tool or a server " + position + " for one session", Args: cobra.ExactArgs(2),
		Long: "Switch a tool or a server " + position + " for one session, from its next call on.\n\n" +
			"TOOL is an exposed name, server/tool, or a server's name. A switch never gives more than policy does.",
		Example: "  console session " + verb + " laptop files__write_file\n  console session " + verb + " laptop files/write_file\n  console session " + verb + " laptop files",
		RunE: func(c *cobra.Command, args []string) error {
			switched, err := call[gateway.Switched](c.Context(), a, http.MethodPost, path("/sessions/%s/switches", args[0]), api.SwitchRequest{Tool: args[1], On: on})
			if switched.Warning != "" {
				a.note("Warning: %s", switched.Warning)
			}
			return a.report(switched, err, func() { a.say("Switched %s %s for %s.", switched.Target, position, args[0]) })
		},
	}
}

func (a *app) sessionToolsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tools NAME", Short: "List what a session may do with each tool", Args: cobra.ExactArgs(1),
		Example: "  console session tools laptop",
		RunE: func(c *cobra.Command, args []string) error {
			list, err := call[api.SessionServers](c.Context(), a, http.MethodGet, path("/sessions/%s/tools", args[0]), nil)
			var rows [][]any
			for _, server := range list.Servers {
				if len(server.Tools) == 0 {
					rows = append(rows, []any{server.Name, server.State, "-", "-", cmp.Or(server.Locked, server.Down)})
				}
				for _, tool := range server.Tools {
					rows = append(rows, []any{server.Name, server.State, tool.Exposed, tool.Verdict, tool.Reason})
				}
			}
			return a.report(list, err, func() {
				table(a, rows, "There are no servers yet.", "SERVER\tSTATUS\tTOOL\tVERDICT\tREASON", func(row []any) []any { return row })
			})
		},
	}
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain SESSION TOOL", Short: "Say why a session may or may not call a tool", Args: cobra.ExactArgs(2),
		Long: "Print every layer's verdict on a tool, and the rule that decided.\n\n" +
			"TOOL is an exposed name or server/tool. The exit code is 0 whatever the verdict.",
		Example: "  console explain laptop files__write_file\n  console explain laptop files/write_file --json",
		RunE: func(c *cobra.Command, args []string) error {
			e, err := call[gateway.Explanation](c.Context(), a, http.MethodGet, path("/sessions/%s/explain", args[0])+"?tool="+url.QueryEscape(args[1]), nil)
			return a.report(e, err, func() {
				a.say("%s for %s: %s. %s", e.Tool, e.Session, e.Verdict, e.Reason)
				for _, note := range e.Notes {
					a.say("%s", note)
				}
				a.say("")
				table(a, e.Layers, "", "\tLAYER\tVERDICT\tREASON\tRULE", func(rule gateway.Rule) []any {
					return []any{map[bool]string{true: ">"}[rule.Layer == e.Layer], rule.Layer, rule.Verdict, rule.Reason, rule.Path}
				})
			})
		},
	}
}
