package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/skill"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

const (
	skillPrefix = "skill"
	// skillArgument is the one argument that a skill file takes.
	skillArgument = "arguments"
)

// readSkills reads a document's skill folders, unless nothing in them has changed.
func (g *Gateway) readSkills(doc *config.Document) *skill.Set {
	var last *skill.Set
	if st := g.state.Load(); st != nil {
		last = st.skills
	}
	return skill.Read(doc.Skills.Folders(g.options.Home), last)
}

func (g *Gateway) watchSkills(ctx context.Context) {
	ticks := time.NewTicker(750 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		if st := g.state.Load(); g.readSkills(st.doc) != st.skills {
			g.writing.Lock()
			g.report("reload the skills", g.reapply(ctx))
			g.writing.Unlock()
		}
	}
}

// addSkills offers each skill file as a prompt, for people, and as a read-only
// tool, for models. Policy sees them as the tools of one server, which has no
// connection and so is not among the offers.
func (ix *index) addSkills() {
	entry := &config.Server{Name: config.SkillServer, Entry: config.Entry{Instruction: "Skills: instructions for particular tasks."}}
	o := &offer{known: true, catalog: &upstream.Catalog{}, server: &server{
		Server: policy.Server{Name: entry.Name, Prefix: skillPrefix, Entry: &entry.Entry}, config: entry,
	}}
	if ix.skillFiles = o; ix.skills == nil {
		return
	}
	for i := range ix.skills.Skills {
		file := &ix.skills.Skills[i]
		argument := []SkillArgument{{Name: skillArgument, Description: cmp.Or(file.Hint, "What to apply the skill to.")}}
		tool := utilityTool(file.Name, "Load this skill's instructions: "+file.Description, string(schemaOf(argument)))
		target := o.target(tool)
		target.Exposed = skillPrefix + policy.Separator + file.Name
		asTool := item{offer: o, key: file.Name, exposed: target.Exposed, definition: tool.Definition, tool: tool, skill: file, gate: ix.newGate(target)}
		asPrompt := asTool
		asPrompt.definition = wire.Object{
			{Name: "name", Value: wire.Quote(file.Name)},
			{Name: "description", Value: wire.Quote(file.Description)},
			{Name: "arguments", Value: wire.Encode(argument)},
		}
		if ix.prompts.add(&asPrompt); !file.ForPeople {
			o.tools = append(o.tools, &asTool)
			ix.tools.add(&asTool)
		}
	}
}

// sources are the servers, and then the skill files.
func (ix *index) sources() []*offer { return append(slices.Clip(ix.offers), ix.skillFiles) }

// routeSkillFile answers for a skill file, as a tool or as a prompt.
func routeSkillFile(it *item, method string, params wire.Object) route {
	given := params.Open("arguments").Get(skillArgument)
	if !wire.IsNull(given) && given.Kind() != '"' {
		return route{offer: it.offer, refusal: wire.Fail(jsonrpc.CodeInvalidParams, "A skill's %q must be text.", skillArgument)}
	}
	text := it.skill.Render(wire.Text(given))
	r := route{offer: it.offer, gate: it.gate, tool: it.tool, params: params, answer: wire.ToolText(text, false).Fields}
	if method != wire.CallTool {
		message := wire.Object{{Name: "role", Value: wire.Quote("user")}, {Name: "content", Value: wire.TextBlock(text)}}
		r.answer = wire.Object{{Name: "description", Value: wire.Quote(it.skill.Description)}, {Name: "messages", Value: wire.Array([]wire.Raw{message.Raw()})}}
	}
	return r
}
