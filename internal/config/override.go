package config

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

// Override is a field of the document that an environment variable sets.
type Override struct {
	// Path is dotted, in the document's spelling.
	Path     string `json:"path"`
	Variable string `json:"variable"`
	keys     []string
}

// overrideName also matches what was plainly meant as an override, so that it can be refused.
var overrideName = regexp.MustCompile(`(?i)^CONSOLE_+(.*__.*|(?:mcp|mcpServers|tools|audiences|agents|roles|limits|env|model|skills)[_.:].*)$`)

// namedByUser lists the objects whose keys are not the console's words.
var namedByUser = strings.Fields("servers env headers authorizeParams agents roles grants serverDefaults toolOverrides")

// OverridesIn picks and sorts the NAME=value pairs that are meant as overrides.
func OverridesIn(environment []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(environment)), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !overrideName.MatchString(name)
	})
}

// ParseWith is Parse with the overrides among an environment's variables in force.
func ParseWith(text []byte, environment []string) (*Document, error) {
	written, err := Parse(text)
	environment = OverridesIn(environment)
	if err != nil || len(environment) == 0 {
		return written, err
	}
	// A node that an override made has a negative line, which says which one did.
	var overrides []Override
	blame := func(p *Problem) (overridden bool) {
		if overridden = p.Line < 0; overridden {
			p.Message, p.Line, p.Column = overrides[-p.Line-1].Variable+": "+p.Message, 0, 0
		}
		return overridden
	}
	d, err := parse(text, func(root *json5.Node) error {
		for i, pair := range environment {
			name, value, _ := strings.Cut(pair, "=")
			keys, err := override(root, strings.Split(overrideName.FindStringSubmatch(name)[1], "__"), value, -i-1)
			if err != "" {
				return &Problem{Message: name + ": " + err}
			}
			overrides = append(overrides, Override{strings.Join(keys, "."), name, keys})
		}
		return nil
	})
	if p, placed := err.(*Problem); placed { //nolint:errorlint // parse wraps nothing
		blame(p)
	}
	if err != nil {
		return nil, err
	}
	for i := range d.Warnings {
		if p := &d.Warnings[i]; blame(p) && p.Unknown {
			return nil, p
		}
	}
	for _, s := range d.Servers {
		for i := range s.Problems {
			blame(&s.Problems[i])
		}
		for i := range s.Warnings {
			if p := &s.Warnings[i]; blame(p) && p.Unknown {
				s.Problems = append(s.Problems, *p)
			}
		}
		if own := written.Server(s.Name); own != nil {
			s.Raw = own.Raw
		}
	}
	d.Overrides, d.written = overrides, written
	return d, nil
}

// override stores value at keys, and returns them as the document spells them, or a complaint.
func override(root *json5.Node, keys []string, value string, line int) ([]string, string) {
	if len(keys) < 2 || slices.Contains(keys, "") {
		return nil, "join the keys with two underscores, as in CONSOLE_mcp__servers__NAME__enabled"
	}
	if fold(keys[0]) == "mcpservers" { // Netclaw's name for the section
		keys = append([]string{"mcp", "servers"}, keys[1:]...)
	}
	n := root
	for i := range keys {
		keys[i] = spell(n, keys[i])
		if i == 3 && keys[0] == "mcp" && keys[1] == "servers" {
			keepOneSpelling(n, keys[i:])
		}
		if n.Kind != json5.Object && n.Kind != json5.Null {
			return nil, n.Key + " has no keys; give its whole value"
		}
		child := n.Get(keys[i])
		if child == nil || i == len(keys)-1 {
			// Of two spellings of a timeout the later holds, so the override goes last.
			n.Remove(keys[i])
			child = &json5.Node{Key: keys[i], Line: line}
			n.Kind, n.Children = json5.Object, append(n.Children, child)
		}
		n = child
	}
	n.Kind, n.Text = json5.String, value
	parent := keys[len(keys)-2]
	if parsed, err := json5.Parse([]byte(value)); err == nil && parsed.Kind >= json5.Array && parent != "env" && parent != "headers" {
		n.Kind, n.Text, n.Children = parsed.Kind, "", parsed.Children
		for open := slices.Clone(n.Children); len(open) > 0; open = append(open[1:], open[0].Children...) {
			open[0].Line = line
		}
	}
	return keys, ""
}

