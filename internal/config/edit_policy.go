package config

import (
	"math"
	"slices"

	"mcpconsole/internal/json5"
)

// PutPolicy writes what differs between p and the document's present policy.
// It refuses, with a *Problem, a policy that would not load.
func PutPolicy(text []byte, p Policy) ([]byte, error) {
	d, err := parse(text, policyAlone)
	if err != nil {
		return nil, err
	}
	var was, now json5.Node
	if err := was.Put(nil, d.Policy); err != nil {
		return nil, err
	}
	if err := now.Put(nil, p.withDefaults()); err != nil {
		return nil, err
	}
	edited, err := edit(text, func(root *json5.Node) error { return patch(root, nil, &was, &now) })
	if err != nil {
		return nil, err
	}
	if _, err := parse(edited, policyAlone); err != nil {
		return nil, err
	}
	return edited, nil
}

// policyAlone spares reading the entries, which have no part in the policy.
// Nor has the limit on the text's size, which an override may have raised.
func policyAlone(root *json5.Node) error {
	root.Remove("mcp", "servers")
	root.Remove("limits")
	return root.Put([]string{"limits", "documentBytes"}, math.MaxInt32)
}

// patch applies the difference between two objects to the one at path, which
// may be absent or spelt in another case.
func patch(root *json5.Node, path []string, was, now *json5.Node) error {
	at := func(key string) []string {
		if written := member(root.Get(path...), key); written != nil {
			key = written.Key
		}
		return append(slices.Clip(path), key)
	}
	for _, old := range was.Children {
		if now.Get(old.Key) == nil {
			root.Remove(at(old.Key)...)
		}
	}
	for _, n := range now.Children {
		var err error
		switch old := was.Get(n.Key); {
		case old != nil && old.Equal(n):
		case old != nil && n.Kind == json5.Object:
			err = patch(root, at(n.Key), old, n)
		default:
			err = root.Put(at(n.Key), n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// PolicyEdits names each key that differs between two policies, with its new value.
func PolicyEdits(before, after Policy) []string {
	var was, now json5.Node
	_, _ = was.Put(nil, before), now.Put(nil, after) // both were read from JSON5, so both encode
	return edits("", &was, &now)
}

func edits(path string, was, now *json5.Node) (found []string) {
	for _, old := range children(was) {
		switch {
		case now.Get(old.Key) != nil:
		case old.Kind == json5.Object && len(old.Children) > 0 && !namesItems(path):
			found = append(found, edits(path+old.Key+".", old, nil)...)
		default:
			found = append(found, path+old.Key+" removed")
		}
	}
	for _, n := range children(now) {
		switch old := was.Get(n.Key); {
		case old != nil && old.Equal(n):
		case n.Kind == json5.Object && (old != nil || !namesItems(path)):
			found = append(found, edits(path+n.Key+".", old, n)...)
		default:
			found = append(found, path+n.Key+" to "+string(n.JSON()))
		}
	}
	return found
}

// namesItems reports whether the keys under a path come and go whole.
func namesItems(path string) bool { return path == "agents." || path == "roles." }
