package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"mcpconsole/internal/json5"
)

// A reader turns nodes into Go values and collects what is wrong with them.
// Its messages name keys and never values, which may be secrets.
type reader struct {
	base               string // prefixes every Problem.Path
	draft              bool
	problems, warnings []Problem
}

func (r *reader) at(n *json5.Node, path, message string) Problem {
	return Problem{Path: strings.Trim(r.base+"."+path, "."), Line: n.Line, Column: n.Column, Message: message}
}

func (r *reader) fail(n *json5.Node, path, format string, args ...any) {
	r.problems = append(r.problems, r.at(n, path, fmt.Sprintf(format, args...)))
}

func (r *reader) warn(n *json5.Node, path, format string, args ...any) {
	r.warnings = append(r.warnings, r.at(n, path, fmt.Sprintf(format, args...)))
}

func (r *reader) misspelt(n *json5.Node, path, meant string) {
	r.fail(n, path, "%q is not a known key; did you mean %q?", path, meant)
	last := &r.problems[len(r.problems)-1]
	last.Unknown, last.Meant = true, meant
}

func (r *reader) ignore(n *json5.Node, path string) {
	r.warn(n, path, "%q is not a known key, and is ignored", path)
	r.warnings[len(r.warnings)-1].Unknown = true
}

func (r *reader) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	return &r.problems[0]
}

// members returns the members of an object that may be absent or null.
func (r *reader) members(n *json5.Node, path string) []*json5.Node {
	if n == nil || n.Kind == json5.Null {
		return nil
	}
	if n.Kind != json5.Object {
		r.fail(n, path, "%s must be an object in braces", path)
		return nil
	}
	return n.Children
}

// text accepts a number or a boolean too, as people write PORT: 8080.
func (r *reader) text(n *json5.Node, path string) string {
	if n.Kind == json5.Null || n.Kind >= json5.Array {
		r.fail(n, path, "%s must be text", path)
	}
	return n.Text
}

// read fills *into from n by its json tags. An absent or null n changes nothing.
func (r *reader) read(n *json5.Node, path string, into any) {
	if n != nil && n.Kind != json5.Null {
		r.decode(n, path, reflect.ValueOf(into).Elem())
	}
}

func (r *reader) decode(n *json5.Node, path string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.decode(n, path, v.Elem())
	case reflect.String:
		v.SetString(canonicalWord(v.Type(), r.text(n, path)))
	case reflect.Bool:
		word := strings.ToLower(n.Text)
		if word != "true" && word != "false" {
			r.fail(n, path, "%s must be true or false", path)
		}
		v.SetBool(word == "true")
	case reflect.Int:
		count, err := strconv.ParseFloat(n.Text, 64)
		switch {
		case err != nil, count < 0, count > math.MaxInt32, count != math.Trunc(count):
			r.fail(n, path, "%s must be a whole number from 0 to %d", path, math.MaxInt32)
		case count > 0: // zero leaves the default
			v.SetInt(int64(count))
		case strings.HasPrefix(path, "limits."):
			r.fail(n, path, "%s must be at least 1", path)
		}
	case reflect.Slice:
		if n.Kind != json5.Array {
			r.fail(n, path, "%s must be a list in square brackets", path)
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Children), len(n.Children)))
		for i, child := range n.Children {
			r.decode(child, fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, child := range r.members(n, path) {
			value := reflect.New(v.Type().Elem()).Elem()
			r.decode(child, path+"."+child.Key, value)
			v.SetMapIndex(reflect.ValueOf(child.Key).Convert(v.Type().Key()), value)
		}
	default:
		r.decodeStruct(n, path, v)
	}
}

func (r *reader) decodeStruct(n *json5.Node, path string, v reflect.Value) {
	keys := keysOf(v.Type())
	for _, child := range r.members(n, path) {
		at := path + "." + child.Key
		if i := slices.Index(keys, child.Key); i >= 0 {
			r.read(child, at, v.Field(i).Addr().Interface())
		} else {
			r.notAmong(child, at, keys)
		}
	}
}

// notAmong refuses a key in a place where only the known ones are safe.
func (r *reader) notAmong(n *json5.Node, path string, known []string) {
	if meant := Nearest(n.Key, known); meant != "" {
		r.misspelt(n, path, meant)
		return
	}
	r.fail(n, path, "%q is not a known key; did you mean one of %s?", path, strings.Join(known, ", "))
}

// keysOf lists a struct's JSON keys in field order.
func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return keys
}