// spell finds the key that is meant. A variable's name may be all capitals, and cannot hold a hyphen or a space.
func spell(parent *json5.Node, key string) string {
	if parent.Get(key) != nil || parent.Key == "env" {
		return key
	}
	for _, n := range parent.Children {
		if fold(n.Key) == fold(key) {
			return n.Key
		}
	}
	if slices.Contains(namedByUser, parent.Key) {
		return key
	}
	return cmp.Or(vocabulary[fold(key)], key)
}

var vocabulary = func() map[string]string {
	words := strings.Fields("mcp model skills paths limits tools audiences agents roles personal team public configFilePath " +
		"connectTimeoutSeconds callTimeoutSeconds sessionIdleTtlMs approvalTimeoutMs")
	for _, f := range entryFields {
		words = append(words, strings.Split(f.key, ".")...)
	}
	for open := []reflect.Type{reflect.TypeFor[Policy](), reflect.TypeFor[Limits](), reflect.TypeFor[Model]()}; len(open) > 0; open = open[1:] {
		if t := open[0]; t.Kind() == reflect.Map {
			open = append(open, t.Elem())
		} else if t.Kind() == reflect.Struct {
			words = append(words, keysOf(t)...)
			for field := range t.Fields() {
				open = append(open, field.Type)
			}
		}
	}
	byFold := map[string]string{}
	for _, word := range words {
		byFold[fold(word)] = word
	}
	return byFold
}()

// keepOneSpelling removes an entry's other spellings of a field, which would
// be merged with the override and could outweigh it.
func keepOneSpelling(entry *json5.Node, keys []string) {
	f, known := spellings[keys[0]]
	for _, candidate := range slices.Sorted(maps.Keys(spellings)) {
		if !known && fold(candidate) == fold(strings.Join(keys[:min(2, len(keys))], ".")) {
			f, known = spellings[candidate], true
		}
	}
	if !known || entry.Kind != json5.Object {
		return
	}
	was := (&reader{}).entry(entry)
	for _, s := range settingsOf(entry) {
		if s.key == f.key {
			entry.Remove(s.path()...)
		}
	}
	if values, ok := f.of(&was).Interface().(map[string]string); ok && len(values) > 0 {
		_ = entry.Put(keys[:1+strings.Count(f.key, ".")], values) // the entry is an object, and text always encodes
	}
}

// Written returns the document without its overrides. Edits start from that.
func (d *Document) Written() *Document { return cmp.Or(d.written, d) }

// Overridden returns the overrides at a path, above it or below it.
func (d *Document) Overridden(keys ...string) (found []Override) {
	for _, o := range d.Overrides {
		if shared := min(len(keys), len(o.keys)); slices.EqualFunc(keys[:shared], o.keys[:shared], strings.EqualFold) {
			found = append(found, o)
		}
	}
	return found
}

// OverridesOf returns the overrides of one server.
func (d *Document) OverridesOf(server string) []Override {
	return d.Overridden("mcp", "servers", server)
}

// Overruled returns the overrides under which an edited text has changed the document.
func (d *Document) Overruled(edited []byte) []Override {
	if len(d.Overrides) == 0 {
		return nil
	}
	before, _ := json5.Parse(d.Text)
	after, _ := json5.Parse(edited)
	return slices.DeleteFunc(slices.Clone(d.Overrides), func(o Override) bool {
		was, now := before.Get(o.keys...), after.Get(o.keys...)
		// Any save of a server moves its secrets to the store, which changes no meaning.
		return was == now || was != nil && now != nil && (was.Equal(now) || len(SecretNames(now.JSON())) > len(SecretNames(was.JSON())))
	})
}
