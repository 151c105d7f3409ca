// Package foreign reads the MCP settings of other programs with the meaning that
// they have there, plans how they join the console's document, and writes the
// document for other programs.
//
// What a source denies stays denied. Where the console cannot say the same
// thing, it says something narrower, with a note.
package foreign

import (
	"fmt"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// File is another program's settings.
type File struct {
	// Name is the file's name or path. It helps to tell the format, and is never opened.
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
	// Format is the ID of a Format, or empty to detect it.
	Format string `json:"format,omitempty"`
	// Project is the folder that the file's commands run in, if it is a project's file.
	Project string `json:"project,omitempty"`
	// Companions hold the rest of the settings: Netclaw's secrets.json, Claude Code's settings.json.
	// One with a Project is about that project's servers alone.
	Companions []File `json:"companions,omitempty"`
	// Included are the files that it names with $include.
	Included []File `json:"included,omitempty"`
}

// Source is what a File holds.
type Source struct {
	Format  *Format
	Servers []*Server
	Skipped []Skip
	Inputs  []*Input
	Notes   []string
	rules   rules
	// skills are folders of SKILL.md files.
	skills []string
}

// Server is an entry in the console's terms. ${input:ID} in it stands for an Input.
type Server struct {
	Name string
	// Project is the folder under which the file lists the server, if any.
	Project string
	Entry   config.Entry
	Notes   []string

	// written is the name that the source's rules use.
	written string
	// stems come before a tool's name in the source's rules. Only a restriction goes by looseStems.
	stems, looseStems []string
	// prefix is the one that the source gave its tools, if it gave one.
	prefix string
	// deny and modes go by patterns of tool names, in any case.
	deny  []string
	modes map[string]config.Mode
	// asked are the IDs of the inputs that it uses.
	asked []string
}

// Skip is a server that is not imported.
type Skip struct {
	Name   string `json:"name"`
	Line   int    `json:"line,omitzero"`
	Reason string `json:"reason"`
}

// Input is a value that the file does not give away.
type Input struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Secret      bool   `json:"secret"`
	// Given is set once there is a value, by an answer or by default.
	Given bool `json:"given"`
	value string
	// known is set if the value came from the file, so nobody is asked.
	known bool
}

// reading is one pass over a file. It keeps its first mistake.
type reading struct {
	Source
	file       File
	root       *json5.Node
	companions []*json5.Node
	// variables are those that the file itself defines.
	variables map[string]string
	// seen are the entries that were read or skipped.
	seen map[*json5.Node]bool
	err  error
}

// Read reads a file. A bad server is skipped; a mistake in the syntax or in an
// access rule is a *fault.Error that gives its line.
func Read(file File) (*Source, error) {
	r := &reading{file: file, variables: map[string]string{}, seen: map[*json5.Node]bool{}}
	var err error
	if r.root, err = parse(file); err != nil {
		return nil, err
	} else if err := file.include(r.root); err != nil {
		return nil, err
	}
	for _, companion := range file.Companions {
		tree, err := parse(companion)
		if err != nil {
			return nil, fault.New(fault.Invalid, "%s: %w", companion.Name, err)
		}
		r.companions = append(r.companions, tree)
	}
	if r.Format, err = formatOf(file, r.root); err != nil {
		return nil, err
	}
	if r.Format.read(r); r.err != nil {
		return nil, r.err
	}
	if len(r.Servers)+len(r.Skipped) == 0 {
		return nil, fault.New(fault.Invalid, "the text holds no server: expected an entry with a command or a url, in a section such as %s", r.Format.section)
	}
	for _, other := range Formats {
		if unread := r.root.Get(strings.Split(other.section, ".")...); slices.ContainsFunc(children(unread), r.unread) {
			r.note("The file also has servers under the key %q, which this format does not read. To get those too, import it again as a format that does.", other.section)
		}
	}
	return &r.Source, nil
}

func (r *reading) unread(n *json5.Node) bool { return isEntry(n) && !r.seen[n] }

func (r *reading) fail(at *json5.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fault.New(fault.Invalid, "%w", &config.Problem{Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)})
	}
}

func (s *Source) note(format string, args ...any) {
	s.Notes = added(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Server) note(format string, args ...any) {
	s.Notes = added(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Server) switchOff(why string) {
	s.Entry.Enabled = new(false)
	s.note("It is switched off, as %s.", why)
}

func (s *Source) named(name string) *Server {
	i := slices.IndexFunc(s.Servers, func(other *Server) bool { return strings.EqualFold(other.Name, name) })
	if i < 0 {
		return nil
	}
	return s.Servers[i]
}

// added appends the items that a list lacks.
func added(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
