package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/rank"
	"mcpconsole/internal/schema"
	"mcpconsole/internal/wire"
)

// library is an index arranged for finding things by name or by meaning. It is
// built when first needed, for all sessions; each sees it through its view.
type library struct {
	// usable is what a model can use: tools, skill files and servers' prompts.
	usable []*entry
	// skills is what a person can load: skill files and servers' prompts.
	skills []*entry
	// ranking has the positions of usable.
	ranking func() *rank.Index
}

// entry is a tool or a skill, under the name that the meta-tools give it.
type entry struct {
	*item
	name string
	// prompt is set for a prompt, and replacement if a skill file has its name.
	prompt      bool
	replacement *item
	checker     func() *schema.Checker
}

func (ix *index) buildLibrary() *library {
	l, taken := &library{}, map[string]bool{}
	for _, it := range ix.tools.items {
		// Skills lead to the prompts, so the two tools that do are left out.
		if !it.utility || isResourceTool(it.key) {
			l.usable = append(l.usable, &entry{item: it, name: it.exposed})
		}
	}
	for _, it := range ix.prompts.items {
		e := &entry{item: it, name: it.exposed, prompt: true}
		if l.skills = append(l.skills, e); it.skill != nil {
			continue
		}
		if name := it.offer.SkillName(it.key); !taken[name] {
			e.name, e.replacement, taken[name] = name, ix.prompts.byName[skillPrefix+policy.Separator+name], true
		}
		l.usable = append(l.usable, e)
	}
	for _, e := range l.usable {
		e.checker = sync.OnceValue(func() *schema.Checker { return schema.Compile(e.inputSchema()) })
	}
	l.ranking = sync.OnceValue(func() *rank.Index {
		tools := make([]rank.Tool, len(l.usable))
		for i, e := range l.usable {
			tools[i] = rank.Describe(e.offer.Name, e.offer.purpose(), e.definition.With("inputSchema", e.inputSchema()))
		}
		return rank.New(tools)
	})
	return l
}

// purpose is what a server is for: in the admin's words, or else its own.
func (o *offer) purpose() string { return cmp.Or(o.Entry.Instruction, o.catalog.Instructions) }

func (e *entry) description() string {
	if e.skill != nil {
		return e.skill.Description
	}
	return e.definition.Text("description")
}

func (e *entry) inputSchema() wire.Raw {
	if e.prompt {
		return schemaOf(e.arguments())
	}
	return e.definition.Get("inputSchema")
}

func (v *view) shows(e *entry) bool {
	return v.lists(e.item) && (e.replacement == nil || !v.lists(e.replacement))
}

// lookUp returns what the session could mean by a name. A full name beats a
// bare one, the same case beats another, and a file beats a prompt.
func (v *view) lookUp(entries []*entry, name string) (found []*entry) {
	same := func(a, b string) bool { return a == b }
	qualified := func(e *entry, equal func(a, b string) bool) bool {
		server, bare := name[:min(len(name), len(e.offer.Name))], name[min(len(name), len(e.offer.Name)):]
		return strings.EqualFold(server, e.offer.Name) && (equal(bare, "/"+e.key) || equal(bare, policy.Separator+e.key))
	}
	for _, equal := range []func(a, b string) bool{same, strings.EqualFold} {
		for _, means := range []func(*entry) bool{
			func(e *entry) bool { return equal(e.name, name) },
			func(e *entry) bool { return equal(e.key, name) || qualified(e, equal) },
		} {
			for _, e := range entries {
				if means(e) && v.shows(e) {
					found = append(found, e)
				}
			}
			if slices.ContainsFunc(found, func(e *entry) bool { return e.skill != nil }) {
				found = slices.DeleteFunc(found, func(e *entry) bool { return e.prompt && e.skill == nil })
			}
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func ambiguity(name string, candidates []*entry) string {
	names := make([]string, len(candidates))
	for i, e := range candidates {
		names[i] = e.name
	}
	return fmt.Sprintf("%q could mean several things. Give one of these names: %s.", plain.Line(name, maxQuotedName), plain.Cut(strings.Join(names, ", "), 4000))
}

// search returns the best of what the session may use: anywhere, or on one server.
func (v *view) search(query string, only *offer, limit int) []*entry {
	l := v.library()
	var found []*entry
	for _, i := range l.ranking().Search(query, limit, func(i int) bool { return cmp.Or(only, l.usable[i].offer) == l.usable[i].offer && v.shows(l.usable[i]) }) {
		found = append(found, l.usable[i])
	}
	return found
}
