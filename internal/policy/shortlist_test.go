package policy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/internal/config"
)

var modes = []config.Mode{"", config.ModeAllow, config.ModeAuto, config.ModeAsk, config.ModePrompt, config.ModeDeny}

func TestShortlistsChangeNoDecision(t *testing.T) {
	pattern := rapid.OneOf(rapid.StringMatching(` ?[abAÉ*]{1,3}(__|/)?[abB*]{0,3}`), rapid.StringMatching(`(a|ab|Éb)(__|/)[ab*]{1,2}`), rapid.SampledFrom([]string{"x", "", "Group:Plugins"}))
	list := rapid.OneOf(rapid.Just([]string(nil)), rapid.SliceOfN(pattern, longList, 2*longList))
	rapid.Check(t, func(t *rapid.T) {
		rules, servers := load(t, `{mcp: {servers: {a: {command: "x"}, ab: {command: "x", prefix: "b"}, "Éb": {command: "x"}}}}`)
		p := rules.Policy
		p.Tools.Allow, p.Tools.AlsoAllow, p.Tools.Deny = list.Draw(t, "allow"), list.Draw(t, "alsoAllow"), list.Draw(t, "deny")
		p.Tools.Sandbox.Tools = config.SandboxTools{Allow: list.Draw(t, "sandbox allow"), Deny: list.Draw(t, "sandbox deny")}
		p.Roles[config.RoleAdmin] = config.Role{Audience: config.Personal, Tools: list.Draw(t, "role")}
		personal := p.Audiences[config.Personal]
		personal.ToolOverrides = rapid.MapOfN(pattern, rapid.SampledFrom(modes), 0, 2*longList).Draw(t, "overrides")
		p.Audiences[config.Personal] = personal
		plain, prepared := &Rules{Enabled: true, Policy: p}, NewRules(true, p)
		subject := &Subject{Role: config.RoleAdmin, Agent: config.DefaultAgent, Audience: config.Personal, Posture: Full, Sandboxed: true}
		for _, s := range servers {
			if got, want := prepared.ShutOut(s), plain.ShutOut(s); got != want {
				t.Fatalf("%s is shut out by %q, want %q", s.Name, got, want)
			}
			for _, name := range []string{"a", "B", "ab", "a.b"} {
				if got, want := Explain(prepared, subject, s.tool(name)), Explain(plain, subject, s.tool(name)); !slices.Equal(got, want) {
					t.Fatalf("%s of %s: got %v, want %v", name, s.Name, got, want)
				}
			}
		}
	})
}
