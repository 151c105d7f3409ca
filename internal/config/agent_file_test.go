package config

import (
	"path/filepath"
	"strings"
	"testing"
)

const sampleAgentFile = `# servers of one agent
defaults: &slow
  timeout: 45000
mcpServers:
  browser:
    <<: *slow
    command: browse
    args: [--version, 1.10, 007, True, "a b"]
    env:
      PORT: 8080
    disabled: true
    config:
      instruction: |
        Opens pages.
      toolBlacklist:
        - "eval*"
  search:
    type: http
    url: https://search.example/mcp?key=${KEY}
`

func TestAgentFileInItsUsualForms(t *testing.T) {
	for _, text := range []string{
		sampleAgentFile, "\uFEFF" + strings.ReplaceAll(sampleAgentFile, "\n", "\r\n"), "%YAML 1.2\n---\n" + sampleAgentFile + "...\n",
		strings.Replace(sampleAgentFile, "mcpServers", "mcp_servers", 1),
	} {
		file, err := ParseAgentFile("/a/mcp-config.yaml", []byte(text))
		if err != nil {
			t.Fatalf("%v in %q", err, text)
		}
		equal(t, file.Servers[0].Entry, Entry{
			Command: "browse", Args: []string{"--version", "1.10", "007", "True", "a b"}, Env: map[string]string{"PORT": "8080"}, Transport: Stdio,
			Enabled: new(false), ConnectionTimeoutMs: 45000, Instruction: "Opens pages.\n", ToolFilter: ToolFilter{Exclude: []string{"eval*"}},
		})
		equal(t, file.Servers[1].Entry, Entry{URL: "https://search.example/mcp?key=${KEY}", Transport: StreamableHTTP})
		if written, fromFile := WrittenName(file.Servers[0].Name); written != "browser" || !fromFile || ValidName(file.Servers[0].Name) == nil {
			t.Errorf("the document could have a server named %q", file.Servers[0].Name)
		}
	}
}

func TestAgentFileMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "empty",
		"- a":                                 "must be an object",
		"\xff\xfem\x00":                       "UTF-8",
		"other: 1":                            "no mcpServers",
		"mcpserver: {}":                       `did you mean "mcpServers"`,
		"mcpServers: {}\nmcp_servers: {}":     "line 2, column 1: mcp_servers repeats",
		"mcpServers: {}\nblocked_tools: [a]":  "not read here",
		"mcpServers: {}\n---\nmcpServers: {}": "second YAML document",
		"mcpServers:\n  a: {}\n  a: {}":       "line 3",
		"mcpServers:\n  a: {exclude: [*_x]}":  "put quotes",
		"mcpServers:\n  a: !secret hunter2":   "tags are not read",
		"mcpServers:\n  a:\n\ttoken: hunter2": "line 3 is indented with a tab",
		"```yaml\nmcpServers: {}\n```":        "Markdown fence",
		"mcpServers:\n  a:\n    command:\u00a0x\n    args: []": "line 3 has a no-break space",
		"mcpServers: &a\n  a: *a":                              "too deeply",
		"mcpServers: " + strings.Repeat("[", 300):              "too deeply",
	} {
		if _, err := ParseAgentFile("/a", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
	file, err := ParseAgentFile("/a", []byte("mcpServers:\n  good: {command: x}\n  bad:\n    command: x\n    config:\n      toolBlaklist: [a]\n"))
	if err != nil || len(file.Servers[0].Problems) > 0 || len(file.Servers[1].Problems) == 0 || file.Servers[1].Problems[0].Line != 6 {
		t.Errorf("only the bad entry should be held, at its line: %v", err)
	}
}

func TestAgentFilePaths(t *testing.T) {
	d, err := Parse([]byte(`{mcp: {configFilePath: "all.yaml"}, agents: {a: {dir: "x/../d", workspace: "w"}, few: {servers: []}}}`))
	equal(t, err, nil)
	in := func(parts ...string) string { return filepath.Join(append([]string{"home"}, parts...)...) }
	equal(t, d.AgentFilePaths("home", "a"), []string{in("d", agentFileName), in("w", agentFileName), in("all.yaml")})
	equal(t, d.AgentFilePaths("home", "few"), []string{in("agents", "few", agentFileName)})
}
