package cli

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

func (a *app) callsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "calls", Short: "Print the call log, newest first", Args: cobra.NoArgs,
		Example: "  console calls --server files --outcome denied\n  console calls --since 7d --csv > calls.csv",
	}
	command.AddCommand(a.retentionCommand())
	return logCommand(a, command, map[string]string{
		"session": "only this session's, by name or id", "server": "only this server's", "tool": "only those whose name contains this",
		"outcome": "ok, error, failed, denied or cancelled",
	}, func(page api.Calls) {
		table(a, page.Calls, "No calls.", "TIME\tSESSION\tTOOL\tOUTCOME\tTOOK\tDETAIL", func(row gateway.Call) []any {
			return []any{when(row.Time), row.Session, row.Name, row.Outcome, time.Duration(row.DurationUs) * time.Microsecond, row.Detail}
		})
		if len(page.Calls) < page.Total {
			a.note("%d of %d calls. --limit shows more.", len(page.Calls), page.Total)
		}
	})
}

func (a *app) eventsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "events", Short: "Print the admin log: who changed what, newest first", Args: cobra.NoArgs,
		Example: "  console events --actor admin --since 24h",
	}
	return logCommand(a, command, map[string]string{"actor": "only this user's", "search": "only those that contain this"}, func(page api.Events) {
		table(a, page.Events, "No events.", "TIME\tWHO\tWHAT", func(row gateway.Event) []any { return []any{when(row.Time), row.Actor, row.Action} })
	})
}

// logCommand makes a command read the log whose route has its name, with each filter as a flag.
func logCommand[T any](a *app, command *cobra.Command, filters map[string]string, show func(T)) *cobra.Command {
	filters["since"], filters["before"] = "only those since an age such as 24h or 7d, or an RFC 3339 time", "only those before this id"
	filters["limit"] = "how many to print, up to 10000 (default 50)"
	values := map[string]*string{}
	for name, usage := range filters {
		values[name] = command.Flags().String(name, "", usage)
	}
	asCSV := command.Flags().Bool("csv", false, "print every matching row as CSV")
	command.MarkFlagsMutuallyExclusive("csv", "limit")
	command.RunE = func(c *cobra.Command, _ []string) error {
		query := url.Values{}
		for name, value := range values {
			query.Set(name, *value)
		}
		if *asCSV {
			return a.download(c, "/"+c.Name()+".csv?"+query.Encode())
		}
		page, err := call[T](c.Context(), a, http.MethodGet, "/"+c.Name()+"?"+query.Encode(), nil)
		return a.report(page, err, func() { show(page) })
	}
	return command
}

func (a *app) download(c *cobra.Command, route string) error {
	file, err := a.fetch(c.Context(), http.MethodGet, route)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(a.Stdout, file)
	return err
}

func (a *app) retentionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keep DAYS", Short: "Set how long calls are kept, and delete the older ones now", Args: cobra.ExactArgs(1),
		Example: "  console calls keep 90",
		RunE: func(c *cobra.Command, args []string) error {
			days, _ := strconv.Atoi(args[0]) // the console refuses zero, and says what it takes
			done, err := call[api.Done](c.Context(), a, http.MethodPut, "/calls/retention", api.Retention{Days: days})
			return a.confirm(done, err, "Calls are kept for %s.", plain.Count(days, "day"))
		},
	}
}
