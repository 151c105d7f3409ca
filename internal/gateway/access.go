package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

// Access is the policy in force, with what it comes to for each audience.
type Access struct {
	Policy config.Policy `json:"policy"`
	// Written is Policy without the overrides. Editors start from it.
	Written config.Policy `json:"-"`
	// Version goes back with a change, to detect another made meanwhile.
	Version string         `json:"version"`
	Servers []ServerAccess `json:"servers"`
	Doubts  []policy.Doubt `json:"doubts"`
	// Overrides are the fields that the environment sets.
	Overrides []config.Override `json:"overrides,omitempty"`
}

// ServerAccess is one row of the grid. Agents, roles, the sandbox and sessions' switches can narrow it further.
type ServerAccess struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	// Known is false until the server has been listed. Tools counts utility tools too.
	Known bool `json:"known"`
	Tools int  `json:"tools"`
	// Audiences are in the order of policy.Audiences.
	Audiences []Reach `json:"audiences"`
}

// Reach is how much of a server an audience gets.
type Reach struct {
	Audience config.Audience `json:"audience"`
	policy.Standing
	// Usable counts the tools that are not denied, and Asking those of them that need approval.
	Usable int `json:"usable"`
	Asking int `json:"asking"`
}

// Describe puts one of the server's reaches in a few words.
func (s ServerAccess) Describe(r Reach) string {
	switch {
	case !r.Open:
		return "Closed"
	case !s.Known:
		return "Open, not listed yet"
	case r.Asking > 0:
		return fmt.Sprintf("%d of %d, %d on approval", r.Usable, s.Tools, r.Asking)
	}
	return fmt.Sprintf("%d of %d", r.Usable, s.Tools)
}

// ServerPermissions is a server's row of the grid, opened up into its tools.
type ServerPermissions struct {
	ServerAccess
	Version  string       `json:"version"`
	ToolList []ToolAccess `json:"toolList"`
}

// ToolAccess is one tool by audience, in the order of policy.Audiences.
type ToolAccess struct {
	Name      string           `json:"name"`
	Exposed   string           `json:"exposed"`
	Hints     Hints            `json:"hints"`
	Audiences []ToolPermission `json:"audiences"`
}

// ToolPermission is what an audience's own rules say about a tool, and what comes of them.
type ToolPermission struct {
	Audience config.Audience `json:"audience"`
	Granted  bool            `json:"granted"`
	Override config.Mode     `json:"override,omitempty"`
	policy.Decision
}

// Access returns the policy, the grid, and the rules that match nothing.
func (g *Gateway) Access(actor auth.User) (Access, error) {
	if err := requireAdmin(actor); err != nil {
		return Access{}, err
	}
	ix := g.currentIndex()
	access := Access{Policy: ix.doc.Policy, Written: ix.doc.Written().Policy, Version: g.versionOf(ix.doc.Policy), Doubts: ix.doubts(), Overrides: ix.doc.Overrides}
	for _, o := range ix.offers {
		access.Servers = append(access.Servers, o.access())
	}
	if len(ix.skillFiles.tools) > 0 {
		access.Servers = append(access.Servers, ix.sumAccess(ix.skillFiles))
	}
	return access, nil
}

// Permissions returns each tool of one server by audience.
func (g *Gateway) Permissions(actor auth.User, server string) (ServerPermissions, error) {
	ix := g.currentIndex()
	o, err := ix.governed(server)
	if err = cmp.Or(requireAdmin(actor), err); err != nil {
		return ServerPermissions{}, err
	}
	permissions := ServerPermissions{ServerAccess: ix.sumAccess(o), Version: g.versionOf(ix.doc.Policy)}
	for _, it := range o.tools {
		tool := ToolAccess{Name: it.key, Exposed: it.exposed, Hints: it.tool.Hints}
		for _, audience := range policy.Audiences {
			rules := ix.rules.Audiences[audience]
			tool.Audiences = append(tool.Audiences, ToolPermission{
				Audience: audience, Granted: policy.Admits(rules, o.Name) && policy.Granted(rules, o.Name, it.key),
				Override: policy.OverrideOf(rules, &it.gate.Target), Decision: policy.DecideFor(ix.rules, audience, &it.gate.Target),
			})
		}
		permissions.ToolList = append(permissions.ToolList, tool)
	}
	return permissions, nil
}

// governed finds what policy can name as a server, which includes the skill files.
func (ix *index) governed(name string) (*offer, error) {
	if strings.EqualFold(name, config.SkillServer) {
		return ix.skillFiles, nil
	}
	_, err := ix.server(name)
	return ix.offerOf[strings.ToLower(name)], err
}

func (ix *index) sumAccess(o *offer) ServerAccess {
	row := ServerAccess{Name: o.Name, File: o.file, Known: o.known, Tools: len(o.tools)}
	for _, audience := range policy.Audiences {
		reach := Reach{Audience: audience, Standing: policy.StandingOf(ix.rules.Audiences[audience], o.Name)}
		for i := 0; reach.Open && i < len(o.tools); i++ {
			switch policy.DecideFor(ix.rules, audience, &o.tools[i].gate.Target).Verdict {
			case policy.Ask:
				reach.Usable, reach.Asking = reach.Usable+1, reach.Asking+1
			case policy.Allow:
				reach.Usable++
			}
		}
		row.Audiences = append(row.Audiences, reach)
	}
	return row
}

// targets are a server's tools as policy sees them, or nil if it was never listed.
func (o *offer) targets() []*policy.Target {
	if !o.known {
		return nil
	}
	targets := make([]*policy.Target, len(o.tools))
	for i, it := range o.tools {
		targets[i] = &it.gate.Target
	}
	return targets
}

func (ix *index) findDoubts() []policy.Doubt { return ix.rules.Doubts(ix.listed()) }

func (ix *index) listed() []policy.Listed {
	sources := ix.sources()
	listed := make([]policy.Listed, len(sources))
	for i, o := range sources {
		listed[i] = policy.Listed{Server: &o.Server, Targets: o.targets()}
	}
	for _, prompt := range ix.prompts.items {
		i := slices.Index(sources, prompt.offer)
		listed[i].Targets = append(listed[i].Targets, &prompt.gate.Target)
	}
	return listed
}
