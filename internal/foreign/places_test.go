package foreign

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// homeFolder makes an empty one, and returns a way to write files in it.
func homeFolder(t *testing.T) (folder string, write func(name, text string) string) {
	folder = t.TempDir()
	t.Setenv("HOME", folder)
	return folder, func(name, text string) string {
		path := filepath.Join(folder, name)
		equal(t, os.MkdirAll(filepath.Dir(path), 0o700), nil)
		equal(t, os.WriteFile(path, []byte(text), 0o600), nil)
		return path
	}
}

func TestIncludedFilesBringTheirRules(t *testing.T) {
	_, write := homeFolder(t)
	write("claw/parts/servers.json5", `{a: {command: "x"}}`)
	write("claw/parts/tools.json5", `{$include: "more.json5", deny: ["a__rm"]}`)
	write("claw/parts/more.json5", `{deny: ["a__cp"]}`)
	const main = `{mcp: {servers: {$include: ["./parts/servers.json5"]}}, tools: {$include: "./parts/tools.json5"}, channels: {$include: "absent.json5"}}`
	c := open(config.Empty)
	c.take(must(Load(write("claw/openclaw.json", main))), Choices{})
	equal(t, []policy.Verdict{c.decide("", "a", "ls"), c.decide("", "a", "rm"), c.decide("", "a", "cp")}, []policy.Verdict{policy.Allow, policy.Deny, policy.Deny})

	_, err := Read(File{Text: main})
	mentions(t, err, "did not come with this one")
	write("outside.json5", `{}`)
	_, err = Read(must(Load(write("claw/openclaw.json", `{$include: "../outside.json5"}`))))
	mentions(t, err, "did not come with this one")
	_, err = Read(must(Load(write("claw/openclaw.json", `{$include: "openclaw.json"}`))))
	equal(t, err.Error(), `$include "openclaw.json": the files include each other, or more than the limit of 100`)
}

func TestClaudeCodeSettingsOfUserAndProjectBothHold(t *testing.T) {
	home, write := homeFolder(t)
	write(".claude/settings.json", `{"permissions": {"deny": ["mcp__*__rm"]}}`)
	write("shop/.claude/settings.local.json", `{"permissions": {"deny": ["mcp__*__cp"]}}`)
	c := open(config.Empty)
	c.take(must(Load(write("shop/.mcp.json", `{"mcpServers": {"a": {"command": "x"}}}`))), Choices{})
	c.take(must(Load(write(".claude.json", `{"mcpServers": {"own": {"command": "x"}}, "projects": {`+strconv.Quote(filepath.Join(home, "shop"))+`: {"mcpServers": {"b": {"command": "x"}}}}}`))), Choices{})
	for _, server := range []string{"a", "b"} {
		equal(t, []policy.Verdict{c.decide("", server, "ls"), c.decide("", server, "rm"), c.decide("", server, "cp")}, []policy.Verdict{policy.Allow, policy.Deny, policy.Deny})
	}
	equal(t, c.decide("", "own", "cp"), policy.Allow)
}

func TestSkillFoldersAreImported(t *testing.T) {
	home, write := homeFolder(t)
	c := open(`{skills: {paths: ["old"]}}`)
	c.take(must(Load(write("mcp-config.yaml", "mcpServers:\n  a:\n    command: x\nskills:\n  paths: [~/all, near]\n"))), Choices{})
	equal(t, c.doc.Skills.Paths, []string{"old", "~/all", filepath.Join(home, "near")})
}
