package config

import (
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
)

// Patch changes some keys of an entry, and leaves the rest.
type Patch struct {
	// Clear lists the keys to unset first. A group such as "oauth" stands for all of its keys.
	Clear []string `json:"clear,omitempty"`
	Set   Entry    `json:"set,omitzero"`
}

// Apply returns a changed copy of e, which must be valid.
func (p *Patch) Apply(e Entry) (Entry, error) {
	e = e.Clone()
	for _, key := range p.Clear {
		within := func(f entryField) bool { return strings.HasPrefix(f.key+".", key+".") }
		if !slices.ContainsFunc(entryFields, within) {
			return e, fault.Field("clear", "an entry has no key %q", key)
		}
		for _, f := range entryFields {
			if within(f) {
				f.of(&e).SetZero()
			}
		}
	}
	for _, f := range entryFields {
		if value := f.of(&p.Set); !isUnset(value) {
			f.of(&e).Set(value)
		}
	}
	return e, e.Validate()
}

// OnlyPins reports whether the patch sets or clears pin, and nothing else.
func (p *Patch) OnlyPins() bool {
	return (p.Set.Pin || len(p.Clear) > 0) && reflect.DeepEqual(p.Set, Entry{Pin: p.Set.Pin}) &&
		!slices.ContainsFunc(p.Clear, func(key string) bool { return key != "pin" })
}

// ValueFields names the entry's env and header values, such as "env.REGION".
func (e *Entry) ValueFields() (fields []string) {
	for _, s := range e.slots() {
		if s.role == roleValue {
			fields = append(fields, s.field)
		}
	}
	return fields
}
