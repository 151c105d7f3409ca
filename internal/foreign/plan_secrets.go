package foreign

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/config"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

var (
	secretReference = regexp.MustCompile(`\$?\$\{secret:([^{}]+)\}`)
	notInSecretName = regexp.MustCompile(`[^\w.-]`)
)

// mapStrings returns a copy of e with each of its strings changed.
func mapStrings(e config.Entry, change func(path []string, text string) string) (changed config.Entry) {
	// An Entry always encodes, and changing strings keeps its shape.
	var tree json5.Node
	_ = tree.Put(nil, e)
	eachString(&tree, nil, func(path []string, n *json5.Node) { n.Text = change(path, n.Text) })
	_ = json.Unmarshal(tree.JSON(), &changed)
	return changed
}

func replaceIn(e config.Entry, pattern *regexp.Regexp, replace func(inside string) string) config.Entry {
	return mapStrings(e, func(_ []string, text string) string { return replaceReferences(pattern, text, replace) })
}

// fillIn takes the answers, and writes out those that are no secret.
func (s *Source) fillIn(server *Server, answers map[string]string) {
	server.Entry = replaceIn(server.Entry, inputReference, func(id string) string {
		if input := s.input(id); input != nil {
			input.value = cmp.Or(answers[id], input.value)
			if input.Given = input.value != ""; input.Given && !input.Secret {
				server.asked = added(server.asked, id)
				return config.Escape(input.value)
			}
		}
		return "${input:" + id + "}"
	})
}

// connection is the part of an entry that tells one server from another, with its secrets blanked.
func connection(e config.Entry) config.Entry {
	e, _ = config.Entry{Command: e.Command, Args: e.Args, Env: e.Env, URL: e.URL, Headers: e.Headers}.ExtractSecrets("", nil)
	blank := func(string) string { return "" }
	return replaceIn(replaceIn(e, secretReference, blank), inputReference, blank)
}

// hideSecrets returns the entry as the document gets it, and describes it in row.
func (p *planner) hideSecrets(n *newcomer, row *Planned) config.Entry {
	row.Reads = n.Entry.References()
	row.show(replaceIn(n.Entry, inputReference, func(id string) string {
		if input := p.source.input(id); input != nil && input.Given {
			return config.Mask
		}
		return "${input:" + id + "}"
	}))
	entry, literals := n.Entry.ExtractSecrets(n.Name, nil)
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(literals)) {
		names[name] = p.store(n, name, literals[name])
	}
	entry = replaceIn(entry, secretReference, func(name string) string { return "${secret:" + cmp.Or(names[name], name) + "}" })

	inputs := map[string]string{}
	entry = replaceIn(entry, inputReference, func(id string) string {
		input := p.source.input(id)
		if input == nil {
			return "${input:" + id + "}"
		}
		if inputs[id] == "" {
			inputs[id] = p.store(n, inputSecret(n.Name, id), input.value)
			if n.asked = added(n.asked, id); !input.Given {
				row.Missing = append(row.Missing, inputs[id])
			}
		}
		return "${secret:" + inputs[id] + "}"
	})
	for _, id := range n.asked {
		if input := p.source.input(id); !input.known && !slices.Contains(p.Inputs, input) {
			p.Inputs = append(p.Inputs, input)
		}
	}
	return entry
}

// inputSecret is a name that `console secrets set` accepts.
func inputSecret(server, id string) string {
	name := "input." + notInSecretName.ReplaceAllString(strings.TrimPrefix(id, server+"."), "-")
	return policy.NaturalPrefix(server) + "." + name[:min(len(name), 150)]
}

// store plans to keep a value under a name that overwrites no secret, borrows
// none, and fills no reference that the document has already.
func (p *planner) store(n *newcomer, stem, value string) string {
	name := unique(stem, ".", func(name string) bool {
		old, taken := p.stored[name]
		return taken && (old != value || value == "") || slices.Contains(p.referenced, name)
	})
	if p.stored[name] = value; value != "" {
		p.Secrets = append(p.Secrets, Secret{name, n.as.Key(), value})
	}
	return name
}
