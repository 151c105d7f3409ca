package foreign

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

type values = map[string]string

func TestEachFormatKeepsItsMeaning(t *testing.T) {
	const at = "https://a.test/mcp"
	remote := func(transport config.Transport, headers values) config.Entry {
		return config.Entry{URL: at, Transport: transport, Headers: headers}
	}
	local := func(env values, args ...string) config.Entry {
		return config.Entry{Command: "run", Transport: config.Stdio, Args: args, Env: env}
	}
	timed := func(e config.Entry, connect, request int) config.Entry {
		e.ConnectionTimeoutMs, e.RequestTimeoutMs = connect, request
		return e
	}
	for _, c := range []struct {
		format, name, text string
		want               config.Entry
	}{
		{"openclaw", "", `{mcp: {servers: {a: {url: "` + at + `", timeout: 20, connect_timeout: 1.5}}}}`, timed(remote(config.SSE, nil), 1500, 20000)},
		{"openclaw", "", `{mcp: {servers: {a: {command: "run", url: "` + at + `", transport: "sse", args: ["${lower}", "${UP}", "$${UP}"]}}}}`, local(nil, "${lower}", "<UP>", "${UP}")},
		{"openclaw", "", `{env: {vars: {UNSET_KEY: "k-1"}}, mcp: {servers: {a: {command: "run", env: {A: {source: "env", provider: "default", id: "TOKEN"}, B: "${UNSET_KEY}"}}}}}`, local(values{"A": "<TOKEN>", "B": "k-1"})},
		{"goclaw", "", `{"mcp": {"callTimeoutSeconds": 5, "servers": {"a": {"transport": "http", "url": "` + at + `", "headers": ["X-Key: a:b"], "allowTools": []}}}}`, timed(remote(config.StreamableHTTP, values{"X-Key": "a:b"}), 0, 5000)},
		{"netclaw", "", `{"McpServers": {"a": {"Command": "run", "arguments": [8080, "${X}"], "EnvironmentVariables": {"K": "v v"}, "GrantCategory": "x", "Url": null}}}`, local(values{"K": "v v"}, "8080", "${X}")},
		{"mcp-config", "", "mcpServers:\n  a:\n    command: run\n    args: [1.10, '${X}']\n    timeout: 900\n", timed(local(nil, "1.10", "<X>"), 900, 0)},
		{"claude-desktop", "claude_desktop_config.json", `{"mcpServers": {"a": {"command": "run", "args": ["echo ${X}"]}}}`, local(nil, "echo ${X}")},
		{"claude-desktop", "claude_desktop_config.json", `{"mcpServers": {"a": {"command": "cmd", "args": ["/c", "npx", "-y", "mcp-remote@1.2", "` + at + `", "9696", "--header", "Authorization:${AUTH}", "--transport", "http-only"], "env": {"AUTH": "Bearer t"}}}}`, remote(config.StreamableHTTP, values{"Authorization": "Bearer t"})},
		{"claude-code", ".mcp.json", `{"mcpServers": {"a": {"command": "run", "args": ["$HOME/x", "${UNSET:-d}"]}}}`, local(nil, "$HOME/x", "d")},
		{"cursor", "/home/.cursor/mcp.json", `{"mcpServers": {"a": {"url": "` + at + `", "headers": {"K": "${env:KEY}"}, "timeout": 5}}}`, remote("", values{"K": "<KEY>"})},
		{"vscode", "", `{"mcp": {"inputs": [{"id": "port", "default": "80"}], "servers": {"a": {"command": "run", "args": ["${input:port}"], "version": "1"}}}}`, local(nil, "80")},
		{"codex", "", "[mcp_servers.a]\nurl = '" + at + "'\nbearer_token_env_var = 'T'\nenv_http_headers = {K = 'KEY'}\nstartup_timeout_sec = 2.5\ntool_timeout_sec = 9", timed(remote(config.StreamableHTTP, values{"Authorization": "Bearer <T>", "K": "<KEY>"}), 2500, 9000)},
		{"codex", "", "[mcp_servers.a]\ncommand = 'run'\nenv_vars = ['K', 'UNSET']\n[mcp_servers.a.env]\nPORT = 1", local(values{"K": "<K>", "UNSET": "", "PORT": "1"})},
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"a": {"url": "` + at + `", "headers": {"K": "$KEY"}, "timeout": 700}}}`, timed(remote(config.SSE, values{"K": "<KEY>"}), 0, 700)},
		{"gemini", "", `{"mcpServers": {"a": {"httpUrl": "` + at + `", "url": "https://old.test"}}}`, remote(config.StreamableHTTP, nil)},
		{"windsurf", "", `{"mcpServers": {"a": {"serverUrl": "` + at + `"}}}`, remote("", nil)},
		{"zed", "", `{"context_servers": {"a": {"command": {"path": "run", "args": ["x"], "env": null}, "settings": {}}}}`, local(nil, "x")},
		{"opencode", "", `{"mcp": {"a": {"type": "local", "command": ["run", "x"], "environment": {"K": "{env:KEY}"}, "timeout": 800}}}`, timed(local(values{"K": "<KEY>"}, "x"), 800, 800)},
		{"opencode", "", `{"mcp": {"timeout": {"startup": 1, "request": 900}, "servers": {"a": {"type": "local", "command": ["run"], "timeout": {"startup": 800}}}}}`, timed(local(nil), 800, 900)},
		{"zed", "", `{"context_server_timeout": 90, "context_servers": {"a": {"command": "run", "remote": false}}}`, timed(local(nil), 0, 90000)},
		{"codex", "", "[mcp_servers.a]\nurl = '" + at + "'\nauth = 'oauth'\nbearer_token_env_var = 'T'", remote(config.StreamableHTTP, values{"Authorization": "Bearer <T>"})},
		{"openclaw", "", `{env: {vars: {UNSET_A: "set"}}, mcp: {servers: {a: {command: "run", args: ["${UNSET_A:-x}", "${UNSET_B:-y}", "${low:-z}"]}}}}`, local(nil, "set", "y", "${low:-z}")},
		{"opencode", "", `{"mcp": {"servers": {"a": {"type": "remote", "url": "` + at + `", "oauth": false}}}}`, remote("", nil)},
		{"mcpServers", "", `{"mcpServers": {"a": {"command": "run", "autoApprove": [], "timeout": 60}}}`, timed(local(nil), 0, 60000)},
	} {
		t.Run(c.format, func(t *testing.T) {
			console, file := open(config.Empty), File{Name: c.name, Text: c.text}
			plan := console.take(file, Choices{})
			equal(t, []any{plan.Format.ID, len(plan.Skipped)}, []any{c.format, 0})
			equal(t, must(console.resolved("a")), c.want)

			again := console.take(file, Choices{})
			equal(t, []any{string(again.Text), len(again.Secrets), again.Servers[0].Status}, []any{string(plan.Text), 0, Unchanged})
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\"mcpServers\": {\n\"Café notes\": {\"command\": \"C:\\\\users\\\\new\\\\run.exe\", \"args\": [\"--dir=D:\\\\temp\\\\\", \"8080\"]}\n}}"
	want := open(config.Empty).take(File{Text: clean}, Choices{}).Text
	mentions(t, string(want), `"C:\\users\\new\\run.exe"`)
	for name, text := range map[string]string{
		"comments":       "// mine\n" + strings.Replace(clean, "]}", "], /* no env */},", 1),
		"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"one backslash":  strings.ReplaceAll(clean, `\\`, `\`),
		"stray spaces":   strings.Replace(clean, `.exe"`, `.exe "`, 1),
		"a number":       strings.Replace(clean, `"8080"`, "8080", 1),
		"decomposed":     strings.Replace(clean, "é notes", "e\u0301 notes ", 1),
		"from a README":  "Add this:\n```json\n" + clean + "\n```\n",
		"without braces": clean[1 : len(clean)-1],
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, string(open(config.Empty).take(must(NewFile("mcp.json", []byte(text))), Choices{}).Text), string(want))
		})
	}
}

func TestUnreadableFilesGiveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"mcpServers\": {\n\"a\": {\"command\": \"x\"}\n\"b\": {}}}":              `line 3, column 1: expected ","`,
		"[mcp_servers.a]\ncommand = canary\n":                                       "line 2",
		"[mcp_servers.a]\ncommand = 'x'\n[mcp_servers.a]\n":                         "line 3",
		"mcpServers:\n  a:\n    command: x\n   args: [canary\n":                     "line 4",
		"{\"mcpServers\":\n{\"caf\xe9\": {}}}":                                      "line 2: the file is not UTF-8",
		"{mcp: {servers: {a: {command: 'x'}}},\ntools: {deny: [{}]}}":               "line 2",
		"{mcp: {servers: {a: {command: 'x'}}},\ntools: {profile: 'minmal'}}":        "line 2",
		"{McpServers: {},\nTools: {AudienceProfiles: {Team: {McpServersMode: 1}}}}": "line 2",
		`{"mcpServers": []}`: "must be an object",
		`{"theme": "dark"}`:  "holds no server",
		" \n":                "empty",
	} {
		file, err := NewFile("", []byte(text))
		if err == nil {
			_, err = Read(file)
		}
		mentions(t, err, want)
		equal(t, []bool{fault.Is(err, fault.Invalid), strings.Contains(fmt.Sprint(err), "canary")}, []bool{true, false})
	}
}

func TestBadServersAreSkippedWithTheirReason(t *testing.T) {
	plan := open(config.Empty).take(File{Text: `{"context_servers": {
		"good": {"command": "run"},
		"extension": {"settings": {}},
		"typo": {"command": "run", "excludeTols": ["x"]},
		"__proto__": {"command": "run"},
		"endless": {"command": "run", "timeout": "Infinity"}}}`}, Choices{})
	equal(t, plan.Added, 1)
	for i, want := range []string{"line 3: a Zed extension", "line 4: \"excludeTols\" is not a known key", "line 5: the name", "line 6: timeout must be a number"} {
		mentions(t, plan.Skipped[i].Why(), want)
	}
}

func TestASecondSectionIsNamed(t *testing.T) {
	source := must(Read(File{Text: `{"mcpServers": {"a": {"command": "run"}}, "servers": {"b": {"command": "run"}}}`}))
	equal(t, len(source.Notes), 1)
	mentions(t, source.Notes, `also has servers under the key "servers"`)
}

func TestValuesThatAreAskedFor(t *testing.T) {
	file := File{Text: `{"inputs": [{"id": "key", "password": true}, {"id": "host"}, {"id": "unused"}],
		"servers": {"a": {"url": "https://${input:host}.test/", "headers": {"K": "Bearer ${input:key}"}}}}`}
	c := open(config.Empty)
	plan := c.take(file, Choices{Answers: values{"key": "canary${X}", "host": "h"}})
	equal(t, must(c.resolved("a")), config.Entry{URL: "https://h.test/", Headers: values{"K": "Bearer canary${X}"}})
	equal(t, []any{len(plan.Inputs), strings.Contains(fmt.Sprint(string(plan.Text), plan.Servers), "canary")}, []any{2, false})

	c = open(config.Empty)
	equal(t, c.take(file, Choices{}).Servers[0].Missing, []string{"a.input.host", "a.input.key"})
	_, err := c.resolved("a")
	mentions(t, err, "${secret:a.input.host} is not set")
}

func TestSecretsOfOthersAreNeitherOverwrittenNorBorrowed(t *testing.T) {
	c := open(`{mcp: {servers: {old: {command: "run", env: {A: "${secret:a.K}", B: "${secret:a.L}"}}}}}`)
	c.secrets = values{"a.K": "theirs", "a.input.key": "left behind"}
	c.take(File{Text: `{"servers": {"a": {"command": "run", "env": {"K": "mine k", "L": "mine l", "M": "${input:key}"}}}}`}, Choices{})
	equal(t, c.secrets, values{"a.K": "theirs", "a.K.2": "mine k", "a.L.2": "mine l", "a.input.key": "left behind"})
	_, err := c.resolved("a")
	mentions(t, err, "a.input.key.2} is not set")
}

func TestProjectsAndCompanions(t *testing.T) {
	folder, write := homeFolder(t)
	folder = filepath.Join(folder, "project")
	c := open(config.Empty)
	c.take(must(Load(write("project/.vscode/mcp.json", `{"servers": {"a": {"command": "./run", "args": ["${workspaceFolder}"]}}}`))), Choices{})
	equal(t, must(c.resolved("a")), config.Entry{Command: "./run", Transport: config.Stdio, Args: []string{folder}, Cwd: folder})

	write("secrets.json", `{"McpServers": {"B": {"Headers": {"Authorization": "ENC:abc"}}}}`)
	netclaw := must(Load(write("netclaw.json", `{"McpServers": {"b": {"Transport": "http", "Url": "https://b.test"}}}`)))
	c.take(netclaw, Choices{Answers: values{"b.Authorization": "Bearer t"}})
	equal(t, must(c.resolved("b")).Headers, values{"Authorization": "Bearer t"})

	plan := c.take(File{Text: `{"mcpServers": {"db": {"command": "one"}, "w": {"url": "https://w.test"}}, "projects": {
		"/srv/shop": {"mcpServers": {"db": {"command": "two"}, "w": {"url": "https://w.test"}, "a": {"command": "other"}}}}}`}, Choices{})
	equal(t, must(c.resolved("db-shop")), config.Entry{Command: "two", Transport: config.Stdio, Cwd: "/srv/shop"})
	equal(t, []any{plan.Added, plan.Skipped[0].Name, plan.Servers[3].Status, c.doc.Server("a").Entry.Command}, []any{3, "w", NameTaken, "./run"})
}

func FuzzImport(f *testing.F) {
	for _, c := range accessCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := Read(File{Text: text})
		if err != nil {
			return
		}
		if plan, err := source.Plan(open(config.Empty).doc, nil, Choices{}); err == nil {
			again := open(string(plan.Text)).take(File{Text: text}, Choices{})
			equal(t, string(again.Text), string(plan.Text))
		}
	})
}
