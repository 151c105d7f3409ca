package gateway

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/plain"
)

// exportPage is how many rows an export holds at once. A row may have 128 KB of payloads.
const exportPage = 500

// ExportCalls writes all that Calls would return on every page as CSV. It writes nothing if the filter is refused.
func (g *Gateway) ExportCalls(ctx context.Context, actor auth.User, filter CallFilter, w io.Writer) error {
	filter.Limit = exportPage
	header := []string{"time", "session", "session_id", "user_id", "server", "method", "tool", "outcome", "duration_us", "detail", "arguments", "result"}
	return export(w, header, func() ([]Call, error) { return g.Calls(ctx, actor, filter) }, func(c Call) []string {
		filter.Before = c.ID
		return []string{exportTime(c.Time), c.Session, c.SessionID, c.UserID, c.Server, c.Method, c.Name, string(c.Outcome),
			strconv.FormatInt(c.DurationUs, 10), c.Detail, c.Arguments, c.Result}
	})
}

// ExportEvents is ExportCalls for the admin log.
func (g *Gateway) ExportEvents(ctx context.Context, actor auth.User, filter EventFilter, w io.Writer) error {
	filter.Limit = exportPage
	return export(w, []string{"time", "actor", "action"}, func() ([]Event, error) { return g.Events(ctx, actor, filter) }, func(e Event) []string {
		filter.Before = e.ID
		return []string{exportTime(e.Time), e.Actor, e.Action}
	})
}

func exportTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// export reads a page at a time, so that a slow reader holds no transaction open.
func export[T any](w io.Writer, header []string, next func() ([]T, error), row func(T) []string) error {
	out := csv.NewWriter(w)
	_ = out.Write(header) // the writer keeps its first error for Error
	for {
		items, err := next()
		if err != nil {
			return err
		}
		for _, item := range items {
			cells := row(item)
			for i, cell := range cells {
				cells[i] = inert(cell)
			}
			_ = out.Write(cells)
		}
		if out.Flush(); out.Error() != nil || len(items) < exportPage {
			return out.Error()
		}
	}
}

// inert keeps a cell from being read as a formula, also by a spreadsheet that
// splits lines at semicolons or tabs and so starts a cell inside this one.
func inert(cell string) string {
	var out strings.Builder
	starts := true
	for _, r := range plain.Text(cell) {
		if starts && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		starts = r == ';' || r == '\t' || r == '\n' || starts && (unicode.IsSpace(r) || r == '"')
	}
	return out.String()
}
