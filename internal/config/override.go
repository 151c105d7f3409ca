package config

import (
	"cmp"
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
	// keys are those of Path, with a server's field under its canonical ones.
	keys []string
}

// overrideName also matches what was plainly meant as an override, so that it can be refused.
var overrideName = regexp.MustCompile(`(?i)^CONSOLE_+(.*__.*|(?:mcp|mcpServers|tools|audiences|agents|roles|limits|env|model|skills)[_.:].*)$`)

// sizeOverride matches the overrides that say how large the document may be, which hold for it as written too.
var sizeOverride = regexp.MustCompile(`(?i)^CONSOLE_+limits__(servers|document_?bytes)=`)

// OverridesIn picks and sorts the NAME=value pairs that are meant as overrides.
func OverridesIn(environment []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(environment)), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !overrideName.MatchString(name)
	})
}

// ParseWith is Parse with the overrides among an environment's variables in force.
func ParseWith(text []byte, environment []string) (*Document, error) {
	if environment = OverridesIn(environment); len(environment) == 0 {
		return Parse(text)
	}
	sizes := slices.DeleteFunc(slices.Clone(environment), func(pair string) bool { return !sizeOverride.MatchString(pair) })
	if len(sizes) == 0 && plainlyTooLarge(text) {
		return nil, tooLarge(DefaultLimits().DocumentBytes)
	}
	written, err := parseUnder(text, sizes)
	if err != nil {
		return nil, err
	}
	d, err := parseUnder(text, environment)
	if err != nil {
		return nil, err
	}
	for _, s := range d.Servers {
		if own := written.Server(s.Name); own != nil {
			s.Raw = own.Raw
		}
	}
	d.written, written.Overrides = written, nil
	return d, nil
}

// parseUnder reads a text with some overrides, and names the variable behind each mistake of theirs.
func parseUnder(text []byte, environment []string) (*Document, error) {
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
			overrides = append(overrides, Override{strings.Join(keys, "."), name, canonicalKeys(keys)})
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
	}
	d.Overrides = overrides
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
		keys[i] = spell(root, n, keys[i])
		if i == entryDepth && inEntry(keys) {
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
		was, now := o.valueIn(before), o.valueIn(after)
		// Any save of a server moves its secrets to the store, which changes no meaning.
		return was == now || was != nil && now != nil && (was.Equal(now) || len(SecretNames(now.JSON())) > len(SecretNames(was.JSON())))
	})
}
