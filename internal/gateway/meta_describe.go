package gateway

import (
	"fmt"
	"path/filepath"

	"mcpconsole/internal/config"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

const (
	maxDescribed = 20
	// describeBudget is about how many bytes a reply may have. The first thing asked for always comes whole.
	describeBudget  = 16_000
	maxInstructions = 4000
)

// description is the result of mcp__describe_tools.
type description struct {
	Tools  []wire.Raw       `json:"tools"`
	Skills []describedSkill `json:"skills,omitempty"`
	// Instructions are those of the tools' servers, which progressive mode does not send up front.
	Instructions map[string]string `json:"serverInstructions,omitempty"`
	NotFound     []string          `json:"notFound,omitempty"`
	Warnings     []string          `json:"warnings,omitempty"`
	// LeftOut did not fit, and can be asked for again.
	LeftOut []string `json:"askAgainFor,omitempty"`
}

type describedSkill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	InputSchema wire.Raw `json:"inputSchema"`
	// Location is the folder that the instructions' relative paths start from.
	Location     string `json:"location,omitempty"`
	Instructions string `json:"instructions"`
}

func (c *relayed) describe(v *view, arguments wire.Object) wire.Reply {
	names := wire.Elements(arguments.Get("toolNames"))
	if given := arguments.Get("toolNames"); given.Kind() == '"' {
		names = []wire.Raw{given}
	}
	if len(names) == 0 || len(names) > maxDescribed {
		return c.stop(store.Errored, fmt.Sprintf("Give toolNames: a list of 1 to %d names from %s.", maxDescribed, listTools))
	}
	d, room := description{Instructions: map[string]string{}}, describeBudget
	seen, introduced := map[*entry]bool{}, map[*offer]bool{}
	for _, raw := range names {
		name := wire.Text(raw)
		switch found := v.lookUp(v.library().usable, name); {
		case len(found) == 0:
			d.NotFound = append(d.NotFound, plain.Line(name, maxQuotedName))
		case len(found) > 1:
			d.Warnings = append(d.Warnings, ambiguity(name, found))
		case !seen[found[0]]:
			e, before := found[0], d
			if room -= d.add(v, e); room < 0 && len(seen) > 0 {
				d.Tools, d.Skills, d.LeftOut = before.Tools, before.Skills, append(d.LeftOut, e.name)
			} else if !introduced[e.offer] && e.skill == nil {
				if text := plain.Cut(e.offer.instructions(), maxInstructions); text != "" {
					d.Instructions[e.offer.Name], room = text, room-len(text)
				}
				d.Warnings, introduced[e.offer] = append(d.Warnings, c.down(v, e.offer)...), true
			}
			seen[e] = true
		}
	}
	if len(d.NotFound) > 0 {
		d.Warnings = append(d.Warnings, c.directions(d.NotFound[0]))
	}
	return c.answer(d, len(seen) == 0)
}

// add describes a tool or a skill, and returns how many bytes that took.
func (d *description) add(v *view, e *entry) int {
	if !e.prompt && e.skill == nil {
		definition := wire.Open(e.encoded().modern).Without("icons", "_meta").With("server", wire.Quote(e.offer.Name)).Raw()
		d.Tools = append(d.Tools, definition)
		return len(definition)
	}
	s := describedSkill{Name: e.name, Description: e.description(), InputSchema: e.inputSchema(), Instructions: "Load them with " + useTool + "."}
	// A skill that needs approval gives up its text only to a call, which can wait for one.
	if e.skill != nil && v.decide(e.gate).Verdict == policy.Allow {
		if s.Instructions = e.skill.Body; v.rules.AudienceOf(v.subject) == config.Personal {
			s.Location = filepath.Dir(e.skill.Path)
		}
	}
	d.Skills = append(d.Skills, s)
	return len(s.Description) + len(s.InputSchema) + len(s.Instructions)
}
