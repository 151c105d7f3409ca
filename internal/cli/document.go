package cli

import (
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) configCommand() *cobra.Command {
	return group("config", "Look at and restore revisions of console.json",
		&cobra.Command{
			Use: "history", Short: "List the latest revisions", Args: cobra.NoArgs,
			RunE: func(c *cobra.Command, _ []string) error {
				list, err := call[api.Revisions](c.Context(), a, http.MethodGet, "/revisions", nil)
				return a.report(list, err, func() {
					table(a, list.Revisions, "No revisions.", "ID\tTIME\tAUTHOR\tCHANGE", func(r gateway.Revision) []any {
						return []any{r.ID, when(r.Created), r.Author, r.Note}
					})
				})
			},
		},
		&cobra.Command{
			Use: "show [ID]", Short: "Print a revision, or the one in force, with secrets masked", Args: cobra.MaximumNArgs(1),
			RunE: func(c *cobra.Command, args []string) error {
				revision, err := call[api.RevisionText](c.Context(), a, http.MethodGet, path("/revisions/%s", append(args, "0")[0]), nil)
				return a.report(revision, err, func() { a.say("%s", strings.TrimSpace(revision.Text)) })
			},
		},
		&cobra.Command{
			Use: "restore ID", Short: "Make a revision the document again", Args: cobra.ExactArgs(1),
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/revisions/%s/restore", args[0]), nil)
				return a.confirm(done, err, "Restored revision %s.", args[0])
			},
		},
	)
}

func (a *app) secretsCommand() *cobra.Command {
	return group("secrets", "Manage the values behind ${secret:NAME}",
		&cobra.Command{
			Use: "list", Short: "List the secrets by name", Args: cobra.NoArgs,
			RunE: func(c *cobra.Command, _ []string) error {
				list, err := call[api.Secrets](c.Context(), a, http.MethodGet, "/secrets", nil)
				return a.report(list, err, func() {
					table(a, list.Secrets, "No secrets.", "NAME\tIN USE\tUPDATED", func(s gateway.SecretInfo) []any {
						return []any{s.Name, s.InUse, when(s.Updated)}
					})
				})
			},
		},
		&cobra.Command{
			Use: "set NAME [VALUE]", Short: "Store a secret; with no value given, it is read from stdin", Args: cobra.RangeArgs(1, 2),
			Example: "  console secrets set search.X-API-Key < key.txt",
			RunE: func(c *cobra.Command, args []string) error {
				value := optional(args, 1)
				if len(args) == 1 {
					text, err := io.ReadAll(a.Stdin)
					if err != nil {
						return err
					}
					value = strings.TrimRight(string(text), "\r\n")
				}
				done, err := call[api.Done](c.Context(), a, http.MethodPut, path("/secrets/%s", args[0]), api.SecretValue{Value: value})
				return a.confirm(done, err, "Stored %s. Refer to it as ${secret:%[1]s}.", args[0])
			},
		},
	)
}
