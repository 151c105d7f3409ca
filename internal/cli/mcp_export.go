package cli

import (
	"io"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"mcpconsole/internal/foreign"
)

func (a *app) mcpExportCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use: "export", Short: "Print the servers for OpenClaw or another client, without their secrets", Args: cobra.NoArgs,
		Long: "Print the servers for OpenClaw or another client.\n\nEach secret becomes a ${VARIABLE}. The variables to set, and what the format cannot hold, go to stderr.",
		Example: `  console mcp export > openclaw-servers.json
  console mcp export --format mcpServers > .mcp.json`,
		RunE: func(c *cobra.Command, _ []string) error {
			exported, err := call[foreign.Exported](c.Context(), a, http.MethodGet, "/export?format="+url.QueryEscape(format), nil)
			if err != nil || a.json {
				return a.report(exported, err, nil)
			}
			for _, variable := range exported.Variables {
				a.note("Set %s to %s.", variable.Name, variable.For)
			}
			for _, note := range exported.Notes {
				a.note("Note: %s", note)
			}
			_, err = io.WriteString(a.Stdout, exported.Text)
			return err
		},
	}
	command.Flags().StringVar(&format, "format", foreign.OpenClaw, foreign.OpenClaw+" or "+foreign.Common)
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{foreign.OpenClaw, foreign.Common}, cobra.ShellCompDirectiveNoFileComp))
	return command
}
