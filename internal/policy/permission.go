package policy

import (
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/glob"
)

// entryFor looks a server up in any case. If it is absent, key is the name as given.
func entryFor[T any](byServer map[string]T, server string) (key string, value T, found bool) {
	for key, value := range byServer {
		if strings.EqualFold(key, server) {
			return key, value, true
		}
	}
	return server, value, false
}

// Admits reports whether an audience has a server at all.
func Admits(rules config.AudienceRules, server string) bool {
	return rules.Mode == "all" || lists(rules.Servers, server)
}

// Granted reports whether an audience's grants let a tool through, by its upstream name.
func Granted(rules config.AudienceRules, server, tool string) bool {
	_, tools, limited := entryFor(rules.Grants, server)
	_, granted := glob.First(tools, tool)
	return !limited || granted
}

// Standing is what an audience's own rules say about a server.
type Standing struct {
	// Open is set if it has some of the server's tools, and Every if also those added later.
	Open  bool `json:"open"`
	Every bool `json:"every"`
	// Approval is the audience's default for this server.
	Approval config.Mode `json:"approval,omitempty"`
}

// StandingOf reads an audience's rules for one server.
func StandingOf(rules config.AudienceRules, server string) Standing {
	_, tools, limited := entryFor(rules.Grants, server)
	_, mode, _ := entryFor(rules.ServerDefaults, server)
	open := Admits(rules, server) && (!limited || len(tools) > 0)
	return Standing{Open: open, Every: open && !limited, Approval: mode}
}

// OverrideOf returns the mode that an audience sets for this very tool.
func OverrideOf(rules config.AudienceRules, t *Target) config.Mode {
	return strictest(rules.ToolOverrides, spellingsOf(t).is)
}

// Permission changes what one audience may do with one server. Its parts apply
// in the order of the fields, and tools go by upstream name.
type Permission struct {
	Server   string          `json:"server"`
	Audience config.Audience `json:"audience"`
	// Close takes the server away, and Every grants all that it has or will have.
	Close bool `json:"close,omitzero"`
	Every bool `json:"every,omitzero"`
	// Snapshot limits the audience to the tools that it has today.
	Snapshot bool     `json:"snapshot,omitzero"`
	Grant    []string `json:"grant,omitempty"`
	Revoke   []string `json:"revoke,omitempty"`
	// Approval is the default for the server, and Modes those of single tools. An empty mode unsets one.
	Approval *config.Mode           `json:"approval,omitzero"`
	Modes    map[string]config.Mode `json:"modes,omitempty"`
}

// Apply changes rules in place. tools are the server's, or nil if it was never listed.
func (p Permission) Apply(rules *config.AudienceRules, s *Server, tools []*Target) error {
	if err := p.applyGrants(rules, s.Name, tools); err != nil {
		return err
	}
	if p.Approval != nil {
		key, _, _ := entryFor(rules.ServerDefaults, s.Name)
		put(&rules.ServerDefaults, key, *p.Approval, *p.Approval != "")
	}
	for tool, mode := range p.Modes {
		target := &Target{Server: s, Name: tool, Exposed: s.Expose(tool)}
		if OverrideOf(*rules, target) != mode {
			maps.DeleteFunc(rules.ToolOverrides, func(key string, _ config.Mode) bool { return spellingsOf(target).is(key) })
			put(&rules.ToolOverrides, s.Name+"/"+tool, mode, mode != "")
		}
	}
	return nil
}

func (p Permission) applyGrants(rules *config.AudienceRules, server string, tools []*Target) error {
	key, granted, limited := entryFor(rules.Grants, server)
	admitted := Admits(*rules, server)
	switch {
	case p.Every:
		granted, limited = nil, false
	case p.Close, !admitted && len(p.Grant) > 0:
		granted, limited = nil, true
	case !admitted:
		return nil
	}
	// A tool can be taken out of "all", or out of a pattern, only by naming the others.
	inPattern := func(tool string) bool {
		return slices.ContainsFunc(granted, func(pattern string) bool { return pattern != tool && glob.Match(pattern, tool) })
	}
	if !limited && (p.Snapshot || len(p.Revoke) > 0) || slices.ContainsFunc(p.Revoke, inPattern) {
		if tools == nil {
			return fault.New(fault.Conflict, "The tools of %s are not known yet. Let it connect first.", server)
		}
		var named []string
		for _, tool := range tools {
			// A name with a * in it would be read back as a pattern.
			if _, fits := glob.First(granted, tool.Name); (fits || !limited) && !strings.Contains(tool.Name, "*") {
				named = append(named, tool.Name)
			}
		}
		granted, limited = named, true
	}
	for _, tool := range p.Grant {
		if _, has := glob.First(granted, tool); limited && !has {
			granted = append(granted, tool)
		}
	}
	granted = slices.DeleteFunc(granted, func(tool string) bool {
		_, revoked := glob.First(p.Revoke, tool)
		return revoked
	})
	if closed := limited && len(granted) == 0; closed && p.Close {
		rules.Servers = slices.DeleteFunc(rules.Servers, func(name string) bool { return strings.EqualFold(name, server) })
		limited = Admits(*rules, server)
	} else if !admitted {
		rules.Servers = append(rules.Servers, server)
	}
	put(&rules.Grants, key, granted, limited)
	return nil
}

func put[T any](m *map[string]T, key string, value T, keep bool) {
	if !keep {
		delete(*m, key)
		return
	}
	if *m == nil {
		*m = map[string]T{}
	}
	(*m)[key] = value
}
