package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) configCommand() *cobra.Command {
	return group("config", "Look at and restore revisions of the document",
		&cobra.Command{
			Use: "history", Short: "List the latest revisions", Args: cobra.NoArgs,
			Example: "  console config history",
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
			Example: "  console config show\n  console config show 12",
			RunE: func(c *cobra.Command, args []string) error {
				revision, err := call[api.RevisionText](c.Context(), a, http.MethodGet, path("/revisions/%s", append(args, "0")[0]), nil)
				return a.report(revision, err, func() { a.say("%s", strings.TrimSpace(revision.Text)) })
			},
		},
		&cobra.Command{
			Use: "restore ID", Short: "Make a revision the document again", Args: cobra.ExactArgs(1),
			Example: "  console config restore 12",
			RunE: func(c *cobra.Command, args []string) error {
				done, err := call[api.Done](c.Context(), a, http.MethodPost, path("/revisions/%s/restore", args[0]), nil)
				return a.confirm(done, err, "Restored revision %s.", args[0])
			},
		},
	)
}
