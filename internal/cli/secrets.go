package cli

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) secretsCommand() *cobra.Command {
	return group("secrets", "Manage the values behind ${secret:NAME}",
		a.secretsListCommand(), a.secretsSetCommand(), a.secretsUnsetCommand(), a.rotateKeyCommand())
}

func (a *app) secretsListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the secrets by name, with where each is used", Args: cobra.NoArgs,
		Example: "  console secrets list",
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := call[api.Secrets](c.Context(), a, http.MethodGet, "/secrets", nil)
			return a.report(list, err, func() {
				table(a, list.Secrets, "No secrets.", "NAME\tUPDATED\tUSED BY", func(s gateway.SecretInfo) []any {
					var uses []string
					for _, use := range s.Uses {
						uses = append(uses, use.String())
					}
					if !s.Stored {
						return []any{s.Name, "not set", strings.Join(uses, ", ")}
					}
					return []any{s.Name, when(s.Updated), strings.Join(uses, ", ")}
				})
			})
		},
	}
}

// netclawPath matches Netclaw's name for a secret, which says where it is used.
var netclawPath = regexp.MustCompile(`(?i)^McpServers\.(.+?)\.(?:OAuthClientSecret|Headers\.(.+)|EnvironmentVariables\.(.+))$`)

func (a *app) secretsSetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "set NAME [VALUE]", Short: "Store a secret; with no value given, it is read from stdin", Args: cobra.RangeArgs(1, 2),
		Long: "Store a secret. With no value, or -, it is read from stdin, which keeps it out of the shell's history.\n\n" +
			"A name of the form McpServers.SERVER.OAuthClientSecret, McpServers.SERVER.Headers.NAME or\n" +
			"McpServers.SERVER.EnvironmentVariables.NAME also makes that field of the server refer to it.",
		Example: "  console secrets set search.X-API-Key < key.txt\n  console secrets set McpServers.github.OAuthClientSecret",
		RunE: func(c *cobra.Command, args []string) (err error) {
			name, body := args[0], api.SecretValue{Value: append(args, fromStdin)[1]}
			if body.Value == fromStdin {
				if body.Value, err = a.readSecret("The value"); err != nil {
					return err
				}
			}
			m := netclawPath.FindStringSubmatch(name)
			if m == nil {
				done, err := call[api.Done](c.Context(), a, http.MethodPut, path("/secrets/%s", name), body)
				return a.confirm(done, err, "Stored %s. Refer to it as ${secret:%[1]s}.", name)
			}
			field := "oauth.clientSecret"
			if m[2] != "" {
				field = "headers." + m[2]
			} else if m[3] != "" {
				field = "env." + m[3]
			}
			done, err := call[api.Done](c.Context(), a, http.MethodPut, path("/servers/%s/secrets/%s", m[1], field), body)
			return a.confirm(done, err, "Stored it as %s of %s.", field, m[1])
		},
	}
}

func (a *app) secretsUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unset NAME", Aliases: []string{"remove"}, Short: "Delete a secret that no server reads", Args: cobra.ExactArgs(1),
		Example: "  console secrets unset old-token",
		RunE: func(c *cobra.Command, args []string) error {
			done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/secrets/%s", args[0]), nil)
			return a.confirm(done, err, "Deleted %s.", args[0])
		},
	}
}

func (a *app) rotateKeyCommand() *cobra.Command {
	var given bool
	command := &cobra.Command{
		Use: "rotate-key", Short: "Encrypt every secret, login and revision with a new key", Args: cobra.NoArgs,
		Long: "Encrypt every secret, login and revision with a new key. Servers stay connected and users signed in.\n\n" +
			"The console makes the key and writes it to secret.key. If it gets its key from CONSOLE_SECRET_KEY,\n" +
			"give the new one with --stdin, and put it in that variable for the next start.",
		Example: "  console secrets rotate-key\n  console secrets rotate-key --stdin < new.key",
		RunE: func(c *cobra.Command, _ []string) (err error) {
			var body api.NewKey
			if given {
				if body.Key, err = a.readSecret("The new key"); err != nil {
					return err
				}
			}
			rotation, err := call[api.Rotation](c.Context(), a, http.MethodPost, "/key/rotate", body)
			return a.report(rotation, err, func() {
				if rotation.KeyFile == "" {
					a.say("Rotated the key. Set CONSOLE_SECRET_KEY to the new one: the old one no longer opens the database.")
				} else {
					a.say("Rotated the key. The new one is in %s; back it up.", rotation.KeyFile)
				}
			})
		},
	}
	command.Flags().BoolVar(&given, "stdin", false, "read the new key, 32 bytes as hex or base64, from stdin")
	return command
}
