package chat

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// command matches a slash and a name, but not a path such as /etc/hosts.
var command = regexp.MustCompile(`(?s)^/([\pL\pN_.:-]+)(?:\s+(.*))?$`)

// Form is a command that lacks its arguments. It is the cause of the error that Send then returns.
type Form struct {
	// Command, with a JSON object after it, is whole.
	Command     string
	Description string
	Schema      wire.Object
}

func (f *Form) Error() string { return f.Command + " needs its arguments" }

func (f *Form) refusal() error {
	var names []string
	for _, property := range f.Schema.Open("properties") {
		names = append(names, property.Name)
	}
	return fault.Field("text", "%w, as a JSON object: %s.", f, plain.Line(strings.Join(names, ", "), 500))
}

// Form returns the form of a command, as Form.Command names it.
func (s *Service) Form(ctx context.Context, actor auth.User, id, command string) (*Form, error) {
	chat, err := s.gateway.OpenChat(actor, id)
	if err != nil {
		return nil, err
	}
	if name, isTool := strings.CutPrefix(command, "/tool "); isTool {
		if tool, found := chat.Tool(name); found {
			return &Form{command, tool.Description, tool.Schema}, nil
		}
	}
	for _, skill := range s.gateway.Skills(ctx, chat.Session) {
		if form := skillForm(skill); form.Command == command {
			return form, nil
		}
	}
	return nil, fault.New(fault.NotFound, "This conversation no longer has that command.")
}

func skillForm(skill gateway.Skill) *Form {
	return &Form{"/" + skill.Name, skill.Description, wire.Open(skill.Schema())}
}

// interpret returns the messages with which text opens a turn.
func (s *Service) interpret(ctx context.Context, actor auth.User, chat *gateway.Chat, text string) ([]Message, error) {
	said := Message{Role: User, State: Done, Text: text}
	parts := command.FindStringSubmatch(text)
	if parts == nil {
		_, err := s.gateway.Model()
		return []Message{said, {Role: Assistant, State: Running}}, err
	}
	var next Message
	var err error
	switch name, rest := parts[1], parts[2]; strings.ToLower(name) {
	case "mcp":
		next, err = s.mcpCommand(ctx, actor, chat, rest)
	case "tool":
		next, err = toolCommand(chat, rest)
	default:
		next, err = skillCommand(s.gateway.Skills(ctx, chat.Session), name, rest)
	}
	said.Command = true
	return []Message{said, next}, err
}

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if at := strings.IndexAny(text, " \t\n"); at >= 0 {
		return text[:at], strings.TrimSpace(text[at:])
	}
	return text, ""
}

func byHand(method, name, arguments string) (Message, error) {
	call := Call{ID: auth.NewID("call"), Method: method, Name: name, Arguments: arguments, ByHand: true}
	if argumentsOf(call) == nil {
		return Message{}, fault.Field("text", `The arguments must be one JSON object, such as {"path": "notes.txt"}.`)
	}
	return Message{Role: Tool, State: Queued, Call: call}, nil
}

func toolCommand(chat *gateway.Chat, text string) (Message, error) {
	name, arguments := firstWord(text)
	if name == "" {
		return Message{}, fault.Field("text", "Name the tool to run: /tool NAME. /mcp tools lists them.")
	}
	name = chat.ExposedName(name)
	if tool, _ := chat.Tool(name); arguments == "" && len(tool.Schema.Open("properties")) > 0 {
		return Message{}, (&Form{"/tool " + name, tool.Description, tool.Schema}).refusal()
	}
	return byHand(wire.CallTool, name, arguments)
}

func skillCommand(skills []gateway.Skill, name, text string) (Message, error) {
	// Files are listed first, so one beats a prompt of the same short name.
	found := slices.DeleteFunc(skills, func(k gateway.Skill) bool {
		return !strings.EqualFold(k.Name, name) && !strings.EqualFold(k.Short, name)
	})
	if len(found) == 0 {
		return Message{}, fault.Field("text", "There is no command /%s here. Type / to see those there are.", plain.Line(name, 100))
	} else if len(found) > 1 && found[0].Server != "" {
		return Message{}, fault.Field("text", "Several servers have that prompt. Use its whole name, such as /%s.", found[0].Name)
	}
	skill := found[0]
	if len(skill.Arguments) == 0 && text != "" {
		return Message{}, fault.Field("text", "/%s takes no arguments.", skill.Name)
	}
	values := skillArguments(skill.Arguments, text)
	if slices.ContainsFunc(skill.Arguments, func(a gateway.SkillArgument) bool { return a.Required && values.Text(a.Name) == "" }) {
		return Message{}, skillForm(skill).refusal()
	}
	return byHand(wire.GetPrompt, skill.Name, string(values.Raw()))
}

// skillArguments reads a JSON object, name=value pairs, or else text for the first argument.
func skillArguments(arguments []gateway.SkillArgument, text string) (values wire.Object) {
	if text == "" {
		return wire.Object{}
	}
	names := make([]string, len(arguments))
	for i, a := range arguments {
		names[i] = regexp.QuoteMeta(strings.ToValidUTF8(a.Name, ""))
	}
	if raw := wire.Raw(text); raw.IsValid() && raw.Kind() == '{' {
		foreign := func(m wire.Member) bool {
			return m.Value.Kind() != '"' || !slices.Contains(names, regexp.QuoteMeta(m.Name))
		}
		if values = wire.Open(raw); !slices.ContainsFunc(values, foreign) {
			return values
		}
	}
	keys := regexp.MustCompile(fmt.Sprintf(`(?:^|\s+)(%s)=`, strings.Join(names, "|"))).FindAllStringSubmatchIndex(text, -1)
	if len(keys) == 0 || keys[0][0] > 0 {
		return wire.Object{{Name: arguments[0].Name, Value: wire.Quote(text)}}
	}
	values, keys = wire.Object{}, append(keys, []int{len(text)})
	for i, key := range keys[:len(keys)-1] {
		value := wire.Raw(text[key[1]:keys[i+1][0]])
		if !value.IsValid() || value.Kind() != '"' {
			value = wire.Quote(string(value))
		}
		values = values.With(text[key[2]:key[3]], value)
	}
	return values
}
