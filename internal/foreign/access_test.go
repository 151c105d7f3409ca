package foreign

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/policy"
)

// Each want reads "VERDICT server/tool" or "VERDICT server/tool for WHO".
var accessCases = []struct {
	name, into, text string
	want             []string
}{
	{"OpenClaw numbers prefixes in the file's order", "", `{mcp: {servers: {"Outlook Graph": {command: "x"}, "outlook.graph": {command: "x"}}},
		tools: {deny: ["outlook-graph-2__Send*", "outlook-graph__get-mail", "exec"]}}`,
		[]string{"deny outlook.graph/send_mail", "allow Outlook Graph/send_mail", "deny Outlook Graph/get.mail", "allow outlook.graph/get.mail"}},
	{"a skipped server still takes its number", "", `{mcp: {servers: {"a b": {}, "a.b": {command: "x"}}}, tools: {deny: ["a-b-2__rm"]}}`,
		[]string{"deny a.b/rm", "allow a.b/ls"}},
	{"OpenClaw's allow list", `{mcp: {servers: {old: {command: "x"}}}}`, `{mcp: {servers: {a: {command: "x", toolFilter: {include: ["read_*", "rm"]}}, b: {command: "x"}}}, tools: {allow: ["A__read_file", "a__ls"]}}`,
		[]string{"allow a/read_file", "deny a/read_dir", "deny a/rm", "deny a/ls", "deny b/ls", "allow old/rm"}},
	{"the minimal profile", "", `{mcp: {servers: {a: {command: "x"}, b: {command: "x"}}}, tools: {profile: "minimal", alsoAllow: ["b__*"]}}`,
		[]string{"deny a/ls", "allow b/ls"}},
	{"groups and patterns", `{mcp: {servers: {old: {command: "x"}}}}`, `{mcp: {servers: {a: {command: "x"}}}, tools: {allow: ["group:plugins"], deny: ["*__rm_*", "a__tool-3d"], byProvider: {p: {deny: ["a__cp"]}}}}`,
		[]string{"deny a/rm_all", "deny a/3d", "deny a/cp", "allow a/ls", "allow old/rm_all"}},
	{"OpenClaw's agents and sandbox", "", `{mcp: {servers: {a: {command: "x"}, b: {command: "x", codex: {defaultToolsApprovalMode: "prompt"}}}}, tools: {sandbox: {tools: {allow: ["a__*"]}}},
		agents: {defaults: {sandbox: {mode: "non-main"}}, list: [{id: "main", tools: {deny: ["a__rm"]}}, {id: "Helper", tools: {allow: ["a__ls", "b__ls"]}}]}}`,
		[]string{"deny a/rm", "ask b/ls", "allow a/ls for agent=helper", "deny a/cp for agent=helper", "deny b/ls for agent=helper"}},
	{"a sandbox that cannot be turned on", `{mcp: {servers: {old: {command: "x"}}}}`, `{mcp: {servers: {a: {command: "x"}}}, agents: {defaults: {sandbox: {mode: "all"}}}}`,
		[]string{"deny a/ls", "allow old/ls"}},
	{"a prefix that is taken brings no rights along", `{mcp: {servers: {"a b": {command: "x"}}}, tools: {allow: ["a-b__*"]}}`, `{"mcpServers": {"a-b": {"command": "x"}}}`,
		[]string{"deny a-b/ls", "allow a b/ls"}},
	{"Netclaw's audiences", "", `{"McpServers": {"m": {"Command": "x"}, "n": {"Command": "x"}, "o": {"Command": "x"}}, "Tools": {"AudienceProfiles": {
		"Personal": {"McpServerToolGrants": {"n": []}, "ApprovalPolicy": {"DefaultMode": "auto", "McpServerDefaults": {"M": "Approval"}, "ToolOverrides": {"m/rm": "Deny", "m__ls": "Auto", "mcp:n/rm": "Deny"}}},
		"Team": {"AllowedMcpServers": ["m", "n"], "McpServerToolGrants": {"m": ["ls", "r*"], "n": []}, "ApprovalPolicy": {"DefaultMode": "Approval"}},
		"Public": {"AllowedMcpServers": ["*", "o"], "ApprovalPolicy": {"DefaultMode": "Deny"}}}}}`,
		[]string{"deny m/rm", "allow m/ls", "ask m/cp", "allow n/rm", "ask n/rm for guarded", "ask m/ls for team", "deny m/rm for team", "deny n/ls for team", "deny o/ls for team", "deny o/ls for public", "deny m/ls for public"}},
	{"Netclaw closes what the document leaves open", `{audiences: {team: {mode: "all"}}}`, `{"McpServers": {"m": {"Command": "x"}, "n": {"Command": "x"}}, "Tools": {"AudienceProfiles": {"Personal": {"McpServersMode": "Allowlist", "AllowedMcpServers": ["n"]}}}}`,
		[]string{"deny m/ls", "allow n/ls", "deny n/ls for team"}},
	{"Auto lifts none of the document's modes", `{audiences: {personal: {approval: "ask", toolOverrides: {"*__rm": "deny"}}}}`,
		`{"McpServers": {"m": {"Command": "x"}}, "Tools": {"AudienceProfiles": {"Personal": {"ApprovalPolicy": {"McpServerDefaults": {"m": "Auto"}, "ToolOverrides": {"m/rm": "Approval", "m/ls": "Auto"}}}}}}`,
		[]string{"deny m/rm", "ask m/ls", "ask m/cp"}},
	{"GoClaw's names and roles", `{mcp: {servers: {old: {command: "x"}}}, audiences: {team: {mode: "all"}}}`, `{"mcp": {"servers": {"git": {"command": "x", "allowTools": [], "denyTools": ["rm"]}, "git_hub": {"command": "x"}, "p": {"command": "x", "allowTools": ["r*"]}}},
		"roles": {"owner": {"tools": "*"}, "user": {"tools": ["read", "mcp_git_hub_ls", "mcp_git_log", "mcp_git_*"]}, "guest": {"tools": []}}}`,
		[]string{"allow git/cp", "deny git/rm", "deny p/rm", "allow git_hub/ls for role=user", "allow git/log for role=user", "deny git/hub_ls for role=user", "deny git/cp for role=user", "deny old/ls for role=user", "deny git/log for role=guest"}},
	{"GoClaw's owner, and a role that exists", `{roles: {user: {audience: "personal", tools: ["old__*"]}}}`, `{"mcp": {"servers": {"a": {"command": "x"}}}, "roles": {"owner": {"tools": ["mcp_a_ls"]}, "user": {"tools": "*"}}}`,
		[]string{"allow a/ls", "deny a/rm", "deny a/ls for role=user"}},
	{"GoClaw's master switch", "", `{"mcp": {"enabled": false, "servers": {"a": {"enabled": true, "command": "x"}}}}`, []string{"deny a/ls"}},
	{"Codex", "", "[mcp_servers.a]\ncommand = 'x'\nenabled_tools = []\n[mcp_servers.b]\ncommand = 'x'\ndisabled_tools = ['rm']\ntools.cp.approval_mode = 'prompt'",
		[]string{"deny a/ls", "deny b/rm", "ask b/cp", "allow b/ls"}},
	{"Gemini CLI", "", `{"mcp": {"excluded": ["c"]}, "tools": {"exclude": ["a__cp", "mv"]}, "mcpServers": {"a": {"command": "x", "trust": true, "excludeTools": ["rm"]}, "b": {"command": "x", "includeTools": []}, "c": {"command": "x"}}}`,
		[]string{"allow a/ls for guarded", "deny a/rm", "deny a/cp", "deny a/mv", "deny b/ls", "deny c/ls", "deny a/ls for team"}},
	{"trust and autoApprove lift nothing", `{audiences: {personal: {approval: "ask"}}}`, `{"mcpServers": {"a": {"command": "x", "trust": true}, "b": {"command": "x", "autoApprove": ["ls"], "disabledTools": [" rm "]}}}`,
		[]string{"ask a/ls", "ask b/ls", "ask b/cp", "deny b/rm"}},
	{"Claude Code", "", `{"permissions": {"deny": ["mcp__a__rm", "mcp__b", "Bash(rm *)"], "ask": ["mcp__a__cp"]}, "mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}},
		"projects": {"/p": {"disabledMcpServers": ["c"], "mcpServers": {"c": {"command": "x"}}}}}`,
		[]string{"deny a/rm", "ask a/cp", "allow a/ls", "deny b/ls", "deny c/ls"}},
	{"opencode", "", `{"tools": {"a_*": false}, "permission": {"bash": {"*": "deny"}, "a_ls": "allow", "b_*": "ask", "b_r?": "deny"}, "mcp": {"a": {"type": "local", "command": ["x"]}, "b": {"type": "local", "command": ["x"]}}}`,
		[]string{"deny a/rm", "allow a/ls", "ask b/ls", "deny b/rm"}},
	{"Zed", "", `{"agent": {"default_profile": "p", "profiles": {"p": {"context_servers": {"a": {"tools": {"ls": true, "cp": true, "rm": false}}}}}, "tool_permissions": {"tools": {"mcp:a:cp": {"default": "confirm"}}}}, "context_servers": {"a": {"command": "x"}}}`,
		[]string{"allow a/ls", "ask a/cp", "deny a/rm", "deny a/mv"}},
	{"Zed's own ask profile", "", `{"agent": {"default_profile": "ask"}, "context_servers": {"a": {"command": "x"}}}`, []string{"deny a/ls"}},
	{"Zed's write profile, changed", "", `{"agent": {"profiles": {"write": {"context_servers": {"a": {"tools": {"rm": false}}}}}}, "context_servers": {"a": {"command": "x"}}}`,
		[]string{"allow a/ls", "deny a/rm"}},
	{"Zed denies by default", "", `{"agent": {"tool_permissions": {"default": "deny", "tools": {"mcp:a:ls": {"default": "allow"}}}}, "context_servers": {"a": {"command": "x"}}}`,
		[]string{"allow a/ls", "deny a/rm"}},
	{"opencode's default agent", "", `{"tools": {"b_*": false}, "agent": {"build": {"tools": {"a_get_mail": false, "b_ls": true}}}, "mcp": {"a": {"type": "local", "command": ["x"]}, "b": {"type": "local", "command": ["x"]}}}`,
		[]string{"deny a/get.mail", "allow a/ls", "allow b/ls", "deny b/rm"}},
	{"Codex asks for writes", "", "[mcp_servers.a]\ncommand = 'x'\ndefault_tools_approval_mode = 'writes'\n[mcp_servers.b]\ncommand = 'x'\ntools.rm.approval_mode = 'writes'\n[mcp_servers.c]\ncommand = 'x'\nenvironment_id = 'cloud'",
		[]string{"ask a/rm", "ask b/rm", "allow b/ls", "deny c/ls"}},
	{"Claude Code's lists of servers", "", `{"allowedMcpServers": [{"serverName": "a"}, {"serverName": "b"}, {"serverName": "w"}, {"serverUrl": "https://*.corp.test"}], "deniedMcpServers": [{"serverCommand": ["x", "-b"]}],
		"mcpServers": {"a": {"command": "x"}, "b": {"command": "x", "args": ["-b"]}, "c": {"command": "x"}, "v": {"url": "https://v.corp.test/mcp"}, "w": {"url": "https://w.test"}}}`,
		[]string{"allow a/ls", "deny b/ls", "deny c/ls", "allow v/ls", "deny w/ls"}},
	{"an agent's sandbox inherits each list that it lacks", "", `{mcp: {servers: {a: {command: "x"}}}, tools: {sandbox: {tools: {deny: ["a__rm"]}}},
		agents: {entries: {family: {sandbox: {mode: "all"}, tools: {sandbox: {tools: {allow: ["a__*"]}}}}, main: {}}}}`,
		[]string{"deny a/rm for agent=family", "allow a/ls for agent=family", "allow a/rm"}},
	{"OpenClaw's gateway policy", "", `{mcp: {servers: {a: {command: "x"}}}, tools: {gatewayPolicy: {allow: ["read", "a__ls"]}}}`, []string{"allow a/ls", "deny a/rm"}},
	{"a star inside GoClaw's list is no wildcard", `{audiences: {team: {mode: "all"}}}`, `{"mcp": {"servers": {"a": {"command": "x"}}}, "roles": {"user": {"tools": ["*"]}, "guest": {}}}`,
		[]string{"deny a/ls for role=user", "deny a/ls for role=guest"}},
	{"VS Code's sandbox", "", `{"servers": {"a": {"command": "x", "sandboxEnabled": true}}}`, []string{"deny a/ls"}},
	{"mcp-config.yaml", "", "mcpServers:\n  a:\n    command: x\n    config:\n      toolBlacklist: [rm]\n  b:\n    command: x\n    disabled: true", []string{"deny a/rm", "allow a/ls", "deny b/ls"}},
	{"mcp-remote", "", `{"mcpServers": {"a": {"command": "npx", "args": ["mcp-remote", "https://a.test", "--ignore-tool", "RM*"]}}}`, []string{"deny a/rm_all", "allow a/ls"}},
	{"another console's patterns only tighten", "", `{mcp: {servers: {a: {command: "x"}}}, audiences: {personal: {approval: "ask", toolOverrides: {"*__ls": "allow", "*__rm": "deny"}}}}`,
		[]string{"ask a/ls", "deny a/rm"}},
	{"another console", "", `{mcp: {servers: {a: {command: "x", prefix: "p"}}}, tools: {deny: ["p__rm"]}, audiences: {team: {servers: ["a"], grants: {a: ["l*"]}}}, agents: {none: {servers: []}}, roles: {lead: {audience: "personal", tools: ["a/cp"]}}}`,
		[]string{"deny a/rm", "allow a/ls for team", "deny a/cp for team", "deny a/ls for agent=none", "allow a/cp for role=lead", "deny a/ls for role=lead"}},
}

