package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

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
	lines := append(make([][]string, 0, 1+len(items)), strings.Split(header, "\t"))
	for _, item := range items {
		values := row(item)
		cells := make([]string, len(values))
		for i, value := range values {
			cells[i] = plain.Line(fmt.Sprint(value), widestCell)
		}
		lines = append(lines, cells)
	}
	printColumns(a.Stdout, lines)
}

// printColumns pads each cell but a line's last to the widest of its column.
func printColumns(to io.Writer, lines [][]string) {
	const gap = 2
	var widths []int
	for _, cells := range lines {
		for i, cell := range cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	out := bufio.NewWriterSize(to, 64<<10)
	defer out.Flush()
	for _, cells := range lines {
		for i, cell := range cells {
			if _, _ = out.WriteString(cell); i < len(cells)-1 {
				_, _ = out.WriteString(strings.Repeat(" ", widths[i]+gap-utf8.RuneCountInString(cell)))
			}
		}
		_ = out.WriteByte('\n')
	}
}

func when(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}
