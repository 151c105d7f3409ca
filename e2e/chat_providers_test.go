package e2e

import (
	"net/http"
	"testing"

	"mcpconsole/e2e/mock"
)

// streams sends each delta in a chunk of its own, and then the reason to finish.
func streams(finish string, deltas ...object) cue {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, delta := range deltas {
			streamChunk(w, delta, nil)
		}
		streamChunk(w, object{}, finish)
	}
}

func echoWithoutID(arguments string) object {
	return object{"tool_calls": []object{{"id": "", "function": object{"name": "m__echo", "arguments": arguments}}}}
}

func TestChatTellsApartCallsWithNoIndexOrID(t *testing.T) {
	t.Parallel()
	c, model, notes := chatConsole(t, mock.Options{Tools: []string{`{"name":"typed","inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"}}`}})
	model.will(streams("stop", echoWithoutID(`{"n":1}`), echoWithoutID(`{"n":`), echoWithoutID(`2}`)), says("Both ran."))
	mustHold(t, c.talk().say("Twice"), "Both ran.")
	mustHold(t, notes.String(), `{"n":1}`, `{"n":2}`)
	mustHold(t, model.offered(), "m__typed")
	mustNotHold(t, model.lastRequest(), "$schema")
}

func TestChatReturnsReasoningWithinItsTurn(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{})
	detail := func(members object) object {
		return object{"reasoning_details": []object{merged(object{"index": 0}, members)}}
	}
	model.will(streams("tool_calls",
		detail(object{"type": "reasoning.text", "text": "Let me ", "signature": ""}), detail(object{"type": "reasoning.text", "text": "look."}),
		detail(object{"type": "reasoning.text", "signature": "of-the-whole"}),
		detail(object{"type": "reasoning.encrypted", "data": "one"}), detail(object{"type": "reasoning.encrypted", "data": "two"}),
		object{"reasoning_content": "Plain "}, object{"reasoning_content": "words.", "reasoning_details": nil}, echoWithoutID("{}"),
	), says("Done."), says("Welcome."))
	k := c.talk()
	k.say("Think")
	mustHold(t, model.lastRequest(), `"reasoning_content":"Plain words."`, `"reasoning_details":[{"index":0,"signature":"of-the-whole","text":"Let me look.","type":"reasoning.text"},`+
		`{"data":"one","index":0,"type":"reasoning.encrypted"},{"data":"two",`)
	k.say("Thanks")
	mustNotHold(t, model.lastRequest(), "reasoning")
}

func TestChatRunsNoCallOfAReplyThatItsEndpointGaveUp(t *testing.T) {
	t.Parallel()
	c, model, notes := chatConsole(t, mock.Options{})
	for finish, want := range map[string]string{
		"error": "gave up", "abort": "gave up", "function_call_filter: MALFORMED_FUNCTION_CALL": "MALFORMED", "content_filter: PROHIBITED_CONTENT": "content filter",
	} {
		model.will(streams(finish, echoWithoutID("{}")))
		mustHold(t, c.talk().say("Hello"), want, `"state":"failed"`)
	}
	mustNotHold(t, notes.String(), "tools/call")
}
