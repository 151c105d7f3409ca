package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/skill"
	"mcpconsole/internal/wire"
)

// Skill is a SKILL.md file or a server's prompt.
type Skill struct {
	// Name is skill__<name> or mcp__<server>__<prompt>, and Short the file's or the server's own name for it.
	Name  string `json:"name"`
	Short string `json:"short"`
	// Source is "file" or "mcp".
	Source      string          `json:"source"`
	Server      string          `json:"server,omitempty"`
	Description string          `json:"description"`
	Arguments   []SkillArgument `json:"arguments"`
	// Path is the file's, and for admins only.
	Path string `json:"path,omitempty"`
}

// SkillArgument is one of a skill's arguments, all of which are text.
type SkillArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitzero"`
}

// SkillList has skills, and for an admin the files and folders that gave none.
type SkillList struct {
	Skills   []Skill         `json:"skills"`
	Problems []skill.Problem `json:"problems,omitempty"`
}

// Skills lists what a session may load: the files first, then the prompts.
func (g *Gateway) Skills(ctx context.Context, s *Session) []Skill {
	return g.settledView(ctx, s).skillsFor(s.settings.Load().owner)
}

// SkillList lists the skills of a session, given by id or name, or else those
// that a new session of the actor's would have.
func (g *Gateway) SkillList(ctx context.Context, actor auth.User, session string) (list SkillList, err error) {
	s := passingSession(actor, config.DefaultAgent)
	defer s.revoke()
	if session != "" {
		if s, err = g.findSession(actor, session); err != nil {
			return list, err
		}
	}
	v := g.settledView(ctx, s)
	if list.Skills = v.skillsFor(actor); actor.IsAdmin() {
		list.Problems = v.skills.Problems
	}
	return list, nil
}

func (v *view) skillsFor(reader auth.User) []Skill {
	skills := []Skill{}
	for _, e := range v.library().skills {
		if !v.shows(e) {
			continue
		}
		one := Skill{Name: e.name, Short: e.key, Source: "mcp", Server: e.offer.Name, Description: e.description(), Arguments: e.arguments()}
		if e.skill != nil {
			if one.Source, one.Server = "file", ""; reader.IsAdmin() {
				one.Path = e.skill.Path
			}
		}
		skills = append(skills, one)
	}
	slices.SortFunc(skills, func(a, b Skill) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Name, b.Name))
	})
	return skills
}

// LoadSkill returns a skill's text, by its name or, if that is unambiguous, its
// short name. It is a prompts/get through Relay, so it may wait for an approval.
func (g *Gateway) LoadSkill(ctx context.Context, s *Session, name string, arguments map[string]string, caller *Caller) (string, error) {
	v := g.settledView(ctx, s)
	found := v.lookUp(v.library().skills, name)
	if len(found) == 0 {
		return "", fault.New(fault.NotFound, "This session has no skill named %q.", plain.Line(name, maxQuotedName))
	} else if len(found) > 1 {
		return "", fault.New(fault.Conflict, "%s", ambiguity(name, found))
	}
	for _, argument := range found[0].arguments() {
		if argument.Required && arguments[argument.Name] == "" {
			return "", fault.Field(argument.Name, "%s needs the argument %s.", found[0].name, argument.Name)
		}
	}
	params := wire.Object{{Name: "name", Value: wire.Quote(found[0].exposed)}, {Name: "arguments", Value: wire.Encode(arguments)}}
	reply := g.Relay(ctx, s, Request{Method: wire.GetPrompt, Params: params, Caller: cmp.Or(caller, &Caller{Session: s.ID})})
	if reply.Error != nil {
		return "", fault.New(fault.Invalid, "%s", reply.ErrorMessage())
	}
	var parts []string
	for _, raw := range promptContent(reply) {
		content := wire.Open(raw)
		parts = append(parts, cmp.Or(content.Text("text"), content.Open("resource").Text("text"), "["+content.Text("type")+" left out]"))
	}
	return strings.Join(parts, "\n\n"), nil
}

func promptContent(reply wire.Reply) (content []wire.Raw) {
	for _, message := range wire.Elements(reply.Fields.Get("messages")) {
		if block := wire.Open(message).Get("content"); block.Kind() == '{' {
			content = append(content, block)
		}
	}
	return content
}

func (e *entry) arguments() []SkillArgument {
	arguments := []SkillArgument{}
	for _, raw := range wire.Elements(e.definition.Get("arguments")) {
		given := wire.Open(raw)
		arguments = append(arguments, SkillArgument{given.Text("name"), given.Text("description"), wire.IsTrue(given.Get("required"))})
	}
	return arguments
}

// schemaOf writes a skill's arguments as a tool's input schema.
func schemaOf(arguments []SkillArgument) wire.Raw {
	type property struct {
		Type        string `json:"type"`
		Description string `json:"description,omitempty"`
	}
	properties, required := wire.Object{}, []string{}
	for _, argument := range arguments {
		if properties = properties.With(argument.Name, wire.Encode(property{"string", argument.Description})); argument.Required {
			required = append(required, argument.Name)
		}
	}
	schema := wire.Object{{Name: "type", Value: wire.Quote("object")}, {Name: "properties", Value: properties.Raw()}}
	if len(required) > 0 {
		schema = schema.With("required", wire.Encode(required))
	}
	return schema.Raw()
}
