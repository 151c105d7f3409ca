package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

// trimmed are the keys where a space around the value can only be a slip.
var trimmed = regexp.MustCompile(`(?i)^(command|(server|http)?url|type|transport|cwd|(disabled|exclude|deny)_?tools|toolFilter\.exclude)$`)

// adjust rewrites the keys of an entry that only its own format knows. Its error skips the server.
type adjust func(s *Server, n *json5.Node) error

// servers reads a section of entries, and returns those that it could read.
func (r *reading) servers(section *json5.Node, project string, adjust adjust) (read []*Server) {
	for _, n := range r.members(section) {
		r.seen[n] = true
		s := &Server{Name: norm.NFC.String(strings.TrimSpace(n.Key)), written: n.Key, Project: project, modes: map[string]config.Mode{}}
		if err := cmp.Or(r.entry(s, n, adjust), r.name(s)); err != nil {
			r.Skipped = append(r.Skipped, Skip{Name: s.Name, Line: n.Line, Reason: err.Error()})
		} else {
			r.Servers, read = append(r.Servers, s), append(read, s)
		}
	}
	return read
}

func (r *reading) entry(s *Server, n *json5.Node, adjust adjust) error {
	if n.Kind != json5.Object {
		return errors.New("a server must be an object with a command or a url")
	}
	eachString(n, nil, func(path []string, value *json5.Node) {
		if trimmed.MatchString(strings.Join(path, ".")) {
			value.Text = strings.TrimSpace(value.Text)
		}
		value.Text = r.translate(s, value.Text)
	})
	if err := cmp.Or(adjust(s, n), r.commonKeys(s, n)); err != nil {
		return err
	}
	entry, warnings, err := config.ParseEntry(n.JSON())
	if problem, ok := errors.AsType[*config.Problem](err); ok {
		return errors.New(problem.Message)
	} else if err != nil {
		return err
	}
	for _, warning := range warnings {
		if !slices.Contains(entry.Warnings(), warning.Message) {
			s.note("%s.", warning.Message)
		}
	}
	s.Entry = entry
	r.chooseTransport(s)
	s.unwrapRemote()
	s.runIn(cmp.Or(s.Project, r.file.Project))
	return nil
}

// name gives the server a name that no earlier one has in any case.
func (r *reading) name(s *Server) error {
	s.Name = cmp.Or(s.Name, config.SuggestName(&s.Entry))
	if other := r.named(s.Name); other != nil {
		if other.Project != s.Project && reflect.DeepEqual(other.Entry, s.Entry) {
			return fmt.Errorf("the project %s lists the same server again", s.Project)
		}
		stem := s.Name
		if s.Project != "" {
			stem += "-" + path.Base(strings.ReplaceAll(s.Project, `\`, "/"))
		}
		s.Name = unique(stem, "-", func(name string) bool { return r.named(name) != nil })
		s.note("It is renamed from %s, a name that another server in the file has.", s.written)
	}
	return config.ValidName(s.Name)
}

// unique returns stem, with a number after it if it is taken.
func unique(stem, separator string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = stem + separator + strconv.Itoa(n)
	}
	return name
}

func (r *reading) chooseTransport(s *Server) {
	e, bare := &s.Entry, r.Format.bareURL
	switch {
	case e.Transport != "":
	case bare == config.StreamableHTTP && strings.HasSuffix(e.URL, "/sse"):
		s.note("Its address ends in /sse, so SSE is tried after Streamable HTTP.")
	case bare == config.SSE && !strings.HasSuffix(e.URL, "/sse"):
		s.note("A url with no transport means SSE in %s. If it does not connect, change the transport.", r.Format.Label)
		fallthrough
	default:
		e.Transport = bare
	}
}

// runIn starts a command where its project would.
func (s *Server) runIn(project string) {
	e := &s.Entry
	if project != "" && e.Command != "" && !filepath.IsAbs(e.Cwd) && !strings.ContainsAny(e.Cwd, "~$:") {
		e.Cwd = filepath.Join(config.Escape(project), e.Cwd)
	}
}
