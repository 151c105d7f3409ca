package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

const onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func rawResult(content ...object) string {
	return toJSON(object{"result": toJSON(object{"content": content})})
}

var pictureResult = rawResult(object{"type": "image", "mimeType": "image/png", "data": onePixel})

func TestChatLoopPassesTheGateAndAltersNothing(t *testing.T) {
	t.Parallel()
	c, model, notes := chatConsole(t, mock.Options{Tools: []string{`{"name":"exact","inputSchema":{"type":"object","properties":{"n":{"const":9007199254740993}}}}`}})
	model.will(callsTools("m__echo", `{"n":9007199254740995}`, "m__echo", `{"broken`, "m__absent", "", "m__raw", pictureResult), says("All done."))
	k := c.talk()
	mustHold(t, k.say("Try them all"), `"title":"Try them all"`, "All done.", `"state":"not-run"`)
	mustHold(t, model.lastRequest(), `"const":9007199254740993`, `"stream":true`, `"model":"scripted-1"`, `"extra_content":{"signature":"signed"}`,
		"not one JSON object", "Unknown tool", "data:image/png;base64,"+onePixel)
	mustHold(t, notes.String(), `{"n":9007199254740995}`)
	mustNotHold(t, notes.String(), "broken")
	mustHold(t, c.run("calls", "--json"), `"m__echo"`, k.id)

	model.will(says("Welcome."))
	k.say("Thanks")
	mustHold(t, model.lastRequest(), "Try them all", "All done.")
	mustNotHold(t, model.lastRequest(), "image_url")
}

func TestChatCutsLongResultsAndBoundsItsSteps(t *testing.T) {
	t.Parallel()
	c, model, notes := chatConsole(t, mock.Options{}, object{"resultBytes": 10, "maxSteps": 3})
	readOn := func(offset int) cue {
		return callsTools("mcp__read_result", fmt.Sprintf(`{"result":3,"offset":%d}`, offset))
	}
	model.will(callsTools("m__raw", rawResult(object{"type": "text", "text": "012345678é-the middle-end"})), readOn(11), readOn(21), says("Read it."))
	k := c.talk()
	mustHold(t, k.say("Read"), "limit of 3 steps", `"shown":10`)
	c.api("POST", k.route("/retry"), nil)
	mustNotHold(t, k.await("Read it.", `"busy":false`), "limit of 3 steps")
	mustHold(t, model.lastRequest(), `"012345678é\n\n[Cut at byte 11 of 26.`, `"-the middl\n\n[Cut at byte 21`, `"content":"e-end"`)
	mustHold(t, model.offered(), "mcp__read_result")
	if got := notes.count("tools/call"); got != 1 {
		t.Errorf("the server got %d calls", got)
	}
}

func TestChatExplainsWhatTheModelDidWrong(t *testing.T) {
	t.Parallel()
	const key = "sk-scripted-0123456789"
	c, model, notes := chatConsole(t, mock.Options{}, object{"apiKey": key})
	halfCall := object{"tool_calls": []object{{"id": "a", "function": object{"name": "m__echo", "arguments": "{}"}}}}
	for want, play := range map[string]cue{
		"Try again in 40 s":         fails(429, `{"error":{"message":"slow down"}}`, "Retry-After", "40"),
		"no longer fits":            fails(400, `[{"error":{"message":"prompt is too long: 300000 tokens"}}]`),
		"refused the API key":       fails(401, `{"error":{"message":"Incorrect key `+key+`"}}`),
		"HTTP 404: model not found": fails(404, `{"error":"model not found"}`),
		"HTTP 502: Bad Gateway":     fails(502, `<html>`),
		"is not at that URL":        fails(307, ``, "Location", model.url+"/elsewhere"),
		"not with a streamed":       fails(200, `<html>a home page</html>`),
		"It said: overloaded":       fails(200, "data: {\"error\":{\"message\":\"overloaded\"}}\n\n"),
		"reply was empty":           says(""),
		"ended before":              func(w http.ResponseWriter, _ *http.Request) { streamChunk(w, halfCall, nil) },
		"output limit":              func(w http.ResponseWriter, _ *http.Request) { streamChunk(w, halfCall, "length") },
	} {
		model.will(play)
		transcript := c.talk().say("Hello")
		mustHold(t, transcript, want, `"state":"failed"`)
		mustNotHold(t, transcript, key)
	}
	mustNotHold(t, notes.String(), "tools/call")
	mustNotHold(t, c.api("GET", "/model", nil)+c.api("GET", "/revisions/0", nil), key)
}

