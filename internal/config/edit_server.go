package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// PutServer adds an entry, or changes the keys of an existing one whose meaning
// differs from e. Comments and unknown keys stay. It does not validate e, so
// that a held entry can still be switched off.
func PutServer(text []byte, name string, e Entry) ([]byte, error) {
	e.Transport = e.transport()
	return edit(text, func(root *json5.Node) error {
		n := member(root.Get("mcp", "servers"), name)
		if n == nil {
			if err := ValidName(name); err != nil {
				return err
			}
		} else if name = n.Key; n.Kind == json5.Object {
			return patchEntry(n, &e)
		}
		if e.Transport == Stdio {
			e.Transport = "" // the command says so
		}
		return root.Put([]string{"mcp", "servers", name}, e)
	})
}

func edit(text []byte, change func(root *json5.Node) error) ([]byte, error) {
	edited, err := json5.Edit(text, change)
	return edited, asProblem(err)
}

// member finds a key of an object, exactly if it can and else in any case.
func member(object *json5.Node, key string) *json5.Node {
	if exact := object.Get(key); exact != nil {
		return exact
	}
	for _, n := range children(object) {
		if object.Kind == json5.Object && strings.EqualFold(n.Key, key) {
			return n
		}
	}
	return nil
}

func children(n *json5.Node) []*json5.Node {
	if n == nil {
		return nil
	}
	return n.Children
}

func patchEntry(n *json5.Node, e *Entry) error {
	old, settings := (&reader{}).entry(n), settingsOf(n)
	for _, f := range entryFields {
		was, now := f.of(&old), f.of(e)
		if sameMeaning(f.key, was, now) {
			continue
		}
		implied := isUnset(now) || f.key == "transport" && e.Transport == Stdio
		for _, s := range settings {
			if s.key == f.key && (implied || s.spelling() != f.key) {
				n.Remove(s.path()...)
				if s.group != "" && len(children(n.Get(s.group))) == 0 {
					n.Remove(s.group)
				}
			}
		}
		if implied {
			continue
		}
		path := strings.Split(f.key, ".")
		var err error
		if values, ok := now.Interface().(map[string]string); ok && n.Get(path...) != nil && n.Get(path...).Kind == json5.Object {
			err = patchValues(n.Get(path...), values)
		} else {
			err = n.Put(path, now.Interface())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sameMeaning(key string, was, now reflect.Value) bool {
	if key == "enabled" || key == "sslVerify" { // on unless set
		on := func(v reflect.Value) bool { return v.IsNil() || v.Elem().Bool() }
		return on(was) == on(now)
	}
	return isUnset(was) && isUnset(now) || reflect.DeepEqual(was.Interface(), now.Interface())
}

// patchValues compares by text, so that PORT: 8080 stays a number.
func patchValues(object *json5.Node, values map[string]string) error {
	object.Children = slices.DeleteFunc(object.Children, func(n *json5.Node) bool {
		_, kept := values[n.Key]
		return !kept
	})
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if n := object.Get(key); n == nil || n.Text != values[key] {
			if err := object.Put([]string{key}, values[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// RemoveServer deletes an entry and what audiences and agents say about it. A
// list that this empties stays, since an absent one would mean "all". Only policy
// knows which tools a key of toolOverrides means, so itsOwn picks those.
func RemoveServer(text []byte, name string, itsOwn func(key string, mode Mode) bool) ([]byte, error) {
	return edit(text, func(root *json5.Node) error {
		servers := root.Get("mcp", "servers")
		gone := member(servers, name)
		if gone == nil {
			return fault.New(fault.NotFound, "there is no server named %q", name)
		}
		servers.Remove(gone.Key)
		if member(servers, name) != nil { // its rules also bind a namesake in another case
			return nil
		}
		for _, owner := range slices.Concat(children(root.Get("audiences")), children(root.Get("agents"))) {
			prune(owner.Get("servers"), func(n *json5.Node) bool { return strings.EqualFold(n.Text, name) })
			prune(owner.Get("grants"), func(n *json5.Node) bool { return strings.EqualFold(n.Key, name) })
			prune(owner.Get("serverDefaults"), func(n *json5.Node) bool { return strings.EqualFold(n.Key, name) })
			pruneModes(owner, itsOwn)
		}
		return nil
	})
}

func pruneModes(audience *json5.Node, unwanted func(key string, mode Mode) bool) {
	prune(audience.Get("toolOverrides"), func(rule *json5.Node) bool {
		mode, _ := ParseMode(rule.Text) // a document with a wrong one is not edited
		return unwanted(rule.Key, mode)
	})
}

func prune(n *json5.Node, unwanted func(*json5.Node) bool) {
	if n != nil {
		n.Children = slices.DeleteFunc(n.Children, unwanted)
	}
}
