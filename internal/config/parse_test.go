package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"mcpconsole/internal/fault"
)

func mustParse(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return d
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func mentions(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want a mention of %s", got, want)
	}
}

func TestDefaults(t *testing.T) {
	d := mustParse(t, Empty)
	equal(t, []time.Duration{d.ConnectTimeout, d.RequestTimeout, d.IdleTimeout, d.ApprovalTimeout},
		[]time.Duration{30 * time.Second, time.Minute, 30 * time.Minute, 2 * time.Minute})
	equal(t, d.Policy, Policy{
		Audiences: map[Audience]AudienceRules{Personal: {Mode: "all"}, Team: {Mode: "allowlist"}, Public: {Mode: "allowlist"}},
		Agents:    map[string]Agent{DefaultAgent: {}},
		Roles:     map[string]Role{RoleAdmin: {Audience: Personal}, RoleMember: {Audience: Team}},
	})
}

func TestGlobalKeysAndPolicy(t *testing.T) {
	d := mustParse(t, `{
		theme: "dark", env: {A: 1, vars: {B: "b"}}, limits: {processes: 8},
		mcp: {enabled: false, connectTimeoutSeconds: 5, requestTimeoutMs: 1500, servers: {Wiki: {command: "wiki"}}},
		audiences: {Team: {mode: "All", grants: {wiki: [], wkii: ["a"]}, approval: "Approval", toolOverrides: {"wiki/a": "Auto", wiki__b: "auto"}}},
		agents: {Scout: {servers: []}}, roles: {Guest: {tools: []}},
	}`)
	equal(t, []any{d.Enabled, d.ConnectTimeout, d.RequestTimeout, d.Limits.Processes, d.Limits.Servers, d.Server("WIKI").Name},
		[]any{false, 5 * time.Second, 1500 * time.Millisecond, 8, 1000, "Wiki"})
	equal(t, d.Env, map[string]string{"A": "1", "B": "b"})
	equal(t, d.Policy.Audiences[Team], AudienceRules{
		Mode: "all", Grants: map[string][]string{"wiki": {}, "wkii": {"a"}}, Approval: ModeAsk,
		ToolOverrides: map[string]Mode{"wiki/a": ModeAllow, "wiki__b": ModeAuto},
	})
	equal(t, d.Policy.Agents["scout"], Agent{Servers: []string{}})
	equal(t, d.Policy.Roles["guest"], Role{Audience: Team, Tools: []string{}})
	mentions(t, d.Warnings, "theme")
	mentions(t, d.Warnings, "wkii")
}

func TestRejectedRevisions(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                      "empty",
		"[]":                                       "expected an object",
		"{\n mcp: }":                               "line 2, column 7",
		`{$include: "rules.json5"}`:                "$include is not read here",
		`{tols: {}}`:                               `did you mean "tools"`,
		`{Audiences: {}}`:                          `did you mean "audiences"`,
		`{mcpServers: {}}`:                         `did you mean "mcp.servers"`,
		`{MCP: {servers: {}}}`:                     `did you mean "mcp"`,
		`{mcp: {roles: {}}}`:                       `did you mean "roles", from the top level`,
		`{mcp: {server: {}}}`:                      `did you mean "servers"`,
		`{mcp: {denyTools: ["a"]}}`:                `did you mean "tools"`,
		`{mcp: {servers: []}}`:                     "must be an object",
		`{mcp: {enabled: "nope"}}`:                 "true or false",
		"{tools: {\n  denny: []}}":                 `line 2, column 3: "tools.denny" is not a known key; did you mean "deny"`,
		`{tools: {deny: "a"}}`:                     "must be a list",
		`{tools: {deny: ["${X}"]}}`:                "cannot hold a reference",
		`{tools: {profile: "minimul"}}`:            `did you mean "minimal"`,
		`{audiences: {teams: {}}}`:                 `did you mean "team"`,
		`{audiences: {team: {grants: {a: null}}}}`: "must be a list",
		`{audiences: {team: {approval: "never"}}}`: "must be one of",
		`{audiences: {team: {toolOverrides: {a: "deny"}}}}`:      "names no tool",
		`{agents: {a: {}, A: {}}}`:                               "twice",
		`{agents: {a: {tools: {sandbox: {}}}}}`:                  "tools.sandbox",
		`{roles: {a: {audience: "all"}}}`:                        "must be one of",
		`{limits: {server: 1}}`:                                  `did you mean "servers"`,
		`{limits: {servers: 0}}`:                                 "at least 1",
		`{limits: {documentBytes: 9}}`:                           "limits.documentBytes",
		`{limits: {servers: 1}, mcp: {servers: {a: {}, b: {}}}}`: "limits.servers",
		"{}" + strings.Repeat(" ", 10<<20):                       "limits.documentBytes",
	} {
		_, err := Parse([]byte(text))
		if _, ok := errors.AsType[*Problem](err); !ok {
			t.Errorf("%.60s: got %v, want a *Problem", text, err)
		}
		mentions(t, err, want)
	}
}

