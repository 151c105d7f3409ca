package config

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpconsole/internal/json5"
)

// FuzzReferences checks that escaped text stays as it is, and that expanding reads nothing that a preview would not name.
func FuzzReferences(f *testing.F) {
	f.Add("a${A}$${B}${C:-${secret:s:-x}}${env:D}${")
	f.Add("$$${A}}${NESTED}")
	f.Fuzz(func(t *testing.T, value string) {
		if strings.Contains(value, "file:") {
			return // it would read the files of whoever runs this
		}
		var read []string
		get := func(name string) (string, bool) {
			read = append(read, name)
			return map[string]string{"A": "${never}", "s": "hunter2"}[name], true
		}
		d := &Document{Env: map[string]string{"NESTED": "${secret:s}${NESTED2:-}"}}
		x := &expander{src: Sources{Getenv: get, Secret: get}, env: d.Env, variables: map[string]string{}}
		if got, err := x.expand(strings.ReplaceAll(value, "${", "$${"), 0); got != value || err != nil || read != nil {
			t.Fatalf("escaped, it became %q (%v), and read %q", got, err, read)
		}
		_, _ = x.expand(value, 0)
		named := d.References(&Entry{Command: value})
		for _, name := range read {
			if !slices.ContainsFunc(named, func(r Reference) bool { return r.Name == name }) {
				t.Fatalf("it read %q, and names only %+v", name, named)
			}
		}
	})
}

// FuzzCommandLine checks that any words, and whatever a line splits into, survive being joined.
func FuzzCommandLine(f *testing.F) {
	f.Add(`npx -y "a b" 'c'\''d' C:\dir\ $HOME \` + "\n" + ` x # comment`)
	f.Fuzz(func(t *testing.T, line string) {
		split, _ := SplitCommand(line)
		for _, words := range [][]string{split, strings.Split(line, ",")} {
			if again, err := SplitCommand(JoinCommand(words)); err != nil || !slices.Equal(again, words) {
				t.Fatalf("%q came back as %q (%v)", words, again, err)
			}
		}
	})
}

// FuzzYAML checks that an agent's file is read or has a Problem, and that its values, written as JSON, are read the same.
func FuzzYAML(f *testing.F) {
	f.Add("base: &b {command: npx}\nmcpServers:\n  a:\n    <<: *b\n    args: [1.10, \"x\", !!str 7]\n    instruction: |\n      text\n    env:\n      - K=v\n")
	f.Add("? a\n: b\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseAgentFile("mcp-config.yaml", []byte(text)); err != nil && !errors.As(err, new(*Problem)) {
			t.Fatalf("%v has no place", err)
		}
		root, err := ParseYAML([]byte(text))
		if err != nil {
			return
		}
		if _, err := json5.Parse(root.JSON()); err != nil {
			t.Fatalf("it was read as %s: %v", root.JSON(), err)
		}
		if again, err := ParseYAML(root.JSON()); err != nil || !again.Equal(root) {
			t.Fatalf("%s was read again as %v (%v)", root.JSON(), again, err)
		}
	})
}

// FuzzConceal checks that any text comes back byte for byte.
func FuzzConceal(f *testing.F) {
	f.Add(handWritten)
	f.Add(leaky)
	f.Add(`{env: {A: "••••12••••"}} // token: "•••"`)
	f.Add("{env: {TOKEN: \"a-long-secret\"}} // •a-long-secret•••a-long-secret")
	f.Add("••\xe2\xa2•n:\"•\xe2\xa2•\"\t")
	f.Fuzz(func(t *testing.T, text string) {
		c := concealed(text)
		if back, err := c.Reveal(c.Text); err != nil || string(back) != text || strings.Count(c.Text, "\n") != strings.Count(text, "\n") {
			t.Fatalf("shown as %q, it came back as %q (%v)", c.Text, back, err)
		}
	})
}

// FuzzNoSecretIsShown puts a secret with any ending in each place that is known to hold one.
func FuzzNoSecretIsShown(f *testing.F) {
	f.Add("Head", "/+=&é", uint8(0), "")
	f.Add("", `"'\`, uint8(3), "]")
	f.Add(" ", "", uint8(3), "0")
	f.Fuzz(func(t *testing.T, head, tail string, place uint8, damage string) {
		const core = "hunter2hunter2"
		secret := "k" + head + core + tail
		if !utf8.ValidString(secret) || strings.Contains(secret, "${") || strings.Contains(damage, core) || isHarmless("", secret) {
			return
		}
		entries := []Entry{
			{Command: "x", Env: map[string]string{"REGION": secret}},
			{URL: "https://h.test", Headers: map[string]string{"X-Team": secret}},
			{Command: "x", Args: []string{"--api-key", secret}},
			{Command: "x", Args: []string{"--token=" + secret}},
		}
		entry := entries[int(place)%len(entries)]
		text, _ := json.Marshal(map[string]any{"mcp": map[string]any{"servers": map[string]Entry{"s": entry}}})
		masked, _ := json.Marshal(entry.Masked())
		text = append(text, damage...)
		for _, shown := range []string{string(MaskText(text)), concealed(string(text)).Text, string(masked), entry.Target()} {
			if strings.Contains(shown, core) {
				t.Fatalf("%s is shown as %s", text, shown)
			}
		}
		if back, err := entry.Masked().Unmasked(entry); err != nil || !reflect.DeepEqual(back, entry) {
			t.Fatalf("%+v came back as %+v (%v)", entry, back, err)
		}
	})
}

// FuzzOverrides sets any variable over a document. It is refused by its name or is in force, and the text stays as written.
func FuzzOverrides(f *testing.F) {
	const text = `{mcp: {servers: {"my wiki": {command: "x", disabled: true, env: ["A=1"], toolFilter: {include: ["a"]}}}}, tools: {deny: ["b"]}}`
	f.Add("mcp__servers__my_wiki__enabled", "true")
	f.Add("McpServers__new", `{url: "http://127.0.0.1", headers: {A: "b"}}`)
	f.Add("tools__deny", `["c", {}]`)
	f.Add("limits__servers", "0")
	f.Fuzz(func(t *testing.T, keys, value string) {
		if strings.Contains(keys, "=") {
			return
		}
		d, err := ParseWith([]byte(text), []string{"CONSOLE_" + keys + "=" + value})
		if err != nil && !strings.Contains(err.Error(), "CONSOLE_"+keys) || err == nil && string(d.Text) != text {
			t.Fatalf("got %v", err)
		}
	})
}
