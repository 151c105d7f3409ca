// Package policy decides what a session may do with a tool, and says why.
// Everything here is a pure function of its arguments.
package policy

import (
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/config"
)

// Rules are the parts of the document that apply to every server.
type Rules struct {
	// Enabled is the mcp.enabled master switch.
	Enabled bool
	config.Policy
	// heads speed up the long lists of patterns. Without them the answers are the same.
	heads map[listID]heads
	// overrideKeys are those of each audience's toolOverrides, as a list that heads can know.
	overrideKeys map[config.Audience][]string
}

// Posture is how cautious a session is about running tools unasked.
type Posture string

// The postures, loosest first.
const (
	Full      Posture = "full"
	Workspace Posture = "workspace"
	Guarded   Posture = "guarded"
	ReadOnly  Posture = "read-only"
)

// Postures lists the postures, loosest first.
var Postures = []Posture{Full, Workspace, Guarded, ReadOnly}

// Audiences lists the audiences, most trusted first.
var Audiences = []config.Audience{config.Personal, config.Team, config.Public}

// Subject is a session, as far as policy is concerned.
type Subject struct {
	SessionID string
	Role      string
	Agent     string
	Audience  config.Audience
	Posture   Posture
	Sandboxed bool
	// Off holds the session's switches that are off.
	Off map[Switch]bool
}

// Switch names a tool by lower-cased server and upstream name, or with no Tool, the whole server.
type Switch struct{ Server, Tool string }

// Server is an entry of the document, as far as policy is concerned.
type Server struct {
	Name   string
	Prefix string
	Entry  *config.Entry
	// SharedLogin is set if every call acts as the one account that an admin signed in with.
	SharedLogin bool
	// Agents are the only ones to have a server that comes from an agent file.
	Agents []string
}

// Key is the form of the name that switches and grants are stored under.
func (s *Server) Key() string { return strings.ToLower(s.Name) }

// Target is a tool. Resources and prompts are judged as the utility tools that
// reach them, so that no route to them is more open than another.
type Target struct {
	Server *Server
	// Name is the upstream name.
	Name    string
	Exposed string
	// Prompt is the upstream name of the prompt asked for, which deny rules can single out.
	Prompt string
	// The tool's annotations; nil where the server did not say.
	ReadOnly, Destructive, OpenWorld *bool
	// Withheld, if set, says why the tool is offered to nobody.
	Withheld string
}

// Verdict is the outcome of a decision.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Decision is a verdict with the rule behind it.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Layer   Layer   `json:"layer"`
	// Reason is a sentence for people.
	Reason string `json:"reason"`
	// Path is the rule's dotted place in the document, if it has one.
	Path string `json:"path,omitempty"`
	// EveryTime is set when saved grants do not count.
	EveryTime bool `json:"everyTime,omitzero"`
}

// Layer is one stage of the gate.
type Layer string

// The layers, in order.
const (
	LayerServer   Layer = "server"
	LayerFilter   Layer = "filter"
	LayerTools    Layer = "tools"
	LayerAgent    Layer = "agent"
	LayerAudience Layer = "audience"
	LayerRole     Layer = "role"
	LayerSandbox  Layer = "sandbox"
	LayerSession  Layer = "session"
	LayerApproval Layer = "approval"
)

var layers = []struct {
	name  Layer
	judge func(*question) Decision
}{
	{LayerServer, (*question).server},
	{LayerFilter, (*question).filter},
	{LayerTools, (*question).tools},
	{LayerAgent, (*question).agent},
	{LayerAudience, (*question).audience},
	{LayerRole, (*question).role},
	{LayerSandbox, (*question).sandbox},
	{LayerSession, (*question).session},
	{LayerApproval, (*question).approval},
}

// Decide returns the first denial, or else what approval says. No layer can
// undo another's denial.
func Decide(rules *Rules, subject *Subject, target *Target) Decision {
	return ask(rules, subject, rules.AudienceOf(subject), target).decide()
}

// DecideFor is Decide for an audience as such: it leaves out the layers that
// differ between the audience's sessions.
func DecideFor(rules *Rules, audience config.Audience, target *Target) Decision {
	subject := &Subject{SessionID: target.Server.Entry.Scope, Posture: Full}
	q := ask(rules, subject, audience, target)
	if rules.Tools.Sandbox.Mode == "all" {
		return q.decide(LayerAgent, LayerRole)
	}
	return q.decide(LayerAgent, LayerRole, LayerSandbox)
}

func ask(rules *Rules, subject *Subject, audience config.Audience, target *Target) *question {
	return &question{rules: rules, subject: subject, trust: audience, target: target, names: spellingsOf(target)}
}

func (q *question) decide(without ...Layer) (d Decision) {
	q.terse = true
	for _, layer := range layers {
		if d.Verdict != Deny && !slices.Contains(without, layer.name) {
			d = layer.judge(q)
			d.Layer = layer.name
		}
	}
	return d
}

// Explain returns every layer's own verdict, in order.
func Explain(rules *Rules, subject *Subject, target *Target) []Decision {
	q := ask(rules, subject, rules.AudienceOf(subject), target)
	verdicts := make([]Decision, len(layers))
	for i, layer := range layers {
		verdicts[i] = layer.judge(q)
		verdicts[i].Layer = layer.name
	}
	return verdicts
}

// SameFor reports whether two sets of rules agree on all that a session's decisions read.
func (r *Rules) SameFor(other *Rules, subject *Subject) bool {
	read := func(r *Rules) []any {
		agent, agentExists := r.Agents[subject.Agent]
		role, roleExists := r.Roles[subject.Role]
		return []any{r.Enabled, r.Tools, agent, agentExists, role, roleExists, r.Audiences[r.AudienceOf(subject)]}
	}
	return reflect.DeepEqual(read(r), read(other))
}

// Narrower returns the less trusted of two audiences. An unknown one counts as public.
func Narrower(a, b config.Audience) config.Audience {
	i, j := slices.Index(Audiences, a), slices.Index(Audiences, b)
	if i < 0 || j < 0 {
		return config.Public
	}
	return Audiences[max(i, j)]
}

// AudienceOf is the session's audience as its owner's role caps it.
func (r *Rules) AudienceOf(subject *Subject) config.Audience {
	return Narrower(subject.Audience, r.Roles[subject.Role].Audience)
}