func TestBadEntryIsHeldAndOthersLoad(t *testing.T) {
	for entry, want := range map[string]string{
		`a: 1`:                                                              "must be an object",
		`a: {}`:                                                             "command or url is required",
		`a: {comand: "x"}`:                                                  `did you mean "command"`,
		`a: {command: "x", toolfilter: {}}`:                                 `did you mean "toolFilter"`,
		`a: {command: "x", hiddenTools: ["a"]}`:                             `did you mean "toolFilter"`,
		`a: {command: "x", exclude: ["a"]}`:                                 `did you mean "toolFilter.exclude"`,
		`a: {command: "x", toolFilter: ["a"]}`:                              "must be an object",
		`a: {command: "x", toolFilter: {deny: ["a"]}}`:                      "one of exclude, include",
		`a: {command: "x", toolFilter: {include: []}}`:                      "is empty",
		`a: {command: "x", allowed_tools: []}`:                              "is empty",
		`a: {command: "x", allowTools: ["a"], allowed_tools: ["b"]}`:        "contradicts",
		`a: {command: "x", args: "-y pkg"}`:                                 "must be a list",
		`a: {command: "x", env: {K: {source: "env"}}}`:                      "must be text",
		`a: {command: "x", approval: "asc"}`:                                `did you mean "ask"`,
		`a: {command: "x", requestTimeoutMs: -1}`:                           "whole number",
		`a: {url: "ftp://a.test"}`:                                          "http://",
		`a: {url: "http://a.test", type: "sse", transport: "http"}`:         "contradicts",
		`a: {url: "http://a.test", headers: ["no colon"]}`:                  "NAME:value",
		`a: {url: "http://a.test", oauth: {clientId: 1, clientSecret: 2}}`:  "must be a reference",
		`a: {url: "http://a.test", oauth: {clientSecret: "${secret:a.b}"}}`: "oauth.clientId is required",
		`a: {command: "x"}, A: {command: "y"}`:                              "only by case",
		`__proto__: {command: "x"}`:                                         "reserved",
		`"": {command: "x"}`:                                                "empty",
		`"a\nb": {command: "x"}`:                                            "control character",
	} {
		d := mustParse(t, "{mcp: {servers: {\n"+entry+",\ngood: {command: 'x'}}}}")
		mentions(t, d.Servers[0].Problems, want)
		mentions(t, d.Servers[0].Problems, "line 2")
		equal(t, d.Server("good").Problems, []Problem(nil))
	}
}

func TestEntrySpellings(t *testing.T) {
	const address = "https://a.test/mcp"
	for text, want := range map[string]Entry{
		`{url: "https://a.test/mcp"}`:                               {URL: address},
		`{serverUrl: "https://a.test/mcp", type: "streamableHttp"}`: {URL: address, Transport: StreamableHTTP},
		`{url: "https://a.test/mcp", transport: "http", headers: ["X-Org: a:b"], allowTools: [], denyTools: [], ssl_verify: false}`: {
			URL: address, Transport: StreamableHTTP, Headers: map[string]string{"X-Org": "a:b"}, SSLVerify: new(false)},
		`{command: "x", args: [80, true], env: ["A=b=c"], workingDirectory: "/w", enabled: true, disabled: true, description: "d", config: {instruction: "d"}}`: {
			Command: "x", Transport: Stdio, Args: []string{"80", "true"}, Env: map[string]string{"A": "b=c"}, Cwd: "/w", Enabled: new(false), Instruction: "d"},
		`{command: "x", approval: "approve", codex: {defaultToolsApprovalMode: "prompt"}}`: {Command: "x", Transport: Stdio, Approval: ModePrompt},
		`{command: "x", toolFilter: {include: ["get_*", "put"], exclude: ["a"]}, allowed_tools: ["get_one", "drop"], blocked_tools: ["b"]}`: {
			Command: "x", Transport: Stdio, ToolFilter: ToolFilter{Include: []string{"get_one"}, Exclude: []string{"a", "b"}}},
	} {
		got, _, err := ParseEntry([]byte(text))
		equal(t, err, nil)
		equal(t, got, want)
	}
}

func TestWarningsDoNotHold(t *testing.T) {
	for text, want := range map[string]string{
		`{command: "x", comment: "hi"}`:                                         `"comment" is not a known key`,
		`{command: "x", timeout: 60}`:                                           "requestTimeoutMs",
		`{command: "x", env: {PYTHONPATH: "/p"}}`:                               "env.PYTHONPATH is dropped",
		`{command: "npx -y pkg"}`:                                               "put its arguments in args",
		`{command: "x", cwd: "C:\Work"}`:                                        "lost its backslashes",
		`{url: "https://a.test", sslVerify: false}`:                             "not checked",
		`{url: "https://a.test", auth: "oauth", headers: {authorization: "x"}}`: "Authorization header is ignored",
	} {
		_, warnings, err := ParseEntry([]byte(text))
		equal(t, err, nil)
		mentions(t, warnings, want)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for field, e := range map[string]Entry{
		"url":       {URL: "https://a.test:99999"},
		"headers.X": {URL: "https://a.test", Headers: map[string]string{"X": "a\r\nY: b"}},
		"env.K":     {Command: "x", Env: map[string]string{"K": Mask}},
		"clientKey": {URL: "https://a.test", ClientCert: "/c.pem"},
	} {
		equal(t, fault.From(e.Validate()).Field, field)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var entries strings.Builder
		for i := range count {
			fmt.Fprintf(&entries, `s%d: {command: "npx", args: ["-y", "@acme/server-%[1]d"], env: {API_KEY: "${secret:s%[1]d.API_KEY}"}, note: 1},`, i)
		}
		text := []byte("{mcp: {servers: {" + entries.String() + "}}}")
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(handWritten)
	f.Add(leaky)
	f.Fuzz(func(t *testing.T, text string) {
		masked := MaskText([]byte(text))
		d, err := Parse([]byte(text))
		if err != nil {
			return
		}
		for _, s := range d.Servers {
			if len(s.Problems) > 0 {
				continue
			}
			if same, err := PutServer(d.Text, s.Name, s.Entry); err != nil || string(same) != text {
				t.Fatalf("saving %q unchanged gave %q (%v)", s.Name, same, err)
			}
			if back, err := s.Entry.Masked().Unmasked(s.Entry); err != nil || !reflect.DeepEqual(back, s.Entry) {
				t.Fatalf("%+v came back as %+v (%v); shown as %s", s.Entry, back, err, masked)
			}
		}
	})
}
