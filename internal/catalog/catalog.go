// Package catalog lists the servers that Add server offers ready-made: the MCP
// project's reference servers, and those that vendors publish themselves.
package catalog

import (
	"cmp"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// Item is one server of the catalog.
type Item struct {
	// ID is also the name suggested for the server.
	ID, Title, Group, Summary string
	// Icon names one of the pages' icons.
	Icon string
	// Publisher is who publishes the code, and Source where to read it.
	Publisher, Source string
	// Needs says what must be installed.
	Needs  string
	Fields []Field
	// entry has <ID> where a field's value goes.
	entry config.Entry
}

// Field is a value that an Item asks for.
type Field struct {
	ID, Label, Hint, Example string
	// Default is used if the field is left empty. Without one, the field is required.
	Default string
	Choices []string
	Secret  bool
}

// Find returns the item with an ID.
func Find(id string) (*Item, error) {
	i := slices.IndexFunc(Items, func(item *Item) bool { return item.ID == id })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "The catalog has no server named %q.", id)
	}
	return Items[i], nil
}

// Command is the command line or the URL, with <ID> in place of each field.
func (item *Item) Command() string {
	return strings.Join(append([]string{cmp.Or(item.entry.Command, item.entry.URL)}, item.entry.Args...), " ")
}

// Entry fills in the fields. plain lists the values that are no secret.
func (item *Item) Entry(valueOf func(field string) string) (e config.Entry, plain []string, err error) {
	var pairs, secrets []string
	for _, f := range item.Fields {
		value := cmp.Or(strings.TrimSpace(valueOf(f.ID)), f.Default)
		switch mark := "<" + f.ID + ">"; {
		case value == "":
			return e, nil, fault.Field(f.ID, "This server needs it.")
		case f.Choices != nil && !slices.Contains(f.Choices, value):
			return e, nil, fault.Field(f.ID, "Choose one of %s.", strings.Join(f.Choices, ", "))
		case f.Secret:
			pairs, secrets = append(pairs, mark, value), append(secrets, mark)
		default:
			pairs = append(pairs, mark+"/", strings.TrimRight(value, "/")+"/", mark, value)
		}
	}
	e, fill := item.entry.Clone(), strings.NewReplacer(pairs...).Replace
	e.URL = fill(e.URL)
	for i, arg := range e.Args {
		e.Args[i] = fill(arg)
	}
	for name, value := range e.Headers {
		e.Headers[name] = fill(value)
	}
	for name, value := range e.Env {
		if e.Env[name] = fill(value); !slices.Contains(secrets, value) {
			plain = append(plain, "env."+name)
		}
	}
	return e, plain, nil
}
