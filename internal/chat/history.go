package chat

import (
	"cmp"
	"slices"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// request is the body of a chat completion. Schemas and a provider's extras
// stay raw, where a client library's types would round numbers or drop members.
type request struct {
	Model    string         `json:"model"`
	Messages []messageParam `json:"messages"`
	Tools    []toolParam    `json:"tools,omitempty"`
	Stream   bool           `json:"stream"`
}

type messageParam struct {
	Role string `json:"role"`
	// Content is a string or a list of parts, and absent beside calls that came without words.
	Content any         `json:"content,omitzero"`
	Calls   []callParam `json:"tool_calls,omitempty"`
	CallID  string      `json:"tool_call_id,omitempty"`
	Reasoning
}

type function struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Parameters  wire.Raw `json:"parameters,omitzero"`
	Arguments   string   `json:"arguments,omitempty"`
}

type toolParam struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type callParam struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	Extra    wire.Raw `json:"extra_content,omitzero"`
}

func newTool(name, description string, schema wire.Raw) toolParam {
	// Gemini's schemas have no $schema, which nearly every TypeScript server writes.
	if fields := wire.Open(schema); fields.Get("$schema") != nil {
		schema = fields.Without("$schema").Raw()
	}
	// MCP lets an object without arguments leave out properties, and OpenAI does not.
	if fields := wire.Open(schema); fields.Get("properties") == nil {
		schema = fields.With("properties", wire.Raw("{}")).Raw()
	}
	return toolParam{"function", function{Name: name, Description: description, Parameters: schema}}
}

// history is a conversation as the model reads it. Every call gets a result,
// however it ended, since endpoints refuse one without.
func history(instructions string, messages []Message, model config.Model) []messageParam {
	params := []messageParam{{Role: "system", Content: instructions}}
	for i := 0; i < len(messages); i++ {
		m := messages[i]
		var calls []Message
		for ; i+1 < len(messages) && messages[i+1].Role == Tool; i++ {
			calls = append(calls, messages[i+1])
		}
		// Reasoning and pictures are costly, so the model sees them only in the turn that made them.
		reply, thisTurn := messageParam{Role: "assistant"}, !slices.ContainsFunc(messages[i+1:], spoken)
		if thisTurn && len(calls) > 0 {
			reply.Reasoning = m.Reasoning
		}
		switch {
		case len(calls) > 0 && calls[0].Call.Method == wire.GetPrompt:
			if calls[0].State == Done {
				params = append(params, messageParam{Role: "user", Content: calls[0].Call.ResultText()})
			}
			continue
		case m.Role == User && (!m.Command || len(calls) > 0):
			params = append(params, messageParam{Role: "user", Content: m.Text})
		case m.Role == Assistant && m.Text != "":
			reply.Content = m.Text
		}
		for _, c := range calls {
			arguments := cmp.Or(string(argumentsOf(c.Call)), "{}")
			reply.Calls = append(reply.Calls, callParam{c.Call.ID, "function", function{Name: c.Call.Name, Arguments: arguments}, c.Call.Extra})
		}
		if reply.Content != nil || len(calls) > 0 {
			params = append(params, reply)
		}
		for _, c := range calls {
			params = append(params, messageParam{Role: "tool", CallID: c.Call.ID, Content: outcome(c)})
		}
		if thisTurn && !model.TextOnly {
			params = append(params, pictures(calls)...)
		}
	}
	return params
}

func outcome(m Message) string {
	text := m.Call.ResultText()
	if m.Call.Shown > 0 {
		text = excerpt(m, 0, m.Call.Shown)
	}
	if m.State != Done {
		return "Error: " + m.Problem + text
	}
	return cmp.Or(text, "(no content)")
}

var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// pictures follow their results as a user's message, as a tool's message takes only text.
func pictures(calls []Message) []messageParam {
	type part = map[string]any
	parts := []part{{"type": "text", "text": "The tools returned these pictures."}}
	for _, c := range calls {
		for _, block := range c.Call.Content() {
			if kind := block.Text("mimeType"); block.Text("type") == "image" && slices.Contains(pictureTypes, kind) {
				parts = append(parts, part{"type": "image_url", "image_url": part{"url": "data:" + kind + ";base64," + block.Text("data")}})
			}
		}
	}
	if len(parts) == 1 {
		return nil
	}
	return []messageParam{{Role: "user", Content: parts}}
}
