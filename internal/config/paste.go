package config

import (
	"cmp"
	"regexp"
	"strings"

	"mcpconsole/internal/fault"
)

// maxLineBytes is far more than any README's command.
const maxLineBytes = 1 << 20

var (
	loneURL  = regexp.MustCompile(`^[A-Za-z][\w+.-]*://\S*$`)
	bareHost = regexp.MustCompile(`^(localhost|[\d.]+):\d+(/\S*)?$|^([a-z\d-]+\.)+[a-z]{2,}(:\d+)?/\S*$`)
)

// Draft is a server read from pasted text, with a name to suggest.
type Draft struct {
	Name     string
	Entry    Entry
	Warnings []string
}

// ParseLine reads a URL or a command line, also one of "claude mcp add". Its
// error is a *fault.Error.
func ParseLine(text string) (Draft, error) {
	if len(text) > maxLineBytes {
		return Draft{}, fault.New(fault.Limit, "the text is over the limit of %d MB", maxLineBytes>>20)
	}
	text = strings.TrimSpace(text)
	if inner := strings.Trim(text, "`"); text == "`"+inner+"`" {
		text = inner
	}
	switch {
	case loneURL.MatchString(text):
		return draftOf("", Entry{URL: text})
	case LacksScheme(text):
		return Draft{}, ErrNoScheme
	}
	return pasteCommand(strings.TrimPrefix(text, "$ "))
}

// ErrNoScheme refuses a text of which LacksScheme holds.
var ErrNoScheme = fault.Field("url", "start the address with https:// or http://")

// LacksScheme reports whether a text looks like a URL with its start left out.
func LacksScheme(text string) bool { return bareHost.MatchString(text) }

func draftOf(name string, e Entry) (Draft, error) {
	e.Transport = e.transport()
	if err := e.Validate(); err != nil {
		return Draft{}, err
	}
	return Draft{cmp.Or(name, SuggestName(&e)), e, e.Warnings()}, nil
}
