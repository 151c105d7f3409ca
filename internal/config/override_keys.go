package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

// namedByUser lists the objects whose keys are not the console's words.
var namedByUser = strings.Fields("servers env headers authorizeParams agents roles grants serverDefaults toolOverrides")

// likenesses make a key and a part of a variable's name comparable, the closest first.
// Such a name may be all capitals, and cannot hold a hyphen or a space.
var likenesses = []func(string) string{
	strings.ToLower,
	func(key string) string { return underscores.Replace(strings.ToLower(key)) },
	fold,
}

var underscores = strings.NewReplacer("-", "_", " ", "_")

// spell finds the key of parent that is meant.
func spell(root, parent *json5.Node, key string) string {
	if parent == nil || parent.Get(key) != nil || parent.Key == "env" {
		return key
	}
	candidates := parent.Children
	if parent.Key == "grants" || parent.Key == "serverDefaults" {
		candidates = slices.Concat(candidates, children(root.Get("mcp", "servers")))
	}
	for _, like := range likenesses {
		if i := slices.IndexFunc(candidates, func(n *json5.Node) bool { return like(n.Key) == like(key) }); i >= 0 {
			return candidates[i].Key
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
		for _, key := range append([]string{f.key}, entryAliases[f.key]...) {
			words = append(words, strings.Split(key, ".")...)
		}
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

// inEntry reports whether keys lead into a server's entry, whose own keys start at entryDepth.
func inEntry(keys []string) bool {
	return len(keys) > entryDepth && keys[0] == "mcp" && keys[1] == "servers"
}

const entryDepth = 3

// fieldAt finds the field that the first of an entry's keys spell, and returns the keys below it.
func fieldAt(keys []string) (f entryField, below []string, known bool) {
	for count := 1; count <= min(2, len(keys)); count++ {
		for spelling, f := range spellings {
			if fold(spelling) == fold(strings.Join(keys[:count], ".")) {
				return f, keys[count:], true
			}
		}
	}
	return f, nil, false
}

// canonicalKeys names an entry's field as an edit writes it.
func canonicalKeys(keys []string) []string {
	if inEntry(keys) {
		if f, below, known := fieldAt(keys[entryDepth:]); known {
			return slices.Concat(keys[:entryDepth], strings.Split(f.key, "."), below)
		}
	}
	return keys
}

// keepOneSpelling removes an entry's other spellings of a field, which would
// be merged with the override and could outweigh it.
func keepOneSpelling(entry *json5.Node, keys []string) {
	f, below, known := fieldAt(keys)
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
		_ = entry.Put(keys[:len(keys)-len(below)], values) // the entry is an object, and text always encodes
	}
}

// valueIn returns what a document has in the override's place, however it spells that.
func (o Override) valueIn(root *json5.Node) *json5.Node {
	n := root
	for i, key := range o.keys {
		if i == entryDepth && inEntry(o.keys) && n != nil {
			written := (&reader{}).entry(n)
			n = &json5.Node{}
			_ = n.Put(nil, written) // an Entry always encodes
		}
		n = n.Get(spell(root, n, key))
	}
	return n
}
