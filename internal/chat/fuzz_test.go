package chat

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

func readStream(status int, body string) (*answer, error) {
	a := &answer{byIndex: map[int64]*Call{}}
	return a, a.read(&http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, func(bool) {})
}

// FuzzModelStream reads any text as a stream and as a refusal. Sent in pieces as a reply's words and a call's arguments, it comes back whole.
func FuzzModelStream(f *testing.F) {
	f.Add(`[{"error":{"message":"too many tokens"}}]`, uint8(0))
	f.Add(`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text","signature":"s"},7],`+
		`"tool_calls":[{"function":{"name":"a","arguments":{}}},{"function":{"name":"b"}}]},"finish_reason":"stop"}]}`, uint8(7))
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		if _, err := readStream(http.StatusBadRequest, text); err == nil {
			t.Fatal("a refusal was taken for a reply")
		}
		if a, err := readStream(http.StatusOK, text); err == nil && !wire.Encode(a.thought.whole()).IsValid(wire.Lenient) {
			t.Fatalf("the reasoning cannot be sent back: %s", wire.Encode(a.thought.whole()))
		}
		if !utf8.ValidString(text) {
			return
		}
		var stream strings.Builder
		stream.WriteString(`data: {"choices":[{"delta":{"tool_calls":[{"id":"c","function":{"name":"tool"}}]},"finish_reason":"tool_calls"}]}` + "\n\n")
		for rest := []rune(text); len(rest) > 0; rest = rest[min(len(rest), int(step)+1):] {
			piece := wire.Quote(string(rest[:min(len(rest), int(step)+1)]))
			fmt.Fprintf(&stream, `data: {"choices":[{"delta":{"content":%s,"tool_calls":[{"function":{"arguments":%[1]s}}]}}]}`+"\n\n", piece)
		}
		if a, err := readStream(http.StatusOK, stream.String()); err != nil || a.text.String() != text || len(a.calls) != 1 || a.calls[0].Arguments != text {
			t.Fatalf("got %q and %v: %v", a.text.String(), a.calls, err)
		}
	})
}

// FuzzSkillArguments checks that what follows a skill's command gives only text, and only to the skill's own arguments.
func FuzzSkillArguments(f *testing.F) {
	for _, text := range []string{"plain words", `who=ada topic="a b"`, `{"who":"ada"}`, `{"other":1}`} {
		f.Add("who", "topic", text)
	}
	f.Fuzz(func(t *testing.T, first, second, text string) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return // the names come from JSON
		}
		values := skillArguments([]gateway.SkillArgument{{Name: first}, {Name: second}}, text)
		for _, m := range values {
			if m.Name != first && m.Name != second || m.Value.Kind() != '"' || !values.Raw().IsValid() {
				t.Fatalf("got %s", values.Raw())
			}
		}
	})
}
