package chat

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

func TestPiecesOfAResultJoinUp(t *testing.T) {
	const text = "aé漢😀b😀😀漢é"
	m := Message{ID: 1, Call: Call{Result: wire.ToolText(text, false).Result}}
	for room := 1; room <= len(text); room++ {
		joined := ""
		for cut := true; cut; {
			var piece, note string
			piece, note, cut = strings.Cut(excerpt(m, len(joined), room), "\n\n")
			if joined += piece; piece == "" || !utf8.ValidString(piece) || cut && !strings.Contains(note, `"offset":`+strconv.Itoa(len(joined))+"}") {
				t.Fatalf("room %d: piece %q, note %q", room, piece, note)
			}
		}
		if joined != text {
			t.Errorf("room %d: got %q", room, joined)
		}
	}
}

func TestSkillCommands(t *testing.T) {
	arguments := []gateway.SkillArgument{{Name: "city", Required: true}, {Name: "a.b"}}
	skills := func() []gateway.Skill {
		return []gateway.Skill{
			{Name: "skill__plan", Short: "plan"}, {Name: "mcp__a__plan", Short: "plan", Server: "a"},
			{Name: "mcp__a__trip", Short: "trip", Server: "a", Arguments: arguments}, {Name: "mcp__b__trip", Short: "trip", Server: "b"},
		}
	}
	for line, want := range map[string]string{
		"plan":                               "skill__plan {}",
		"trip Oslo":                          "Several servers",
		"mcp__a__trip":                       "needs its arguments, as a JSON object: city, a.b.",
		"mcp__a__trip a.b=1":                 "needs its arguments",
		"mcp__b__trip surplus":               "takes no arguments",
		"MCP__a__trip New York, x=1":         `{"city":"New York, x=1"}`,
		`mcp__a__trip a.b=x y city="Rio"`:    `{"a.b":"x y","city":"Rio"}`,
		`mcp__a__trip {"city":"Rio"}`:        `{"city":"Rio"}`,
		`mcp__a__trip {"some":"other JSON"}`: `{"city":"{\"some\":\"other JSON\"}"}`,
	} {
		name, rest := firstWord(line)
		m, err := skillCommand(skills(), name, rest)
		got := m.Call.Name + " " + m.Call.Arguments
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("/%s gave %s, want %s", line, got, want)
		}
	}
}
