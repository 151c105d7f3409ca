package config

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// maxPasteBytes is far more than any README's snippet.
const maxPasteBytes = 1 << 20

var (
	codeFence   = regexp.MustCompile("(?s)```(?:[\\w-]*[ \t]*\r?\n)?(.*?)(?:```|$)")
	leadComment = regexp.MustCompile(`^(?s:\s*(?://[^\n]*|/\*.*?\*/))*\s*`)
	leadKey     = regexp.MustCompile(`^("[^"\n]*"|'[^'\n]*'|\w+)\s*:\s*[\[{"']`)
	loneURL     = regexp.MustCompile(`^[A-Za-z][\w+.-]*://\S*$`)
	bareHost    = regexp.MustCompile(`^(localhost|[\d.]+):\d+(/\S*)?$|^([a-z\d-]+\.)+[a-z]{2,}(:\d+)?/\S*$`)
)

// Draft is a server read from pasted text, with a name to suggest.
type Draft struct {
	Name     string
	Entry    Entry
	Warnings []string
}

// ParsePaste reads a URL, a command line or a README's JSON snippet. Its error
// is a *fault.Error.
func ParsePaste(text string) ([]Draft, error) {
	if len(text) > maxPasteBytes {
		return nil, fault.New(fault.Limit, "the text is over the limit of %d MB", maxPasteBytes>>20)
	}
	if m := codeFence.FindStringSubmatch(text); m != nil {
		text = m[1]
	}
	// Copying from a web page brings no-break spaces along.
	text = strings.Trim(strings.ReplaceAll(text, "\u00A0", " "), " \t\r\n\uFEFF")
	if inner := strings.Trim(text, "`"); text == "`"+inner+"`" {
		text = inner
	}
	switch body := text[len(leadComment.FindString(text)):]; {
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		return pasteJSON(text, "")
	case leadKey.MatchString(body):
		return pasteJSON("{"+text+"\n}", "")
	case loneURL.MatchString(text):
		return draftOf("", Entry{URL: text})
	case bareHost.MatchString(text):
		return nil, fault.Field("url", "start the address with https:// or http://")
	}
	return pasteCommand(strings.TrimPrefix(text, "$ "))
}

func draftOf(name string, e Entry) ([]Draft, error) {
	e.Transport = e.transport()
	if err := e.Validate(); err != nil {
		return nil, err
	}
	return []Draft{{cmp.Or(name, suggestName(&e)), e, e.Warnings()}}, nil
}

// pasteJSON gives name, if there is one, to an entry that has none.
func pasteJSON(text, name string) ([]Draft, error) {
	root, err := parseObject([]byte(text))
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w", err)
	}
	entries := []*json5.Node{root}
	if !isEntry(root) {
		entries = cmp.Or(root.Get("mcpServers"), root.Get("mcp", "servers"), root.Get("servers"), root.Get("context_servers"), root).Children
	}
	if !slices.ContainsFunc(entries, isEntry) {
		return nil, fault.New(fault.Invalid, "the snippet holds no server: expected an entry with a command or a url")
	}
	var drafts []Draft
	for _, n := range entries {
		r := &reader{}
		d := Draft{Entry: r.entry(n)}
		d.Name = cmp.Or(strings.TrimSpace(n.Key), name, suggestName(&d.Entry))
		if err := errors.Join(ValidName(d.Name), r.err()); err != nil {
			return nil, fault.New(fault.Invalid, "server %q: %w", d.Name, err)
		}
		for _, warning := range r.warnings {
			d.Warnings = append(d.Warnings, warning.Message)
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

func isEntry(n *json5.Node) bool {
	return slices.ContainsFunc(n.Children, func(c *json5.Node) bool {
		return c.Kind != json5.Object && (spellings[c.Key].key == "command" || spellings[c.Key].key == "url")
	})
}
