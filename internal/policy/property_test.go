package policy

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy/policytest"
	"mcpconsole/internal/wire"
)

func TestMain(m *testing.M) {
	// The command line, which is read later, can still set others.
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "400"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

type world struct {
	rules   *Rules
	subject *Subject
	targets []*Target
}

func drawWorld(t *rapid.T) (w world) {
	var servers []*Server
	w.rules, servers = load(t, string(wire.Encode(policytest.Document(t, func(string) config.Entry { return config.Entry{Command: "x"} }))))
	w.subject = &Subject{
		Role: policytest.Pick(t, config.RoleAdmin, config.RoleMember), Agent: policytest.Pick(t, policytest.Agents...),
		Audience: policytest.Pick(t, Audiences...), Posture: policytest.Pick(t, Postures...), Off: map[Switch]bool{},
	}
	for _, s := range servers {
		for _, name := range policytest.Tools {
			target := s.tool(name)
			if target.ReadOnly = policytest.Pick(t, nil, new(true)); policytest.Pick(t, false, true) {
				target.Exposed = s.Alias(name) // as after a collision
			}
			w.targets = append(w.targets, target)
		}
	}
	return w
}

func (w world) strictness() (ranks []int) {
	for _, target := range w.targets {
		ranks = append(ranks, slices.Index([]string{"allow", "ask", "prompt", "deny"}, outcome(Decide(w.rules, w.subject, target))))
	}
	return ranks
}

func TestRestrictingNeverWidens(t *testing.T) {
	narrowed := 0
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		before := w.strictness()
		pattern, target := policytest.Pick(t, policytest.Patterns...), policytest.Pick(t, w.targets...)
		agent, trust := w.rules.Agents[w.subject.Agent], w.rules.AudienceOf(w.subject)
		audience, entry := w.rules.Audiences[trust], target.Server.Entry
		policytest.Pick(t,
			func() { w.rules.Tools.Deny = append(w.rules.Tools.Deny, pattern) },
			func() { w.rules.Tools.Sandbox.Tools.Deny = append(w.rules.Tools.Sandbox.Tools.Deny, pattern) },
			func() { agent.Tools.Deny = append(agent.Tools.Deny, pattern) },
			func() { entry.ToolFilter.Exclude = append(entry.ToolFilter.Exclude, target.Name) },
			func() { entry.Enabled = new(false) },
			func() { entry.Approval = config.ModeDeny },
			func() { put(&audience.ToolOverrides, pattern, config.ModeDeny, true) },
			func() { put(&audience.ServerDefaults, target.Server.Name, config.ModeDeny, true) },
			func() { _ = Permission{Revoke: []string{target.Name}}.Apply(&audience, target.Server, w.targets) },
			func() { _ = Permission{Close: true}.Apply(&audience, target.Server, nil) },
			func() { w.subject.Off[Switch{target.Server.Key(), target.Name}] = true },
			func() { w.subject.Off[Switch{Server: target.Server.Key()}] = true },
			func() { w.subject.Sandboxed = true },
			func() { w.rules.Enabled = false },
		)()
		w.rules.Agents[w.subject.Agent], w.rules.Audiences[trust] = agent, audience
		for i, after := range w.strictness() {
			if after < before[i] {
				t.Fatalf("%s went from %d to %d", w.targets[i].Exposed, before[i], after)
			} else if after > before[i] {
				narrowed++
			}
		}
	})
	if narrowed < 100 {
		t.Errorf("only %d decisions were narrowed, so little was tested", narrowed)
	}
}

func TestExplainAgreesWithDecide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for _, target := range w.targets {
			verdicts := Explain(w.rules, w.subject, target)
			want := verdicts[len(verdicts)-1]
			if i := slices.IndexFunc(verdicts, func(d Decision) bool { return d.Verdict == Deny }); i >= 0 {
				want = verdicts[i]
			}
			if got := Decide(w.rules, w.subject, target); got != want {
				t.Fatalf("decided %+v, explained %+v", got, verdicts)
			}
			if DecideFor(w.rules, w.rules.AudienceOf(w.subject), target).Verdict == Deny && want.Verdict != Deny {
				t.Fatalf("a session has %s, which its audience has not", target.Exposed)
			}
		}
	})
}

func TestShutOutIsNeverWrong(t *testing.T) {
	reasons := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for _, target := range w.targets {
			reason := w.rules.ShutOut(target.Server)
			if reasons[reason] = true; reason == "" {
				continue
			}
			for role := range w.rules.Roles {
				for agent := range w.rules.Agents {
					for _, audience := range Audiences {
						if d := Decide(w.rules, &Subject{Role: role, Agent: agent, Audience: audience, Posture: Full}, target); d.Verdict != Deny {
							t.Fatalf("%s is shut out as %s, yet %s is allowed", target.Server.Name, reason, target.Exposed)
						}
					}
				}
			}
		}
	})
	if len(reasons) < 8 {
		t.Errorf("the only reasons tested were %q", slices.Collect(maps.Keys(reasons)))
	}
}

func TestNamesAreValidUniqueAndIndependentOfOrder(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)
	word := rapid.OneOf(rapid.StringMatching(`(a|B|mcp|skill|1|_|-|\.| |é|x{29}){1,4}`), rapid.StringN(1, 80, -1))
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(word, 1, 6, strings.ToLower).Draw(t, "servers")
		tools := rapid.SliceOfNDistinct(word, 1, 6, rapid.ID).Draw(t, "tools")
		brought := []string{names[0] + "@00000001", policytest.Pick(t, names...) + "@00000002"}
		prefixOf, aliases := map[string]string{}, map[string]bool{}
		for _, s := range named(names) {
			prefixOf[s.Name] = s.Prefix
		}
		prefixes := map[string]bool{}
		for _, s := range named(rapid.Permutation(slices.Concat(names, brought)).Draw(t, "order")) {
			if was, own := prefixOf[s.Name]; own && was != s.Prefix || prefixes[s.Prefix] {
				t.Fatalf("%q has the prefix %q, which was %q or is taken", s.Name, s.Prefix, was)
			}
			prefixes[s.Prefix] = true
			exposed := map[string]bool{}
			for _, tool := range tools {
				name, alias := s.Expose(tool), s.Alias(tool)
				if !valid.MatchString(name) || !valid.MatchString(alias) || reserved(name) || reserved(alias) || exposed[name] || aliases[alias] {
					t.Fatalf("%q of %q is exposed as %q or %q", tool, s.Name, name, alias)
				}
				exposed[name], aliases[alias] = true, true
			}
		}
	})
}

func TestRulesThatAreTheSameForASessionDecideAlike(t *testing.T) {
	same := 0
	rapid.Check(t, func(t *rapid.T) {
		w, other := drawWorld(t), drawWorld(t).rules
		mixed := *w.rules
		policytest.Pick(t,
			func() { mixed.Enabled = !mixed.Enabled }, func() { mixed.Tools = other.Tools }, func() { mixed.Agents = other.Agents },
			func() { mixed.Roles = other.Roles }, func() { mixed.Audiences = other.Audiences },
		)()
		if next := NewRules(mixed.Enabled, mixed.Policy); next.SameFor(w.rules, w.subject) {
			same++
			for _, target := range w.targets {
				if was, now := Decide(w.rules, w.subject, target), Decide(next, w.subject, target); was != now {
					t.Fatalf("%+v became %+v", was, now)
				}
			}
		}
	})
	if same < 40 {
		t.Errorf("only %d pairs were the same, so little was tested", same)
	}
}
