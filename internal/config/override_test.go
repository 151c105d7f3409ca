package config

import (
	"fmt"
	"strings"
	"testing"
)

func mustOverride(t *testing.T, text string, environment ...string) *Document {
	t.Helper()
	d, err := ParseWith([]byte(text), environment)
	if err != nil {
		t.Fatalf("%s: %v", environment, err)
	}
	return d
}

const lookalikes = `{mcp: {servers: {"my-db": {command: "x"}, mydb: {command: "x"}, "old notes": {command: "x"}}}, audiences: {team: {mode: "all"}}}`

func TestAnOverrideFindsTheServerThatItNames(t *testing.T) {
	for name, meant := range map[string]string{"MYDB": "mydb", "MY_DB": "my-db", "OLD_NOTES": "old notes"} {
		d := mustOverride(t, lookalikes, "CONSOLE_MCP__SERVERS__"+name+"__ENABLED=false",
			"CONSOLE_AUDIENCES__TEAM__GRANTS__"+name+`=["read"]`, "CONSOLE_AUDIENCES__TEAM__SERVERDEFAULTS__"+name+"=deny")
		for _, s := range d.Servers {
			equal(t, fmt.Sprint(s.Name, s.Entry.IsEnabled()), fmt.Sprint(s.Name, s.Name != meant))
		}
		equal(t, d.Policy.Audiences[Team].Grants, map[string][]string{meant: {"read"}})
		equal(t, d.Policy.Audiences[Team].ServerDefaults, map[string]Mode{meant: ModeDeny})
	}
}

func TestAnOverrideTakesOtherSpellingsInAnyCase(t *testing.T) {
	s := mustOverride(t, lookalikes, "CONSOLE_MCP__SERVERS__MYDB__DISABLED=true", `CONSOLE_MCP__SERVERS__MYDB__ALLOW_TOOLS=["read"]`).Server("mydb")
	equal(t, len(s.Problems), 0)
	equal(t, s.Entry.IsEnabled(), false)
	equal(t, s.Entry.ToolFilter.Include, []string{"read"})
}

func TestAnEditIsOverruledHoweverTheOverrideIsSpelt(t *testing.T) {
	for pair, edited := range map[string]string{
		`CONSOLE_mcp__servers__a__denyTools=["x"]`:             `{mcp: {servers: {a: {command: "x", toolFilter: {exclude: ["y"]}}}}}`,
		`CONSOLE_mcp__servers__a__tool_filter={exclude:["x"]}`: `{mcp: {servers: {a: {command: "x", toolFilter: {exclude: ["y"]}}}}}`,
		"CONSOLE_mcp__servers__a__disabled=false":              `{mcp: {servers: {a: {command: "x", enabled: false}}}}`,
		"CONSOLE_mcp__servers__a__request_timeout_ms=5":        `{mcp: {servers: {a: {command: "x", requestTimeoutMs: 7}}}}`,
		"CONSOLE_mcp__servers__a__environment__KEY=1":          `{mcp: {servers: {a: {command: "x", env: {KEY: "2"}}}}}`,
		"CONSOLE_mcp__servers__a__headers__X_TEAM=1":           `{mcp: {servers: {a: {command: "x", headers: {"X-Team": "2"}}}}}`,
		`CONSOLE_AGENTS__SUPPORT__SERVERS=["a"]`:               `{mcp: {servers: {a: {command: "x"}}}, agents: {support: {servers: []}}}`,
	} {
		d := mustOverride(t, `{mcp: {servers: {a: {command: "x"}}}}`, pair)
		if len(d.Overruled([]byte(edited))) != 1 {
			t.Errorf("%s does not overrule %s", pair, edited)
		}
		equal(t, len(d.Overruled([]byte(`{mcp: {servers: {a: {command: "y", env: {key: "2"}}}}}`))), 0)
	}
}

func TestAnOverrideRaisesTheDocumentsOwnLimits(t *testing.T) {
	two := `{limits: {servers: 1}, mcp: {servers: {a: {command: "x"}, b: {command: "x"}}}}`
	equal(t, len(mustOverride(t, two, "CONSOLE_limits__servers=2").Written().Servers), 2)

	large := "{}" + strings.Repeat(" ", DefaultLimits().DocumentBytes)
	d := mustOverride(t, large, "CONSOLE_LIMITS__DOCUMENT_BYTES=20000000")
	_, err := PutPolicy(d.Text, d.Policy)
	equal(t, err, nil)
	_, err = ParseWith([]byte(large), []string{"CONSOLE_limits__servers=2"})
	mentions(t, err, "limits.documentBytes")
}
