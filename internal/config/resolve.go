package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
)

// maxValueBytes bounds a referenced file, and any value once it is expanded.
const maxValueBytes = 1 << 20

var (
	errMissing = errors.New("is not set, or is empty")
	pathFields = []string{"command", "args", "cwd", "caCert", "clientCert", "clientKey"}
)

// UnsetSecretError is in the chain of an error about a secret that the store lacks.
type UnsetSecretError struct{ Name string }

func (UnsetSecretError) Error() string { return errMissing.Error() }

// Sources are where references get their values.
type Sources struct {
	Getenv func(string) (string, bool)
	Secret func(name string) (string, bool)
	// Home is the console's home folder, which ${file:} may not read.
	Home string
}

// OwnSources reads this process's environment, and the stored secrets that are given.
func OwnSources(home string, secrets map[string]string) Sources {
	return Sources{Getenv: os.LookupEnv, Home: home, Secret: func(name string) (string, bool) {
		value, ok := secrets[name]
		return value, ok
	}}
}

// Resolve makes an entry ready to connect. Its error is a *fault.Error that
// names the field and the reference, and never a value.
func (d *Document) Resolve(name string, e Entry, src Sources) (*Resolved, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	e = e.Clone()
	e.Transport = e.transport()
	maps.DeleteFunc(e.Env, func(key, _ string) bool { return hookName.MatchString(key) })
	maps.DeleteFunc(e.Headers, func(key, _ string) bool { return e.ignoresHeader(key) })

	x := &expander{src: src, env: d.Env, variables: map[string]string{}}
	for _, s := range e.slots() {
		x.slot = s
		value, err := x.expand(s.value, 0)
		if err != nil {
			return nil, fault.Field(s.field, "%s: %w", s.field, err)
		}
		if slices.Contains(pathFields, s.field) {
			value = expandTilde(value)
		}
		s.set(value)
	}
	if err := e.validate(func(string) bool { return false }); err != nil {
		return nil, err
	}
	for _, s := range e.slots() {
		x.secrets = append(x.secrets, s.secretValues()...)
	}
	slices.Sort(x.secrets)
	return &Resolved{
		Entry: e, Name: name, Secrets: slices.Compact(x.secrets),
		ConnectTimeout: cmp.Or(time.Duration(e.ConnectionTimeoutMs)*time.Millisecond, d.ConnectTimeout),
		RequestTimeout: cmp.Or(time.Duration(e.RequestTimeoutMs)*time.Millisecond, d.RequestTimeout),
	}, nil
}

// An expander replaces references, and notes the secrets that pass through it.
type expander struct {
	src       Sources
	env       map[string]string
	variables map[string]string // env's values, once expanded
	slot      slot
	secrets   []string
}

func (x *expander) expand(value string, depth int) (string, error) {
	if depth > maxNesting {
		return "", fmt.Errorf("its references go round in a circle, or nest deeper than the limit of %d", maxNesting)
	}
	var out strings.Builder
	for _, p := range splitReferences(value) {
		text := p.text
		if p.isReference {
			var err error
			if text, err = x.reference(p, depth); err != nil {
				return "", err
			}
		}
		if out.WriteString(text); out.Len() > maxValueBytes {
			return "", fmt.Errorf("the value is over %d bytes", maxValueBytes)
		}
	}
	return out.String(), nil
}

func (x *expander) reference(p part, depth int) (string, error) {
	value, err := x.lookup(p)
	if source, ok := x.env[p.name]; ok && p.kind == KindEnv && errors.Is(err, errMissing) && source != "" {
		if value, ok = x.variables[p.name]; !ok {
			if value, err = x.expand(source, depth+1); err != nil {
				return "", err
			}
			x.variables[p.name] = value
		}
		err = nil
	}
	if p.hasFallback && (errors.Is(err, errMissing) || errors.Is(err, os.ErrNotExist)) {
		return x.expand(p.fallback, depth+1)
	}
	if p.kind == KindSecret && errors.Is(err, errMissing) {
		err = UnsetSecretError{p.name}
	}
	if err != nil {
		return "", fmt.Errorf("%s %w", p.label(), err)
	}
	if p.kind != KindEnv || x.slot.role >= roleValue || isSecretName(p.name) {
		x.secrets = append(x.secrets, slot{role: roleValue, name: p.name, value: value}.secretValues()...)
	}
	return value, nil
}

func (x *expander) lookup(p part) (string, error) {
	get := x.src.Secret
	switch p.kind {
	case "":
		return "", errors.New("is not a kind of reference that the console knows; use ${VAR}, ${secret:NAME} or ${file:PATH}, or $${ for the text itself")
	case KindFile:
		return readReferenced(expandTilde(p.name), x.src.Home)
	case KindEnv:
		if get = x.src.Getenv; strings.HasPrefix(strings.ToUpper(p.name), "CONSOLE_") {
			return "", errors.New("is one of the console's own settings, which servers are never given")
		}
	}
	if get != nil {
		if value, _ := get(p.name); value != "" {
			return value, nil
		}
	}
	return "", errMissing
}

func readReferenced(path, home string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", errors.New("needs an absolute path")
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	// A process's files under /proc hold its environment, and so the console's key.
	if Within(path, home) || Within(path, "/proc") {
		return "", errors.New("is in the console's home folder or in /proc, which servers are never given")
	}
	data, err := ReadRegular(path, maxValueBytes)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	text, err := plain.Decode(data)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if text = strings.TrimRight(text, "\r\n"); text == "" {
		return "", errMissing
	}
	return text, nil
}

// Within reports whether a path is below a folder. It compares by identity, which sees through links and letter case.
func Within(path, folder string) bool {
	want, err := os.Stat(folder)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && os.SameFile(parent, want) {
			return true
		}
	}
	return false
}

func expandTilde(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}
