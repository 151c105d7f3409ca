package views

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"

	"mcpconsole/internal/plain"
)

// figure groups a number's digits.
func figure(n int) string { return humanize.Comma(int64(n)) }

// counted is plain.Count with grouped digits.
func counted(n int, noun string) string {
	_, nouns, _ := strings.Cut(plain.Count(n, noun), " ")
	return figure(n) + " " + nouns
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

var quotedCommand = regexp.MustCompile("`(console [a-z -]+)`")

// withCommands is text as HTML, in which the commands that a message quotes are code.
func withCommands(text string) string {
	return quotedCommand.ReplaceAllString(templ.EscapeString(text), "<code>$1</code>")
}
