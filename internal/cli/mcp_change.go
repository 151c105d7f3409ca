package cli

import (
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/plain"
)

func (a *app) mcpSetCommand() *cobra.Command {
	var draft api.Draft
	command := &cobra.Command{
		Use: "set NAME JSON", Short: "Write a server's whole entry, without probing it", Args: cobra.ExactArgs(2),
		Long: "Write a server's whole entry, without probing it. JSON is a JSON5 object, or - for stdin.\n\n" +
			"Header and env values go to the encrypted store. A value that `console mcp show` masked keeps its secret.",
		Example: `  console mcp set time '{"command": "uvx", "args": ["mcp-server-time"]}'
  console mcp set docs - < docs.json`,
		RunE: func(c *cobra.Command, args []string) error {
			text, err := a.orStdin(args[1])
			if err != nil {
				return err
			}
			_, doubts, err := config.ParseDraft([]byte(text))
			if err != nil {
				return fault.New(fault.Invalid, "Nothing was saved: %w", err)
			}
			written, _ := json5.Parse([]byte(text)) // it has just been read
			draft.Entry = written.JSON()
			saved, err := call[api.Server](c.Context(), a, http.MethodGet, path("/servers/%s", args[0]), nil)
			if err != nil && !fault.Is(err, fault.NotFound) {
				return err
			}
			draft.Name, draft.Version = args[0], saved.Version
			done, err := call[api.Done](c.Context(), a, http.MethodPost, "/servers", draft)
			for _, doubt := range doubts {
				if !slices.Contains(done.Warnings, doubt.Message) {
					done.Warnings = append(done.Warnings, doubt.Message)
				}
			}
			return a.confirm(done, err, "Saved %s. It was not probed.", draft.Name)
		},
	}
	command.Flags().StringArrayVar(&draft.Plain, "plain", nil, plainUsage)
	return command
}

const plainUsage = "keep a value out of the secret store: env.KEY or headers.Name"

func (a *app) mcpSwitchCommand(verb string, on bool) *cobra.Command {
	short, outcome := "Switch a server off, and keep its settings", "Disabled %s."
	if on {
		short, outcome = "Switch a server on", "Enabled %s. `console mcp list` shows whether it connects."
	}
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), Example: "  console mcp " + verb + " docs",
		RunE: func(c *cobra.Command, args []string) error {
			done, err := call[api.Done](c.Context(), a, http.MethodPut, path("/servers/%s/enabled", args[0]), api.Switch{Enabled: &on})
			return a.confirm(done, err, outcome, args[0])
		},
	}
}

func (a *app) mcpReloadCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reload", Short: "Read the document and the files that it refers to again", Args: cobra.NoArgs,
		Long: "Read the document and the files that it refers to again. Servers that did not change keep their connections.\n\n" +
			"A running console notices an edit of console.json by itself, but not one of a ${file:PATH}.",
		Example: "  console mcp reload",
		RunE: func(c *cobra.Command, _ []string) error {
			overview, err := call[gateway.Overview](c.Context(), a, http.MethodPost, "/document/reload", nil)
			if overview.Broken != nil {
				return fault.New(fault.Invalid, "%s: %w. The last good revision stays in force.", overview.Path, overview.Broken)
			}
			a.noteDocument(overview)
			return a.report(overview, err, func() {
				if servers := plain.Count(len(overview.Servers), "server"); a.client.shut != nil {
					a.say("Read %s, with %s. No console is running.", overview.Path, servers)
				} else {
					a.say("Reloaded %s, with %s.", overview.Path, servers)
				}
			})
		},
	}
}
