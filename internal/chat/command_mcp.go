package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
)

// maxRows bounds a command's table.
const maxRows = 200

// mcpCommand answers /mcp. It tells a user no more than their Tool access does.
func (s *Service) mcpCommand(ctx context.Context, actor auth.User, chat *gateway.Chat, text string) (Message, error) {
	servers, err := s.gateway.SessionTools(actor, chat.ID)
	if err != nil {
		return Message{}, err
	}
	verb, name := firstWord(text)
	if name != "" {
		if servers = slices.DeleteFunc(servers, func(v gateway.SessionServer) bool { return !strings.EqualFold(v.Name, name) }); len(servers) == 0 {
			return Message{}, fault.Field("text", "This conversation has no server named %q.", plain.Line(name, 130))
		}
	}
	switch verb = strings.ToLower(verb); {
	case verb == "status" || verb == "":
		return table(statusSummary(servers), []string{"Server", "State", "Tools", "Note"}, statusRows(servers)), nil
	case verb == "tools":
		rows := toolRows(servers)
		summary := plain.Count(len(rows), "tool") + "."
		if name != "" {
			summary += " " + cmp.Or(servers[0].Locked, servers[0].Down)
		}
		return table(strings.TrimSpace(summary), []string{"Tool", "Access", "Description"}, rows), nil
	case verb == "reconnect" && name != "":
		note := Message{Role: Note, State: Done, Text: "Reconnecting to " + servers[0].Name + ". /mcp status shows how it went."}
		return note, s.gateway.Reconnect(ctx, actor, name)
	}
	return Message{}, fault.Field("text", "Use /mcp status, /mcp tools [server] or /mcp reconnect <server>.")
}

func table(summary string, headings []string, rows [][]string) Message {
	note := Message{Role: Note, State: Done, Text: "This conversation has " + summary}
	if len(rows) > maxRows {
		rows, note.Text = rows[:maxRows], fmt.Sprintf("%s These are the first %d; name a server to see fewer.", note.Text, maxRows)
	}
	if len(rows) > 0 {
		note.Table = append([][]string{headings}, rows...)
	}
	return note
}

func statusSummary(servers []gateway.SessionServer) string {
	open := slices.DeleteFunc(slices.Clone(servers), func(v gateway.SessionServer) bool { return v.Locked != "" })
	if len(open) < len(servers) {
		return fmt.Sprintf("%d of %s.", len(open), plain.Count(len(servers), "server"))
	}
	return plain.Count(len(servers), "server") + "."
}

func statusRows(servers []gateway.SessionServer) (rows [][]string) {
	for _, v := range servers {
		note := cmp.Or(v.Locked, v.Down)
		if !v.On {
			note = strings.TrimSpace("Switched off here. " + note)
		}
		rows = append(rows, []string{v.Name, string(v.State), fmt.Sprintf("%d of %d", v.Usable, len(v.Tools)), note})
	}
	return rows
}

func toolRows(servers []gateway.SessionServer) (rows [][]string) {
	words := map[policy.Verdict]string{policy.Allow: "allowed", policy.Ask: "asks first", policy.Deny: "off"}
	for _, v := range servers {
		for _, tool := range v.Tools {
			if !tool.Locked {
				rows = append(rows, []string{tool.Exposed, words[tool.Verdict], plain.Line(tool.Description(), 120)})
			}
		}
	}
	return rows
}
