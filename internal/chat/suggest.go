package chat

import (
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
)

// Suggestion is a command that could follow from what has been typed.
type Suggestion struct{ Text, Arguments, Description string }

const maxSuggestions = 30

// Suggest lists the commands that hold every word of what has been typed.
func (s *Service) Suggest(ctx context.Context, actor auth.User, id, typed string) ([]Suggestion, error) {
	chat, err := s.gateway.OpenChat(actor, id)
	if err != nil {
		return nil, err
	}
	all := []Suggestion{
		{"/mcp status", "", "Show each server's state"},
		{"/mcp tools", "[server]", "List the tools of this conversation"},
		{"/tool", "<name> [JSON]", "Run a tool by hand"},
	}
	if actor.IsAdmin() {
		all = slices.Insert(all, 2, Suggestion{"/mcp reconnect", "<server>", "Connect to a server anew"})
	}
	for _, skill := range s.gateway.Skills(ctx, chat.Session) {
		var names []string
		for _, a := range skill.Arguments {
			names = append(names, map[bool]string{true: "<" + a.Name + ">", false: "[" + a.Name + "]"}[a.Required])
		}
		all = append(all, Suggestion{"/" + skill.Name, strings.Join(names, " "), plain.Line(skill.Description, 120)})
	}
	typed = strings.ToLower(typed)
	for _, lead := range []string{"/tool ", "/mcp tools ", "/mcp reconnect "} {
		if strings.HasPrefix(typed, lead) {
			all, err = s.operands(actor, id, lead)
		}
	}
	words := strings.Fields(strings.TrimPrefix(typed, "/"))
	all = slices.DeleteFunc(all, func(one Suggestion) bool {
		text := strings.ToLower(one.Text)
		return strings.HasPrefix(typed, text+" ") || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	return all[:min(len(all), maxSuggestions)], err
}

// operands completes a command that takes a tool or a server.
func (s *Service) operands(actor auth.User, id, lead string) (all []Suggestion, err error) {
	servers, err := s.gateway.SessionTools(actor, id)
	for _, server := range servers {
		if lead != "/tool " {
			all = append(all, Suggestion{Text: lead + server.Name, Description: string(server.State)})
			continue
		}
		for _, tool := range server.Tools {
			if tool.Verdict != policy.Deny {
				all = append(all, Suggestion{Text: lead + tool.Exposed, Description: plain.Line(tool.Description(), 120)})
			}
		}
	}
	return all, err
}