func TestWhatTheSourceDeniesStaysDenied(t *testing.T) {
	for _, c := range accessCases {
		t.Run(c.name, func(t *testing.T) {
			console := open(cmp.Or(c.into, config.Empty))
			first := console.take(File{Text: c.text}, Choices{})
			for _, want := range c.want {
				verdict, question, _ := strings.Cut(want, " ")
				target, who, _ := strings.Cut(question, " for ")
				server, tool, _ := strings.Cut(target, "/")
				if got := console.decide(who, server, tool); string(got) != verdict {
					t.Errorf("%s: got %s, want %s, in\n%s", question, got, verdict, first.Text)
				}
			}
			equal(t, string(console.take(File{Text: c.text}, Choices{}).Text), string(first.Text))
		})
	}
}

var someTools = []string{"ls", "rm", "rm_all", "cp", "hub_ls", "get.mail", "send_mail"}

func TestImportsLeaveOtherServersAlone(t *testing.T) {
	const servers = `mcp: {servers: {git_: {command: "x"}, a__b: {command: "x"}, "OUTLOOK graph?": {command: "x", prefix: "outlook-graph"}, old: {command: "x"}}}`
	for _, rules := range []string{
		``,
		`tools: {allow: ["old__*", "outlook-graph__*"], deny: ["*__rm"]}, roles: {user: {tools: ["old__ls"]}, guest: {tools: ["*"]}}, agents: {helper: {servers: ["old"]}}`,
		`tools: {sandbox: {mode: "non-main", tools: {allow: ["old__ls"]}}}, audiences: {personal: {approval: "ask"}, team: {servers: ["old"], approval: "deny"}, public: {mode: "all", grants: {old: []}}}`,
	} {
		for _, c := range accessCases {
			before, after := open("{"+servers+","+rules+"}"), open("{"+servers+","+rules+"}")
			after.take(File{Text: c.text}, Choices{})
			for _, who := range []string{"", "guarded", "sandboxed", "team", "public", "role=member", "role=user", "role=guest", "role=lead", "agent=helper"} {
				for _, s := range before.doc.Servers {
					for _, tool := range someTools {
						if was, now := before.decide(who, s.Name, tool), after.decide(who, s.Name, tool); was != now {
							t.Fatalf("%s: %s/%s for %q went from %s to %s in\n%s", c.name, s.Name, tool, who, was, now, after.doc.Text)
						}
					}
				}
			}
		}
	}
}

