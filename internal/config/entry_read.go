package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
)

// ParseEntry reads one entry object, in any accepted spelling, and returns it
// with its warnings. The error is a *Problem.
func ParseEntry(text []byte) (Entry, []Problem, error) { return (&reader{}).parseEntry(text) }

// ParseDraft is ParseEntry for an entry that may hold masks. It leaves Validate
// to whoever knows what they stand for.
func ParseDraft(text []byte) (Entry, []Problem, error) {
	return (&reader{draft: true}).parseEntry(text)
}

func (r *reader) parseEntry(text []byte) (Entry, []Problem, error) {
	n, err := parseObject(text)
	if err != nil {
		return Entry{}, nil, err
	}
	e := r.entry(n)
	return e, r.warnings, r.err()
}

// entry reads as much of n as it can, so that a held entry can still be shown.
func (r *reader) entry(n *json5.Node) Entry {
	var e Entry
	if n.Kind != json5.Object {
		r.fail(n, "", "a server must be an object with a command or a url")
		return e
	}
	places := map[string]*json5.Node{}
	for _, s := range settingsOf(n) {
		if s.key == "" {
			r.unknownSetting(s)
		} else if s.node.Kind != json5.Null {
			r.merge(s, &e, r.setting(s))
			places[s.key] = s.node
		}
	}
	if e.Auth = strings.ToLower(e.Auth); e.Auth == "none" {
		e.Auth = ""
	}
	e.Transport = e.transport()
	if err := e.Validate(); err != nil && len(r.problems) == 0 && !r.draft {
		field := fault.From(err).Field
		outer, inner, _ := strings.Cut(field, ".")
		r.fail(cmp.Or(places[field], places[outer].Get(inner), places[outer], n), field, "%s", err)
	}
	for _, warning := range e.Warnings() {
		r.warn(n, "", "%s", warning)
	}
	return e
}

func (r *reader) unknownSetting(s setting) {
	n, path := s.node, s.spelling()
	meant := cmp.Or(entryHints[fold(path)], Nearest(n.Key, keysUnder[s.group]))
	switch {
	case path == "toolFilter", path == "tool_filter", path == "oauth" && n.Kind != json5.Bool, path == "codex":
		r.members(n, path)
	case n.Key == IncludeKey:
		r.fail(n, path, noIncludes)
	case fold(s.group) == "toolfilter":
		r.notAmong(n, path, keysUnder[s.group])
	case slices.Contains([]string{"timeout", "connecttimeout"}, fold(path)):
		r.warn(n, path, "%q is ignored, as its unit differs between products; use requestTimeoutMs or connectionTimeoutMs", path)
	case meant != "" && meant != n.Key:
		r.misspelt(n, path, meant)
	case restrictsTools(n.Key):
		r.misspelt(n, path, "toolFilter")
	default:
		r.ignore(n, path)
	}
}

// setting returns an entry that holds s alone.
func (r *reader) setting(s setting) *Entry {
	e, path := &Entry{}, s.spelling()
	switch {
	case s.key == "env" && s.node.Kind == json5.Array:
		e.Env = r.lines(s.node, path, "=")
	case s.key == "headers" && s.node.Kind == json5.Array:
		e.Headers = r.lines(s.node, path, ":")
	default:
		r.decode(s.node, path, s.of(e))
	}
	if path == "disabled" {
		*e.Enabled = !*e.Enabled
	}
	// An empty allowTools is GoClaw's way to say "all"; elsewhere it may mean "none".
	if s.key == keyInclude && s.node.Kind == json5.Array && len(s.node.Children) == 0 && fold(path) != "allowtools" {
		r.fail(s.node, path, "%s is empty: remove it to expose every tool, or exclude \"*\" to expose none", path)
	}
	return e
}

// lines reads GoClaw's lists of "KEY=value" and "Name: value".
func (r *reader) lines(n *json5.Node, path, separator string) map[string]string {
	values := map[string]string{}
	for _, line := range n.Children {
		name, value, ok := strings.Cut(line.Text, separator)
		name = strings.TrimSpace(name)
		if _, repeated := values[name]; !ok || repeated {
			r.fail(line, path, "each line of %s must read NAME%svalue, with a name of its own", path, separator)
			continue
		}
		if separator == ":" {
			value = strings.TrimSpace(value)
		}
		values[name] = value
	}
	return values
}

// merge adds one setting to e. Where two spellings disagree about a
// restriction, the narrower reading holds.
func (r *reader) merge(s setting, e, added *Entry) {
	have, got := s.of(e), s.of(added)
	switch {
	case isUnset(got), reflect.DeepEqual(have.Interface(), got.Interface()):
	case isUnset(have), s.spelling() == "instruction":
		have.Set(got)
	case s.key == "instruction":
	case s.key == "enabled":
		e.Enabled = new(false)
	case s.key == "approval" && choice(added.Approval, modes...) == "" && choice(e.Approval, modes...) == "":
		e.Approval = Stricter(e.Approval, added.Approval)
	case s.key == keyExclude:
		have.Set(reflect.AppendSlice(have, got))
	case s.key == keyInclude:
		if both := glob.Intersect(e.ToolFilter.Include, added.ToolFilter.Include); len(both) > 0 {
			e.ToolFilter.Include = both
			return
		}
		fallthrough
	default:
		r.fail(s.node, s.spelling(), "%s contradicts another spelling of %s; keep one of them", s.spelling(), s.key)
	}
}

func isUnset(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}