func TestChatLeavesOutASchemaThatTheModelRefuses(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{Tools: []string{`{"name":"odd","inputSchema":{"type":"object","properties":{"a":{"type":"array"}}}}`}})
	model.will(fails(400, `{"error":{"message":"array schema missing items"}}`), says("Fine now."))
	mustHold(t, c.talk().say("Hello"), "Fine now.", "left out for their schemas: m__odd")
	mustHold(t, model.offered(), "m__echo")
	mustNotHold(t, model.offered(), "m__odd")
}

func TestChatRepeatsNoCallAfterACrashOrAStop(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(talk){
		"interrupted by a crash":   func(k talk) { k.c.kill(); k.c.start() },
		"interrupted by a restart": func(k talk) { k.c.restart() },
		"stopped by the user":      func(k talk) { k.c.api("POST", k.route("/stop"), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			c, model, notes := chatConsole(t, mock.Options{})
			model.will(callsTools("m__sleep", `{"ms":600000,"a":1}`, "m__echo", "{}"), callsTools("m__sleep", `{"a":1, "ms":600000}`), says("I cannot tell."))
			k := c.talk()
			k.send("Work")
			notes.await(t, "tools/call", 1)
			if status, body := c.apiAs(c.adminToken(), "POST", k.route("/messages"), object{"text": "Again"}); status != http.StatusConflict {
				t.Errorf("a second turn got %d %s", status, body)
			}
			end(k)
			mustHold(t, k.settled(), `"state":"`+strings.Fields(name)[0]+`"`, "outcome is unknown", "before this call began")
			c.api("POST", k.route("/retry"), nil)
			k.await("I cannot tell.", "was not repeated")
			if got := notes.count("tools/call"); got != 1 {
				t.Errorf("the server got %d calls", got)
			}
		})
	}
}

func TestChatRunsCallsTogetherOnlyWhereAllowed(t *testing.T) {
	t.Parallel()
	model, notes := newModel(t), newJournal(t)
	entry := stdioMock(t, mock.Options{Journal: string(notes)}, object{"approval": "allow"})
	c := startConsole(t, merged(withServers(object{"fast": merged(object{"supportsParallelToolCalls": true}, entry), "plain": entry}), model.section()))
	c.await("fast", "connected")
	model.will(callsTools("fast__sleep", `{"ms":600000}`, "fast__sleep", `{"ms":600000}`, "plain__echo", "{}"))
	k := c.talk()
	k.send("Go")
	notes.await(t, "tools/call", 2)
	k.await(`"state":"queued"`)
	c.api("DELETE", k.route(""), nil)
	notes.await(t, "gave up", 2)
	mustNotHold(t, notes.String(), `"name":"echo"`)
}

func TestChatIsItsOwnersAlone(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{})
	ada := c.invite("ada", "member")
	_, body := c.apiAs(ada.token, "POST", "/chats", nil)
	id := fromJSON[struct{ ID string }](t, body).ID
	model.will(says("Noted."))
	if status, body := c.apiAs(ada.token, "POST", "/chats/"+id+"/messages", object{"text": "A private matter"}); status != http.StatusOK {
		t.Fatal(body)
	}
	for _, request := range [][2]string{{"GET", ""}, {"PATCH", ""}, {"DELETE", ""}, {"POST", "/messages"}, {"POST", "/stop"}, {"POST", "/retry"}} {
		if status, body := c.apiAs(c.adminToken(), request[0], "/chats/"+id+request[1], nil); status != http.StatusNotFound {
			t.Errorf("%v gave an admin %d %s", request, status, body)
		}
	}
	sessions := c.api("GET", "/sessions", nil)
	mustHold(t, sessions, id, `"kind":"chat"`, `"posture":"guarded"`)
	mustNotHold(t, sessions+c.api("GET", "/chats", nil)+c.api("GET", "/chat-events", nil), "private matter")
	for _, token := range []string{"", id} {
		mustBeUnauthorized(t, &client{t: t, url: c.url + "/mcp", token: token})
	}
	_, body = c.apiAs(ada.token, "POST", "/chats", nil)
	status, _ := c.apiAs(ada.token, "POST", "/chats/"+fromJSON[struct{ ID string }](t, body).ID+"/messages", object{"text": "/mcp reconnect m"})
	if modelStatus, _ := c.apiAs(ada.token, "POST", "/model/test", model.section()["model"]); status != http.StatusForbidden || modelStatus != http.StatusForbidden {
		t.Errorf("a member's reconnect got %d, and their model test %d", status, modelStatus)
	}
}

