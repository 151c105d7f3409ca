package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) sessionCommand() *cobra.Command {
	return group("session", "Manage the tokens of MCP clients, and which tools each has",
		a.sessionCreateCommand(),
		a.sessionListCommand(),
		a.sessionSetCommand(),
		a.sessionToolsCommand(),
		a.sessionSwitchCommand("deny", "off", false),
		a.sessionSwitchCommand("allow", "on", true),
		a.sessionRevokeCommand(),
	)
}

func (a *app) sessionCreateCommand() *cobra.Command {
	var options gateway.SessionOptions
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a token for one MCP client", Args: cobra.ExactArgs(1),
		Example: "  console session create laptop\n  console session create ci --audience team --posture read-only --json",
		RunE: func(c *cobra.Command, args []string) error {
			options.Name = args[0]
			created, err := call[gateway.NewSession](c.Context(), a, http.MethodPost, "/sessions", options)
			return a.report(created, err, func() {
				a.say("URL:    %s\nHeader: Authorization: Bearer %s", created.URL, created.Token)
				a.note("The token is shown only this once.")
			})
		},
	}
	sessionFlags(command, &options)
	return command
}

func sessionFlags(command *cobra.Command, options *gateway.SessionOptions) {
	flags := command.Flags()
	flags.StringVar(&options.Agent, "agent", "", "agent whose servers and rules apply (at first: default)")
	flags.StringVar((*string)(&options.Audience), "audience", "", "personal, team or public (at first: the owner's)")
	flags.StringVar((*string)(&options.Posture), "posture", "", "full, workspace, guarded or read-only (at first: full)")
	flags.StringVar((*string)(&options.Disclosure), "disclosure", "", "direct, progressive, or agent to follow the agent (at first: agent)")
	options.Sandboxed = flags.Bool("sandbox", false, "put the session behind tools.sandbox.tools")
}

func (a *app) sessionSetCommand() *cobra.Command {
	var options gateway.SessionOptions
	command := &cobra.Command{
		Use: "set NAME", Short: "Change a session's settings, from its next call on", Args: cobra.ExactArgs(1),
		Example: "  console session set laptop --posture guarded\n  console session set ci --name nightly --sandbox=false",
		RunE: func(c *cobra.Command, args []string) error {
			if !c.Flags().Changed("sandbox") {
				options.Sandboxed = nil
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPatch, path("/sessions/%s", args[0]), options)
			return a.confirm(done, err, "Saved %s.", args[0])
		},
	}
	sessionFlags(command, &options)
	command.Flags().StringVar(&options.Name, "name", "", "new name")
	command.MarkFlagsOneRequired("name", "agent", "audience", "posture", "disclosure", "sandbox")
	return command
}

func (a *app) sessionListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the sessions", Args: cobra.NoArgs,
		Example: "  console session list",
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := call[api.Sessions](c.Context(), a, http.MethodGet, "/sessions", nil)
			return a.report(list, err, func() {
				table(a, list.Sessions, "No sessions yet. Make one with `console session create NAME`.",
					"NAME\tID\tOWNER\tAGENT\tAUDIENCE\tPOSTURE\tLAST USE\tCLIENT", func(s gateway.SessionInfo) []any {
						return []any{s.Name, s.ID, s.Owner, s.Agent, s.Audience, s.Posture, when(s.Used), s.Client}
					})
			})
		},
	}
}

func (a *app) sessionRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Short: "Revoke a session, by name or id", Args: cobra.ExactArgs(1),
		Example: "  console session revoke laptop",
		RunE: func(c *cobra.Command, args []string) error {
			done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/sessions/%s", args[0]), nil)
			return a.confirm(done, err, "Revoked %s.", args[0])
		},
	}
}
