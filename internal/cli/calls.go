package cli

import (
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
)

func (a *app) callsCommand() *cobra.Command {
	filters := map[string]*string{}
	command := &cobra.Command{
		Use: "calls", Short: "Print the call log, newest first", Args: cobra.NoArgs,
		Example: "  console calls --server files --outcome denied",
		RunE: func(c *cobra.Command, _ []string) error {
			query := url.Values{}
			for name, value := range filters {
				query.Set(name, *value)
			}
			page, err := call[api.Calls](c.Context(), a, http.MethodGet, "/calls?"+query.Encode(), nil)
			return a.report(page, err, func() {
				table(a, page.Calls, "No calls.", "TIME\tSESSION\tTOOL\tOUTCOME\tTOOK\tDETAIL", func(row gateway.Call) []any {
					return []any{when(row.Time), row.Session, row.Name, row.Outcome, time.Duration(row.DurationUs) * time.Microsecond, row.Detail}
				})
				if len(page.Calls) < page.Total {
					a.note("%d of %d calls. --limit shows more.", len(page.Calls), page.Total)
				}
			})
		},
	}
	for name, usage := range map[string]string{
		"session": "only this session's, by name or id", "server": "only this server's", "tool": "only those whose name contains this",
		"outcome": "ok, error, failed, denied or cancelled", "limit": "how many to print, up to 10000 (default 50)", "before": "only those before this id",
	} {
		filters[name] = command.Flags().String(name, "", usage)
	}
	return command
}
