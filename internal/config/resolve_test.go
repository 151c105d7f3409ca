package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func lookupIn(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

func TestResolve(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	// UTF-16, as Windows PowerShell writes it.
	equal(t, os.WriteFile(filepath.Join(dir, "key"), []byte("\xff\xfef\x00r\x00o\x00m\x00-\x00f\x00i\x00l\x00e\x00\r\x00\n\x00"), 0o600), nil)
	d := mustParse(t, `{env: {WHO: "document", NESTED: "${secret:s}!"}}`)
	e := Entry{
		Command: "~/bin/x", RequestTimeoutMs: 50,
		Args: []string{"${WHO}", "${env:WHO}", "${NONE:-${WHO}}", "${NONE:-}", "$${WHO}", "${NESTED}", "--token", "in-args"},
		Env:  map[string]string{"A": "${file:~/key}", "B": "Bearer literal", "DEBUG": "true", "ROOT": "/srv/data", "LD_PRELOAD": "${NONE}"},
	}
	before := e.Clone()
	got, err := d.Resolve("a", e, Sources{
		Getenv: lookupIn(map[string]string{"WHO": "process"}), Secret: lookupIn(map[string]string{"s": "stored${WHO}"}),
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, e, before)
	equal(t, got.Command, dir+"/bin/x")
	equal(t, got.Args, []string{"process", "process", "process", "", "${WHO}", "stored${WHO}!", "--token", "in-args"})
	equal(t, got.Env, map[string]string{"A": "from-file", "B": "Bearer literal", "DEBUG": "true", "ROOT": "/srv/data"})
	equal(t, got.Secrets, []string{"Bearer literal", "from-file", "in-args", "literal", "stored${WHO}"})
	equal(t, []time.Duration{got.ConnectTimeout, got.RequestTimeout}, []time.Duration{30 * time.Second, 50 * time.Millisecond})
}

func TestResolveRefusals(t *testing.T) {
	home, outside := t.TempDir(), t.TempDir()
	equal(t, errors.Join(
		os.WriteFile(filepath.Join(home, "key"), []byte("CANARY"), 0o600),
		os.Symlink(home, filepath.Join(outside, "link")),
		os.WriteFile(filepath.Join(outside, "empty"), []byte("\r\n"), 0o600),
		os.WriteFile(filepath.Join(outside, "huge"), make([]byte, maxValueBytes+1), 0o600),
	), nil)
	d := mustParse(t, `{env: {LOOP: "${LOOP}", SLY: "${CONSOLE_TOKEN}"}}`)
	src := Sources{Home: home, Getenv: lookupIn(map[string]string{"CONSOLE_TOKEN": "CANARY", "TWO": "CANARY\nX: y", "EMPTY": ""})}
	for value, want := range map[string]string{
		"${NONE}":                          "headers.X: ${NONE} is not set",
		"${EMPTY}":                         "${EMPTY} is not set, or is empty",
		"${secret:none}":                   "${secret:none} is not set",
		"${input:key}":                     "${input:key} is not a kind of reference",
		"${LOOP}":                          "circle",
		"${TWO}":                           "line break",
		"${CONSOLE_TOKEN:-CANARY}":         "console's own",
		"${SLY}":                           "console's own",
		"${file:key}":                      "absolute path",
		"${file:" + home + "/key}":         "home folder",
		"${file:" + outside + "/link/key}": "home folder",
		"${file:" + outside + "}":          "not a regular file",
		"${file:" + outside + "/empty}":    "is empty",
		"${file:" + outside + "/huge}":     "over the limit",
	} {
		_, err := d.Resolve("a", Entry{URL: "https://a.test", Headers: map[string]string{"X": value}}, src)
		mentions(t, err, want)
		equal(t, err != nil && strings.Contains(err.Error(), "CANARY"), false)
	}
	_, err := d.Resolve("a", Entry{URL: "${NONE:-nowhere}"}, src)
	mentions(t, err, "url must be a valid address")
}

func TestOAuthDropsTheAuthorizationHeader(t *testing.T) {
	e := Entry{URL: "https://a.test", Auth: AuthOAuth, Headers: map[string]string{"authorization": "${NONE}", "X": "1"}}
	got, err := mustParse(t, Empty).Resolve("a", e, Sources{})
	equal(t, err, nil)
	equal(t, got.Headers, map[string]string{"X": "1"})
}

func TestReferencesAndSecretNames(t *testing.T) {
	e := Entry{URL: "https://${HOST:-${file:/h}}/$${not}", Headers: map[string]string{"X": "${secret:a.X}"}}
	equal(t, e.References(), []Reference{
		{"url", "${HOST}", KindEnv, "HOST", ""}, {"url", "${file:/h}", KindFile, "/h", ""}, {"headers.X", "${secret:a.X}", KindSecret, "a.X", ""},
	})
	d := &Document{Env: map[string]string{"A": "${B}", "B": "${secret:s}${A}"}}
	equal(t, d.References(&Entry{Command: "${A}"}), []Reference{
		{"command", "${A}", KindEnv, "A", ""}, {"command", "${B}", KindEnv, "B", "A"},
		{"command", "${secret:s}", KindSecret, "s", "B"}, {"command", "${A}", KindEnv, "A", "B"},
	})
	names := SecretNames([]byte(`{a: "${secret:one} ${secret:two:-${secret:three}}", b: "\x24{secret:four}"} // ${secret:five}`))
	equal(t, names, slices.Sorted(strings.FieldsSeq("one two three four five")))
}
