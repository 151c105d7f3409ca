package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
)

// adjust rewrites the keys of an entry that only its own format knows. Its error skips the server.
type adjust func(s *Server, n *json5.Node) error

// servers reads a section of entries, and returns those that it could read.
func (r *reading) servers(section *json5.Node, project string, adjust adjust) (read []*Server) {
	for _, n := range r.members(section) {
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
	eachString(n, nil, func(_ []string, value *json5.Node) { value.Text = r.translate(s, value.Text) })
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

// leftOut are the keys that the console has nothing for, with what follows from that.
var leftOut = [][2]string{
	{"envFile", "envFile is not read; add its variables to the server's environment."},
	{"headersHelper", "headersHelper is not run; add the headers that it prints."},
	{"authProviderType", "authProviderType is left out; give the server a header, or sign in to it."},
	{"autoApprove", "autoApprove is left out; the console's own policy says which calls ask first."},
	{"alwaysAllow", "alwaysAllow is left out; the console's own policy says which calls ask first."},
}

func (r *reading) commonKeys(s *Server, n *json5.Node) error {
	if r.Format.ID == own && text(n.Get("scope")) != "" {
		return errors.New("it was added for one session of the other console")
	}
	take(n, "scope", "gallery", "version", "name", "icon", "dev", "required")
	if isKind(n.Get("command"), json5.Array) && len(n.Get("command").Children) > 0 {
		words := slices.Concat(n.Get("command").Children, children(n.Get("args")))
		put(n, words[1:], "args")
		put(n, words[0], "command")
	}
	key, unit := r.Format.timeout, r.Format.unit
	if key == "" && has(n, "autoApprove", "alwaysAllow") { // Cline and its forks
		key, unit = requestKey, second
	}
	for _, left := range leftOut {
		if value := take(n, left[0]); text(value) != "" || len(children(value)) > 0 {
			s.note("%s", left[1])
		}
	}
	if is(take(n, "trust"), "true") && !has(n, "approval") {
		put(n, config.ModeAllow, "approval")
	}
	r.includeLists(s, n)
	r.signIn(n)
	if key != "" && !isKind(n.Get("timeout"), json5.Object) {
		return duration(n, take(n, "timeout"), key, unit)
	}
	return nil
}

// duration stores a timeout in milliseconds, unless the entry has it so already.
func duration(n, value *json5.Node, key string, unit float64) error {
	if !isSet(value) || has(n, key) {
		return nil
	}
	count, err := strconv.ParseFloat(strings.TrimSpace(value.Text), 64)
	if err != nil || !(count >= 0) {
		return fmt.Errorf("%s must be a number", value.Key)
	}
	put(n, int(min(math.Ceil(count*unit), math.MaxInt32)), key)
	return nil
}

var includeKeys = [][]string{
	{"toolFilter", "include"}, {"allowTools"}, {"allowedTools"}, {"allowed_tools"}, {"includeTools"}, {"enabledTools"}, {"enabled_tools"}, {"tools"},
}

// includeLists keeps a list that admits nothing from admitting everything.
func (r *reading) includeLists(s *Server, n *json5.Node) {
	for _, at := range includeKeys {
		list, key := n.Get(at...), strings.Join(at, ".")
		if !isKind(list, json5.Array) || len(list.Children) == 0 && key == "allowTools" { // GoClaw's "all"
			continue
		}
		list.Children = slices.DeleteFunc(list.Children, func(name *json5.Node) bool {
			pattern := r.Format.exact && strings.Contains(name.Text, "*")
			if pattern {
				s.note("%s has %s, which is left out: %s takes no patterns there.", key, name.Text, r.Format.Label)
			}
			return pattern
		})
		if len(list.Children) == 0 {
			n.Remove(at...)
			put(n, []string{"*"}, "toolFilter", "exclude")
			s.note("%s admits no tool, so none is exposed.", key)
		}
	}
}

// signIn keeps the OAuth settings that are about the server, and not about the other client.
func (r *reading) signIn(n *json5.Node) {
	if cursor := n.Get("auth"); isKind(cursor, json5.Object) {
		take(n, "auth")
		put(n, cursor.Get("CLIENT_ID"), "oauth", "clientId")
		put(n, cursor.Get("CLIENT_SECRET"), "oauth", "clientSecret")
		put(n, cursor.Get("scopes"), "oauth", "scopes")
	}
	oauth := n.Get("oauth")
	if r.Format.section == "mcp.servers" {
		return
	} else if !isKind(oauth, json5.Object) || is(oauth.Get("enabled"), "false") {
		take(n, "oauth")
		return
	}
	if scopes := take(oauth, "scopes"); scopes != nil {
		put(oauth, strings.Join(r.list(scopes), " "), "scope")
	}
	take(oauth, "enabled", "callbackPort", "redirectUri")
	if anyCase(n, "headers", "Authorization") == nil && !has(n, "command") {
		put(n, config.AuthOAuth, "auth")
	}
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
		e.Cwd = filepath.Join(escape(project), e.Cwd)
	}
}
