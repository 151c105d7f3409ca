package gateway

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// AgentsDisclosure in SessionOptions leaves the mode to the session's agent again.
const AgentsDisclosure config.Disclosure = "agent"

// Disclosure is how a session is offered its tools, and what each way would cost.
type Disclosure struct {
	// Mode is in force. It is the agent's, AgentMode, unless Chosen is set.
	Mode      config.Disclosure `json:"mode"`
	Chosen    bool              `json:"chosen"`
	AgentMode config.Disclosure `json:"agentMode"`
	// Tools counts what direct mode lists.
	Tools int `json:"tools"`
	// The estimated tokens of the tool list and the instructions, which a model reads on every turn.
	DirectTokens      int `json:"directTokens"`
	ProgressiveTokens int `json:"progressiveTokens"`
}

// Disclosure describes a session's mode, by the session's id or name. UpdateSession changes it.
func (g *Gateway) Disclosure(actor auth.User, session string) (Disclosure, error) {
	s, err := g.findSession(actor, session)
	if err != nil {
		return Disclosure{}, err
	}
	v := g.viewOf(s)
	d := Disclosure{
		Mode: v.mode(s), Chosen: s.row().Disclosure != "", AgentMode: v.agentMode(),
		DirectTokens: estimateTokens([]byte(v.instructions())), ProgressiveTokens: estimateTokens(metaTools) + estimateTokens([]byte(v.briefing())),
	}
	for _, it := range v.tools.items {
		if v.lists(it) {
			d.Tools++
			d.DirectTokens += it.encoded().tokens
		}
	}
	return d, nil
}

func (v *view) agentMode() config.Disclosure {
	return cmp.Or(v.rules.Agents[v.subject.Agent].Disclosure, config.Direct)
}

func (v *view) mode(s *Session) config.Disclosure {
	return cmp.Or(config.Disclosure(s.settings.Load().row.Disclosure), v.agentMode())
}

func settleDisclosure(row *store.Session, asked config.Disclosure) error {
	switch asked {
	case "":
	case config.Direct, config.Progressive:
		row.Disclosure = string(asked)
	case AgentsDisclosure:
		row.Disclosure = ""
	default:
		return fault.Field("disclosure", "The disclosure is direct, progressive or agent.")
	}
	return nil
}

// estimateTokens guesses what a model's tokenizer makes of JSON or prose. The
// tables for an exact count would add megabytes, and fit only one maker's models.
func estimateTokens(text []byte) int {
	const perASCII, perOther = 23, 75 // hundredths of a token a character
	hundredths := 0
	for _, b := range text {
		if b < utf8.RuneSelf {
			hundredths += perASCII
		} else if utf8.RuneStart(b) {
			hundredths += perOther
		}
	}
	return (hundredths + 99) / 100
}

// briefing takes the place of the servers' instructions in progressive mode.
// It names the servers, since a model searches only for what it suspects is there.
func (v *view) briefing() string {
	var names []string
	for _, o := range v.sources() {
		if v.reaches(o) {
			names = append(names, o.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Find tools and skills with %s. They come from: %s", listTools, plain.Cut(strings.Join(names, ", "), 1000))
}

// The meta-tools, which are all that a progressive session is offered. Any
// session may call them, so a client that never lists again outlasts a change of mode.
const (
	listTools     = "mcp__list_tools"
	describeTools = "mcp__describe_tools"
	useTool       = "mcp__use_tool"
)

var metaTools = wire.Array([]wire.Raw{
	utilityTool(listTools,
		"Find tools and skills. With capability, returns the best matches; without, lists the servers and what they offer.",
		`{"type":"object","properties":{"capability":{"type":"string","description":"What you want to do, in a few keywords. One task a search."},`+
			`"serverName":{"type":"string","description":"Only this server."}}}`).Definition.Raw(),
	utilityTool(describeTools,
		"Get the input schemas of tools, or the instructions of skills, before you use them.",
		`{"type":"object","properties":{"toolNames":{"type":"array","items":{"type":"string"},"minItems":1}},"required":["toolNames"]}`).Definition.Raw(),
	utilityTool(useTool,
		"Run a tool or load a skill that "+listTools+" found.",
		`{"type":"object","properties":{"toolName":{"type":"string"},`+
			`"toolArgs":{"type":"object","description":"Arguments that fit the tool's input schema.","additionalProperties":true}},"required":["toolName"]}`).
		Definition.Without("annotations").Raw(),
})
