package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/internal/fault"
)

const handWritten = `{
  mcp: {
    servers: {
      // the team's notes
      Notes: {
        type: 'stdio',
        command: 'notes', // pinned
        env: { PORT: 8080, MODE: 'a' },
        blocked_tools: ['drop'],
        owner: 'sam',
      },
      notes__old: { command: 'old', env: ['A=1'] },
    },
  },
  audiences: {
    Team: { servers: ['notes', 'notes__old'], grants: { NOTES: [] }, approval: 'Approval', // careful
      toolOverrides: { 'notes/a': 'deny', notes__old__b: 'deny' } },
  },
  agents: { Scout: { servers: ['notes'] } },
}
`

// edited requires that got is handWritten with just the given replacements.
func edited(t *testing.T, got []byte, err error, replacements ...string) {
	t.Helper()
	equal(t, err, nil)
	equal(t, string(got), strings.NewReplacer(replacements...).Replace(handWritten))
}

func TestPutServerChangesOnlyWhatDiffers(t *testing.T) {
	d := mustParse(t, handWritten)
	put := func(name string, change func(*Entry), replacements ...string) {
		t.Helper()
		e := d.Server(name).Entry.Clone()
		change(&e)
		got, err := PutServer(d.Text, name, e)
		edited(t, got, err, replacements...)
	}
	put("notes", func(e *Entry) { e.Enabled, e.Transport, e.Args = new(true), "", []string{} })
	put("NOTES", func(e *Entry) { e.Env["MODE"] = "b" }, "MODE: 'a'", `MODE: "b"`)
	put("notes", func(e *Entry) { e.ToolFilter.Exclude = nil }, "        blocked_tools: ['drop'],\n", "")
	put("notes", func(e *Entry) { e.ToolFilter.Exclude[0] = "wipe" }, "        blocked_tools: ['drop'],\n", "",
		"'sam',\n", "'sam',\n        toolFilter: {\n          exclude: [\"wipe\"],\n        },\n")
	put("notes", func(e *Entry) { e.Command, e.Transport, e.URL = "", "", "https://a.test" },
		"        type: 'stdio',\n        command: 'notes', // pinned\n", "", "'sam',\n", "'sam',\n        url: \"https://a.test\",\n")
	put("notes__old", func(e *Entry) { e.Env["B"] = "2" }, "['A=1']", `{ A: "1", B: "2" }`)
}

func TestSwitchingOffKeepsAHeldRestriction(t *testing.T) {
	d := mustParse(t, `{mcp: {servers: {a: {command: "x", toolFilter: {include: []}}}}}`)
	e := d.Server("a").Entry.Clone()
	e.Enabled, e.ToolFilter.Exclude = new(false), []string{"b"}
	text, _ := PutServer(d.Text, "a", e)
	mentions(t, mustParse(t, string(text)).Server("a").Problems, "is empty")
}

func TestTheConsolesOwnDocumentStaysJSON(t *testing.T) {
	e := Entry{Command: "x", Transport: Stdio, Args: []string{"<a>"}, Prefix: new(""), Enabled: new(false)}
	text, err := PutServer([]byte(Empty), "my server", e)
	equal(t, err, nil)
	equal(t, json.Valid(text), true)
	equal(t, mustParse(t, string(text)).Server("my server").Entry, e)
	text, _ = RemoveServer(text, "MY SERVER", nil)
	equal(t, string(text), Empty)

	_, err = PutServer(text, "__proto__", e)
	equal(t, fault.From(err).Field, "name")
	_, err = PutServer([]byte("{mcp:"), "a", e)
	mentions(t, err, "line 1, column 6")
	_, err = RemoveServer(text, "a", nil)
	equal(t, fault.Is(err, fault.NotFound), true)
}

func TestRemoveServerNeverWidens(t *testing.T) {
	text, err := RemoveServer([]byte(handWritten), "notes", func(key string, _ Mode) bool { return key != "notes__old__b" })
	equal(t, err, nil)
	p := mustParse(t, string(text)).Policy
	equal(t, p.Agents["scout"].Servers, []string{})
	equal(t, p.Audiences[Team], AudienceRules{
		Mode: "allowlist", Servers: []string{"notes__old"}, Grants: map[string][]string{},
		Approval: ModeAsk, ToolOverrides: map[string]Mode{"notes__old__b": ModeDeny},
	})
}

func TestPutPolicyChangesOnlyWhatDiffers(t *testing.T) {
	d := mustParse(t, handWritten)
	p := d.Policy.Clone()
	got, err := PutPolicy(d.Text, p)
	edited(t, got, err)

	p.Audiences[Team].Grants["notes__old"] = nil
	p.Agents["scout"] = Agent{Servers: []string{}}
	p.Tools.Deny = []string{"a"}
	got, err = PutPolicy(d.Text, p)
	edited(t, got, err, "NOTES: []", "NOTES: [], notes__old: []", "['notes'] } },\n", "[] } },\n  tools: {\n    deny: [\"a\"],\n  },\n")
	equal(t, len(d.Policy.Audiences[Team].Grants), 1)

	p.Tools.Profile = "huge"
	_, err = PutPolicy(d.Text, p)
	mentions(t, err, "tools.profile")
}

func TestFileReplace(t *testing.T) {
	dir := t.TempDir()
	target, link := File{filepath.Join(dir, "real.json")}, File{filepath.Join(dir, "link.json")}
	mode := func() fs.FileMode {
		info, err := os.Stat(target.Path)
		equal(t, err, nil)
		return info.Mode()
	}
	_, err := target.Read()
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	equal(t, fault.Is(target.Replace([]byte("0"), []byte("1")), fault.Conflict), true)
	equal(t, target.Replace(nil, []byte("1")), nil)
	equal(t, mode(), fs.FileMode(0o600))
	equal(t, fault.Is(target.Replace(nil, []byte("2")), fault.Conflict), true)

	equal(t, errors.Join(os.Chmod(target.Path, 0o640), os.Symlink("real.json", link.Path)), nil)
	equal(t, link.Replace([]byte("1"), []byte("2")), nil)
	equal(t, fault.Is(link.Replace([]byte("1"), []byte("3")), fault.Conflict), true)
	text, _ := target.Read()
	equal(t, string(text), "2")
	equal(t, mode(), fs.FileMode(0o640))

	equal(t, os.Truncate(target.Path, maxFileBytes+1), nil)
	_, err = target.Read()
	equal(t, fault.Is(err, fault.Limit), true)
}
