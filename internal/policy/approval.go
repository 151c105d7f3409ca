package policy

import (
	"strings"

	"mcpconsole/internal/config"
)

// setting is an approval mode with where it comes from.
type setting struct {
	mode   config.Mode
	path   string
	source string
}

func (s setting) stricter(other setting) setting {
	if config.Stricter(s.mode, other.mode) != s.mode {
		return other
	}
	return s
}

// strictest looks a key up in a map whose keys may differ only by case or spelling.
func strictest(settings map[string]config.Mode, matches func(key string) bool) config.Mode {
	var found setting
	for key, mode := range settings {
		if matches(key) {
			found = found.stricter(setting{mode: mode})
		}
	}
	return found.mode
}

func (q *question) audienceSetting(name string, mode config.Mode) setting {
	if mode == "" {
		return setting{}
	}
	path := audiencePath(q.trust) + name
	return setting{mode, path, path}
}

func (q *question) approval() Decision {
	rules, overrides := q.rules.Audiences[q.trust], q.overrides()
	chosen := q.audienceSetting(".toolOverrides", strictest(overrides, q.names.is))
	overridden := chosen.mode != ""
	if !overridden {
		chosen = q.audienceSetting(".serverDefaults", strictest(rules.ServerDefaults, func(key string) bool { return strings.EqualFold(key, q.target.Server.Name) }))
	}
	explicit := chosen.mode != "" || q.target.Server.Entry.Approval != ""
	if chosen.mode == "" {
		chosen = q.audienceSetting(".approval", rules.Approval)
	}
	// A key that could mean another tool too can only tighten, and a pattern also gives way to the tool's own key.
	chosen = chosen.stricter(q.audienceSetting(".toolOverrides", strictest(overrides, func(key string) bool {
		return q.names.fits(key) && (!overridden || !strings.Contains(key, "*"))
	})))
	if mode := q.target.Server.Entry.Approval; mode != "" {
		chosen = chosen.stricter(setting{mode, q.serverPath(".approval"), "The server's approval"})
	}

	switch posture := q.subject.Posture; {
	case posture == Full:
	case posture == ReadOnly && !q.target.readOnly():
		return deny("", "The session is read-only, and the tool is not marked read-only.")
	case posture == ReadOnly || explicit:
	case posture == Workspace:
		chosen = chosen.stricter(setting{config.ModeAuto, "", "The workspace posture"})
	case !q.target.readOnly():
		if chosen.stricter(setting{mode: config.ModeAsk}) != chosen {
			return Decision{Verdict: Ask, Reason: "The session is guarded, and the tool is not marked read-only."}
		}
	}
	return chosen.apply(q.target)
}

func (s setting) apply(target *Target) Decision {
	if s.mode == "" {
		return allow("", "Nothing asks for approval.")
	}
	d := Decision{Verdict: Allow, Path: s.path, Reason: s.source + " is " + string(s.mode) + "."}
	switch s.mode {
	case config.ModeAuto:
		if d.Reason = s.source + " goes by annotations, and the tool is marked safe."; !target.harmless() {
			d.Verdict, d.Reason = Ask, s.source+" goes by annotations, and the tool is not marked safe."
		}
	case config.ModeAsk:
		d.Verdict, d.Reason = Ask, s.source+" is ask, so a call waits for approval."
	case config.ModePrompt:
		d.Verdict, d.EveryTime, d.Reason = Ask, true, s.source+" is prompt, so every call waits for approval."
	case config.ModeDeny:
		d.Verdict = Deny
	}
	return d
}

func says(hint *bool, value bool) bool { return hint != nil && *hint == value }

func (t *Target) readOnly() bool { return says(t.ReadOnly, true) && !says(t.Destructive, true) }

func (t *Target) harmless() bool {
	return t.readOnly() || says(t.Destructive, false) && says(t.OpenWorld, false)
}
