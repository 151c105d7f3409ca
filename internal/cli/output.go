package cli

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/handlers/api"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// say prints a line of the result. Much of what it prints comes from servers,
// so nothing that could steer a terminal gets through.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.Stdout, plain.Text(fmt.Sprintf(format, args...)))
}

// note prints a line that is not part of the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.Stderr, plain.Text(fmt.Sprintf(format, args...)))
}

func (a *app) printJSON(value any) error {
	text := wire.Encode(value)
	if err := text.Indent(wire.Lenient, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := fmt.Fprintf(a.Stdout, "%s\n", text)
	return err
}

// report prints a result as JSON or for people, unless there was an error.
func (a *app) report(result any, err error, forPeople func()) error {
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(result)
	}
	forPeople()
	return nil
}

// judge is report for a result that, unless ok, fails the command.
func (a *app) judge(ok bool, result any, err error, forPeople func()) error {
	if err := a.report(result, err, forPeople); err != nil || ok {
		return err
	}
	return errReported
}

// confirm reports a change.
func (a *app) confirm(done api.Done, err error, format string, args ...any) error {
	for _, warning := range done.Warnings {
		a.note("Warning: %s", warning)
	}
	return a.report(done, err, func() { a.say(format, args...) })
}

// table prints one row an item under a header, or the empty line if there are none.
func table[T any](a *app, items []T, empty, header string, row func(T) []any) {
	if len(items) == 0 {
		a.say("%s", empty)
		return
	}
	const widestCell = 200
	out := bufio.NewWriterSize(a.Stdout, 64<<10) // tabwriter writes each cell, and its padding, by itself
	defer out.Flush()
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer columns.Flush()
	fmt.Fprintln(columns, header)
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, plain.Line(fmt.Sprint(value), widestCell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
}

func when(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}
