package foreign

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// Pasted is what the box in Add server was given.
type Pasted struct {
	Drafts []config.Draft
	// More is set if the text holds more than one form can: several servers, or rules about them.
	More bool
}

// ParsePaste reads a URL, a command line, or a snippet in any format that Read
// knows. Its error is a *fault.Error.
func ParsePaste(text string) (Pasted, error) {
	file, name := File{Text: text}, ""
	if syntaxOf(file) == noSyntax {
		line := strings.TrimSpace(tidy(text))
		if _, fenced, ok := strings.Cut(line, "```"); ok {
			line, _, _ = strings.Cut(fenced, "```")
		}
		if name, file.Text = addJSON(line); file.Text == "" {
			return pasteLine(line)
		}
	}
	source, err := Read(file)
	if err != nil {
		return Pasted{}, err
	}
	if len(source.Servers) == 0 {
		return Pasted{}, fault.New(fault.Invalid, "server %q: %s", cmp.Or(source.Skipped[0].Name, name), source.Skipped[0].Reason)
	}
	pasted := Pasted{More: len(source.Servers) > 1}
	for _, s := range source.Servers {
		if s.written == "" && config.ValidName(name) == nil {
			s.Name = name
		}
		s.Notes = added(s.Notes, source.Notes...)
		for _, skipped := range source.Skipped {
			s.note("%s is left out: %s.", skipped.Name, skipped.Reason)
		}
		g := s.gate(source.rules.tools...)
		s.limitTo(g.allow, "the snippet's tools section")
		s.deny = added(s.deny, g.deny...)
		if len(s.modes)+len(s.deny) > 0 || !reflect.DeepEqual(source.rules, rules{tools: source.rules.tools}) {
			pasted.More = true
			s.note("The snippet has access rules, which this form cannot hold in full. Import it to carry them over.")
		}
		s.Entry = replaceIn(s.Entry, inputReference, func(id string) string {
			if input := source.input(id); input != nil && input.value != "" {
				return config.Escape(input.value)
			}
			return "${input:" + id + "}"
		})
		pasted.Drafts = append(pasted.Drafts, s.draft())
	}
	return pasted, nil
}

func (s *Server) draft() config.Draft {
	s.Entry.ToolFilter.Exclude = added(s.Entry.ToolFilter.Exclude, s.deny...)
	return config.Draft{Name: s.Name, Entry: s.Entry, Warnings: append(s.Notes, s.Entry.Warnings()...)}
}

func pasteLine(line string) (Pasted, error) {
	draft, err := config.ParseLine(line)
	if err != nil {
		return Pasted{}, err
	}
	s := &Server{Name: draft.Name, Entry: draft.Entry}
	s.unwrapRemote()
	return Pasted{Drafts: []config.Draft{s.draft()}}, nil
}

// addJSON finds the name and the entry in "claude mcp add-json NAME JSON".
func addJSON(line string) (name, entry string) {
	words, _ := config.SplitCommand(strings.TrimPrefix(line, "$ "))
	i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "{") })
	if i <= 3 || words[1] != "mcp" || words[2] != "add-json" {
		return "", ""
	}
	return words[i-1], words[i]
}
