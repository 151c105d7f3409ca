package cli

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

func (a *app) mcpCommand() *cobra.Command {
	return group("mcp", "Manage MCP servers",
		a.mcpAddCommand(),
		a.mcpImportCommand(),
		a.mcpExportCommand(),
		a.mcpListCommand(),
		a.mcpShowCommand(),
		a.mcpStatusCommand(),
		a.mcpDoctorCommand(),
		a.mcpProbeCommand(),
		a.mcpConfigureCommand(),
		a.mcpToolsCommand(),
		a.mcpPermissionsCommand(),
		a.mcpChangesCommand(),
		a.mcpSetCommand(),
		a.mcpSwitchCommand("enable", true),
		a.mcpSwitchCommand("disable", false),
		a.mcpCallCommand(),
		a.mcpReloadCommand(),
		a.mcpReconnectCommand(),
		a.mcpLoginCommand(),
		a.mcpLogoutCommand(),
		a.mcpUnsetCommand(),
		a.mcpServeCommand(),
	)
}

func (a *app) mcpListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the servers with their state", Args: cobra.NoArgs,
		Example: "  console mcp list\n  console mcp list --json",
		RunE: func(c *cobra.Command, _ []string) error {
			overview, err := call[gateway.Overview](c.Context(), a, http.MethodGet, "/servers", nil)
			a.noteDocument(overview)
			return a.report(overview, err, func() {
				table(a, overview.Servers, noServers, "NAME\tTRANSPORT\tSTATUS\tTOOLS\tREASON",
					func(s gateway.ServerInfo) []any {
						return []any{s.Name, s.Transport, s.State, fmt.Sprintf("%d of %d", s.Tools, s.ToolsFound), s.Reason}
					})
			})
		},
	}
}

// noteDocument says what is amiss with the document as a whole.
func (a *app) noteDocument(overview gateway.Overview) {
	a.noteOverrides(overview.Overrides)
	for _, pair := range config.OverridesIn(os.Environ()) {
		name, _, _ := strings.Cut(pair, "=")
		if overview.Path != "" && !slices.ContainsFunc(overview.Overrides, func(o config.Override) bool { return o.Variable == name }) {
			a.note("Warning: %s has no effect, as the running console was started without it.", name)
		}
	}
	if overview.Broken != nil {
		a.note("Warning: %s: %s. The last good revision is in force.", overview.Path, overview.Broken.Error())
	}
	for _, warning := range overview.Warnings {
		a.note("Warning: %s: %s", overview.Path, warning.Error())
	}
	for _, file := range overview.WaitingFiles {
		a.note("Warning: %s waits for an admin. `console agents files` shows it.", file)
	}
}

func (a *app) noteOverrides(overrides []config.Override) {
	for _, o := range overrides {
		a.note("Note: %s is overridden by %s.", o.Path, o.Variable)
	}
}

// serverNames returns the names given, or else every server that pick accepts.
func (a *app) serverNames(c *cobra.Command, args []string, pick func(gateway.ServerInfo) bool) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	overview, err := call[gateway.Overview](c.Context(), a, http.MethodGet, "/servers", nil)
	for _, s := range overview.Servers {
		if pick(s) {
			args = append(args, s.Name)
		}
	}
	return args, err
}

func (a *app) mcpShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show [NAME]", Aliases: []string{"get"}, Short: "Print a server's entry, or all of them, with secrets masked", Args: cobra.MaximumNArgs(1),
		Example: "  console mcp show docs",
		RunE: func(c *cobra.Command, args []string) error {
			names, err := a.serverNames(c, args, func(gateway.ServerInfo) bool { return true })
			entries := wire.Object{}
			for i := 0; err == nil && i < len(names); i++ {
				var server api.Server
				server, err = call[api.Server](c.Context(), a, http.MethodGet, path("/servers/%s", names[i]), nil)
				a.noteOverrides(server.Overrides)
				entries = append(entries, wire.Member{Name: server.Name, Value: server.Entry})
			}
			if err != nil {
				return err
			} else if len(args) == 1 {
				return a.printJSON(entries[0].Value)
			}
			return a.printJSON(entries.Raw())
		},
	}
}

func (a *app) mcpReconnectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reconnect NAME", Short: "Drop a server's connections and connect anew", Args: cobra.ExactArgs(1),
		Example: "  console mcp reconnect docs",
		RunE: func(c *cobra.Command, args []string) error {
			if err := a.needRunning(c.Context()); err != nil {
				return err
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/servers/%s/reconnect", args[0]), nil)
			return a.confirm(done, err, "Reconnecting %s. `console mcp list` shows how it goes.", args[0])
		},
	}
}

func (a *app) mcpUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unset NAME", Aliases: []string{"remove"}, Short: "Remove a server with its secrets, logins and grants", Args: cobra.ExactArgs(1),
		Example: "  console mcp unset docs",
		RunE: func(c *cobra.Command, args []string) error {
			done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/servers/%s", args[0]), nil)
			return a.confirm(done, err, "Removed %s.", args[0])
		},
	}
}
