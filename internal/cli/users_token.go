package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) tokenCommand() *cobra.Command {
	var options gateway.TokenOptions
	create := &cobra.Command{
		Use: "create NAME", Short: "Make a token that acts as you, or one for Prometheus", Args: cobra.ExactArgs(1),
		Example: "  console users token create laptop\n  console users token create deploy --user ci --expires-in 90d --json\n" +
			"  console users token create prometheus --metrics > metrics-token",
		RunE: func(c *cobra.Command, args []string) error {
			options.Name = args[0]
			created, err := call[gateway.NewAPIToken](c.Context(), a, http.MethodPost, "/tokens", options)
			return a.report(created, err, func() {
				if created.Metrics {
					a.say("%s", created.Token)
					a.note("The token reaches only /metrics, and is shown only this once. Expires: %s.", when(created.Expires))
					return
				}
				a.say("CONSOLE_URL=%s\nCONSOLE_TOKEN=%s", created.URL, created.Token)
				a.note("The token acts as %s, and is shown only this once. Expires: %s.", created.Owner, when(created.Expires))
			})
		},
	}
	create.Flags().StringVar(&options.ExpiresIn, "expires-in", "", "how long it works, such as 90d or 12h (default: until it is revoked)")
	create.Flags().BoolVar(&options.Metrics, "metrics", false, "make it reach /metrics and nothing else (admins only)")
	create.Flags().StringVar(&options.User, "user", "", "make it for another user (admins only)")
	return group("token", "Manage API tokens, for the CLI on another machine and for scripts",
		create,
		&cobra.Command{
			Use: "list", Short: "List your API tokens, or as an admin everyone's", Args: cobra.NoArgs,
			Example: "  console users token list",
			RunE: func(c *cobra.Command, _ []string) error {
				list, err := call[api.Tokens](c.Context(), a, http.MethodGet, "/tokens", nil)
				return a.report(list, err, func() {
					table(a, list.Tokens, "No API tokens yet. Make one with `console users token create NAME`.", "NAME\tID\tOWNER\tREACHES\tCREATED\tEXPIRES",
						func(t gateway.APIToken) []any {
							return []any{t.Name, t.ID, t.Owner, t.Reaches(), when(t.Created), when(t.Expires)}
						})
				})
			},
		},
		&cobra.Command{
			Use: "revoke TOKEN", Short: "Revoke an API token, by id or, if it is yours, by name", Args: cobra.ExactArgs(1),
			Example: "  console users token revoke ci",
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodDelete, path("/tokens/%s", args[0]), nil)
				return a.confirm(done, err, "Revoked %s.", args[0])
			},
		},
	)
}
