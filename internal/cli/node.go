package cli

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/home"
)

// NodeOptions are the flags of node run.
type NodeOptions struct {
	URL, Token, Config string
	AllowHTTP          bool
	// JSON is the form of its log.
	JSON bool
}

func (a *app) nodeCommand() *cobra.Command {
	return group("node", "Run servers on other machines",
		&cobra.Command{
			Use: "create NAME", Short: "Make a node, and print the command that connects it", Args: cobra.ExactArgs(1),
			Example: "  console node create laptop",
			RunE: func(c *cobra.Command, args []string) error {
				return a.showNodeToken(call[gateway.NewNode](c.Context(), a, http.MethodPost, "/nodes", api.NodeRequest{Name: args[0]}))
			},
		},
		&cobra.Command{
			Use: "rotate-token NAME", Short: "Disconnect a node and give it a new token, keeping its grants", Args: cobra.ExactArgs(1),
			Example: "  console node rotate-token laptop",
			RunE: func(c *cobra.Command, args []string) error {
				return a.showNodeToken(call[gateway.NewNode](c.Context(), a, http.MethodPost, path("/nodes/%s/token", args[0]), nil))
			},
		},
		&cobra.Command{
			Use: "list", Short: "List the nodes with their state", Args: cobra.NoArgs,
			Example: "  console node list",
			RunE: func(c *cobra.Command, _ []string) error {
				list, err := call[api.Nodes](c.Context(), a, http.MethodGet, "/nodes", nil)
				return a.report(list, err, func() {
					table(a, list.Nodes, "No nodes yet. Make one with `console node create NAME`.", "NAME\tSTATUS\tSERVERS\tLAST SEEN\tPROBLEM",
						func(n gateway.NodeInfo) []any {
							return []any{n.Name, n.Standing(), len(n.Servers), when(n.Seen), n.Problem}
						})
				})
			},
		},
		&cobra.Command{
			Use: "revoke NAME", Short: "Disconnect a node, and delete its token and its grants", Args: cobra.ExactArgs(1),
			Example: "  console node revoke laptop",
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/nodes/%s", args[0]), nil)
				return a.confirm(done, err, "Revoked %s.", args[0])
			},
		},
		a.nodeRunCommand(),
	)
}

func (a *app) showNodeToken(node gateway.NewNode, err error) error {
	return a.report(node, err, func() {
		a.say("%s", node.Command)
		a.note("%s", strings.TrimSpace("Run this on "+node.Name+". The token is shown only this once. "+node.Caveat))
	})
}

func (a *app) nodeRunCommand() *cobra.Command {
	var options NodeOptions
	var tokenFile string
	command := &cobra.Command{
		Use: "run", Short: "Start this machine's servers, and lend them to a console", Args: cobra.NoArgs,
		Example: "  console node run --url https://console.example.com --token-file node.token",
		RunE: func(c *cobra.Command, _ []string) error {
			h, err := home.Find()
			if err == nil {
				options.Token, err = givenToken(options.Token, tokenFile, "CONSOLE_NODE_TOKEN")
			}
			if err != nil {
				return err
			} else if options.Token == "" {
				return errors.New("give the node's token with --token-file or CONSOLE_NODE_TOKEN; `console node create NAME` makes one")
			}
			if options.URL, err = givenURL(options.URL); err != nil {
				return err
			}
			options.Config, options.JSON = cmp.Or(options.Config, filepath.Join(h.Dir, "console.json")), a.json
			return a.Node(c.Context(), h, options)
		},
	}
	command.Flags().StringVar(&options.URL, "url", "", "the console's URL (default: CONSOLE_URL)")
	command.Flags().StringVar(&options.Token, "token", "", "the node's token, which other users of this machine can then see (default: CONSOLE_NODE_TOKEN)")
	command.Flags().StringVar(&tokenFile, "token-file", "", "file that holds the node's token")
	command.Flags().StringVar(&options.Config, "config", "", "the document that lists the servers (default: console.json in the home folder)")
	command.Flags().BoolVar(&options.AllowHTTP, "allow-http", false, "connect to an http URL on another machine, though nothing is encrypted")
	return command
}

// givenToken takes a token from a file, else a flag, else a variable.
func givenToken(token, file, variable string) (string, error) {
	if file != "" {
		var err error
		if token, err = readCredential(file); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(cmp.Or(token, os.Getenv(variable))), nil
}
