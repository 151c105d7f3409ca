package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Say whether the console runs, and how its servers are", Args: cobra.NoArgs,
		Example: "  console status\n  console status --json",
		RunE: func(c *cobra.Command, _ []string) error {
			summary, err := call[gateway.Summary](c.Context(), a, http.MethodGet, "/status", nil)
			a.noteDocument(summary.Overview)
			return a.report(summary, err, func() {
				switch {
				case summary.Running:
					a.say("MCP Console %s is running at %s", summary.Version, summary.URL)
				case summary.URL != "":
					a.say("MCP Console %s does not run in this home folder. Its replicas are at %s, which CONSOLE_URL can name.", summary.Version, summary.URL)
				default:
					a.say("MCP Console %s is not running. Start it with `console serve`.", summary.Version)
				}
				a.say("Document: %s\nSessions: %d\n", summary.Path, summary.Sessions)
				table(a, summary.Servers, noServers, "CONNECTOR\tSTATUS\tTOOLS\tREASON", func(s gateway.ServerSettings) []any {
					return []any{"mcp:" + s.Name, s.State, s.Tools, s.Reason}
				})
				for _, s := range summary.Servers {
					for _, other := range s.Disagreeing() {
						a.say("%s", plain.Line(fmt.Sprintf("On the replica %s, %s is %s. %s", other.Replica, s.Name, other.State, other.Reason), 2000))
					}
				}
			})
		},
	}
}

const noServers = "No MCP servers yet. Add one with `console mcp add`."

func (a *app) mcpStatusCommand() *cobra.Command {
	var verbose bool
	command := &cobra.Command{
		Use: "status [NAME]", Short: "Show what each server is set to, without starting any", Args: cobra.MaximumNArgs(1),
		Example: "  console mcp status\n  console mcp status docs --verbose",
		RunE: func(c *cobra.Command, args []string) error {
			summary, err := call[gateway.Summary](c.Context(), a, http.MethodGet, "/status", nil)
			if err == nil && len(args) == 1 {
				summary.Servers = slices.DeleteFunc(summary.Servers, func(s gateway.ServerSettings) bool { return !strings.EqualFold(s.Name, args[0]) })
				if len(summary.Servers) == 0 {
					return fault.New(fault.NotFound, "There is no MCP server named %q.", args[0])
				}
			}
			a.noteDocument(summary.Overview)
			return a.report(summary, err, func() {
				if !verbose || len(summary.Servers) == 0 {
					table(a, summary.Servers, noServers, "NAME\tTRANSPORT\tAUTH\tSTATUS\tLAUNCH", func(s gateway.ServerSettings) []any {
						return []any{s.Name, s.Transport, s.Auth, s.State, s.Target}
					})
					return
				}
				for _, s := range summary.Servers {
					a.printSettings(s)
				}
			})
		},
	}
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "also show timeouts, filters and warnings")
	return command
}

func (a *app) printSettings(s gateway.ServerSettings) {
	ms := func(n int) string { return (time.Duration(n) * time.Millisecond).String() }
	list := func(items []string) string { return strings.Join(items, ", ") }
	timeouts := ms(s.ConnectionTimeoutMs) + " to connect, " + ms(s.RequestTimeoutMs) + " a request"
	if s.Node != "" {
		timeouts = "set on the node"
	}
	a.say("%s", s.Name)
	for _, line := range [][2]string{
		{"status", strings.TrimSuffix(string(s.State)+": "+s.Reason, ": ")}, {"remedy", s.Remedy},
		{"transport", string(s.Transport)}, {"launch", s.Target}, {"auth", s.Auth}, {"headers", list(s.Headers)}, {"env", list(s.Env)},
		{"node", s.Node}, {"timeouts", timeouts},
		{"prefix", cmp.Or(s.Prefix, "none")}, {"include", list(s.ToolFilter.Include)}, {"exclude", list(s.ToolFilter.Exclude)},
		{"approval", string(s.Approval)}, {"sharing", string(s.Sharing)}, {"warnings", strings.Join(s.Warnings, "; ")},
	} {
		if line[1] != "" {
			a.say("  %-10s %s", line[0], plain.Line(line[1], 2000))
		}
	}
}