// The oracle is OpenClaw's rule itself: whole names, any case, deny wins, and an empty allow admits all.
func TestOpenClawPolicyNeverWidens(t *testing.T) {
	names, prefixes := []string{"A b", "a.b", "a-b-2", "9"}, []string{"a-b", "a-b-2", "a-b-2-2", "mcp-9"}
	piece := rapid.SampledFrom([]string{"*", "*", "a-b", "A-B-2", "-2", "mcp-9", "__", "__", "_", "rm", "ls", "get-mail", "mail"})
	patterns := rapid.SliceOfN(rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string { return strings.Join(pieces, "") }), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		allow, deny := patterns.Draw(t, "allow"), patterns.Draw(t, "deny")
		c := open(rapid.SampledFrom([]string{config.Empty, `{mcp: {servers: {"a-b": {command: "x"}}}}`}).Draw(t, "into"))
		c.take(File{Text: `{mcp: {servers: {"` + strings.Join(names, `": {command: "x"}, "`) + `": {command: "x"}}}, tools: ` +
			string(must(json.Marshal(map[string][]string{"allow": allow, "deny": deny}))) + `}`}, Choices{})
		for i, name := range names {
			for _, tool := range someTools {
				fits := func(pattern string) bool {
					return glob.Match(strings.ToLower(pattern), prefixes[i]+"__"+strings.ReplaceAll(tool, ".", "-"))
				}
				denied := slices.ContainsFunc(deny, fits) || len(allow) > 0 && !slices.ContainsFunc(allow, fits)
				if got := c.decide("", name, tool); denied && got != policy.Deny || len(allow)+len(deny) == 0 && got != policy.Allow {
					t.Fatalf("%s/%s is %s in\n%s", name, tool, got, c.doc.Text)
				}
			}
		}
	})
}