func TestChatCommandsAndSkills(t *testing.T) {
	t.Parallel()
	model, folder := newModel(t), t.TempDir()
	writeSkill(t, folder, "review", "description: Review a change", "Check $ARGUMENTS twice.")
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Library: "lib"}, object{"approval": "allow"})}), model.section(), skillsIn(folder)))
	c.await("m", "connected")
	k := c.talk()
	mustHold(t, k.say("/mcp status"), `["m","connected"`)
	mustHold(t, k.say("/mcp tools M"), `["m__echo","allowed"`)
	mustHold(t, k.say("/mcp reconnect m"), "Reconnecting to m")
	for text, want := range map[string]string{"/nothing": "no command /nothing", "/mcp tools x": "no server named", "/tool m__echo [": "one JSON object", " ": "Write a message"} {
		_, body := c.apiAs(c.adminToken(), "POST", k.route("/messages"), object{"text": text})
		mustHold(t, body, want)
	}
	c.await("m", "connected")
	for text, want := range map[string]string{
		"/review the patch": "Check the patch twice.", "/greet who=Ada L": `{\"who\":\"Ada L\"}`, `/mcp__m__greet {"who":"Bo"}`: `{\"who\":\"Bo\"}`, "/etc/hosts is odd": "/etc/hosts",
	} {
		model.will(says("Yes."))
		k.say(text)
		mustHold(t, model.lastRequest(), want)
	}
	mustNotHold(t, model.lastRequest(), "/mcp status")
	mustHold(t, k.settled(), `"title":"/etc/hosts is odd"`)

	c.api("PATCH", "/sessions/"+k.id, object{"disclosure": "progressive"})
	model.will(callsTools("mcp__use_tool", `{"toolName":"remember","toolArgs":{"text":"on demand"}}`), says("Done."))
	k.say("Remember")
	mustHold(t, model.lastRequest(), `"content":"on demand"`)
	mustNotHold(t, model.offered(), "m__echo")
}

func TestChatWaitsOutABriefRateLimit(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{})
	limited := fails(429, `{}`, "X-Should-Retry", "", "Retry-After-Ms", "1")
	model.will(limited, limited, says("Third time."), limited, limited, limited)
	k := c.talk()
	mustHold(t, k.say("Hello"), "Third time.")
	mustHold(t, model.lastRequest(), "Hello", `"stream":true`)
	mustHold(t, k.say("Again"), "rate limit or quota")
}

func TestChatReadsTheStreamsOfOtherProviders(t *testing.T) {
	t.Parallel()
	c, model, _ := chatConsole(t, mock.Options{})
	model.will(fails(200, ": keep-alive\r\n\r\n"+
		`data:{"choices":[],"error":null}`+"\r\n\r\n"+
		`data: {"choices":[{"delta":{"content":null,"tool_calls":[{"id":"a","function":{"name":"m__echo","arguments":{"text":"whole"}}}]},"finish_reason":"tool_calls"}]}`),
		says("Done."), fails(429, `{}`, "X-Should-Retry", "", "Retry-After", "40"), says("Too soon."))
	k := c.talk()
	mustHold(t, k.say("Hello"), "Done.")
	mustHold(t, model.lastRequest(), `"arguments":"{\"text\":\"whole\"}"`)
	mustHold(t, k.say("Again"), "Try again in 40 s")
}
