package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

func TestChatToolSwitchedOffIsAbsentAndRefused(t *testing.T) {
	c, model, notes := chatConsole(t, mock.Options{})
	b := newBrowser(t, c.url)
	b.signIn(c.invite("ada", "member").link)
	b.waitFor(".chat-welcome")
	b.look("chat-new")
	b.fill("#prompt", "Echo something")
	b.click("#open-connectors")
	b.waitText("#connectors", "Connected")
	mustNotHold(t, b.text("#connectors"), "Add MCP server")
	b.clickText("#connectors a", "Tool access")
	b.click(`[aria-label="Use m__echo"]`)
	b.waitFor(`[aria-label="Use m__echo"][aria-checked=false]`)
	b.look("chat-tools")
	b.click("a.back")

	model.will(callsTools("m__echo", `{"text":"anyway"}`), says("It was refused."))
	b.until(`() => document.querySelector('#prompt')?.value === 'Echo something'`)
	b.click("#send")
	b.waitText(".reply", "It was refused.")
	b.waitText(".call", "not available to this session")
	mustHold(t, model.offered(), "m__recall")
	mustNotHold(t, model.offered(), "m__echo")
	mustHold(t, model.lastRequest(), "not available to this session")
	mustNotHold(t, notes.String(), "tools/call")

	b.click("#open-connectors")
	b.click(`[aria-label="Use the server m"]`)
	b.waitFor(`[aria-label="Use the server m"][aria-checked=false]`)
	model.will(says("No tools now."))
	b.say("And now?")
	b.waitText(".reply", "No tools now.")
	mustNotHold(t, model.offered(), "m__")
}

func TestChatOutputRunsNoScriptAndLoadsNothing(t *testing.T) {
	var fetched atomic.Int32
	remote := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	c, model, _ := chatConsole(t, mock.Options{})
	hostile := hostileText + "\n\n![pixel](" + remote + "/a.png) ![own](/logout) <img src=" + remote + "/b.png> [click](javascript:window.hacked=1) " +
		"[entity](javascript&colon;alert(1)) <javascript:alert(1)> [data](data:text/html,x) [quote](" + remote + `/"onmouseover="x)` + "\n\n```\"><b id=planted>\n</code><b id=planted>\n```"
	model.will(callsTools("m__raw", rawResult(object{"type": "text", "text": hostile}, object{"type": "resource_link", "uri": remote + "/c.png", "name": hostile},
		object{"type": "image", "mimeType": "image/png", "data": onePixel}), hostile, hostile), says(hostile+"\n\nThe end."))
	b := c.openChat(c.link)
	b.say(hostile)
	for range 2 { // as it is streamed, and as a page
		b.waitText(".reply", "The end.")
		b.click(".call summary")
		b.waitText(".call .code", "<script>")
		b.until(`() => document.querySelector('.call img').naturalWidth === 1`)
		if found := evaluate[string](b, `remote => [
			window.hacked, document.querySelector('#planted, .chat script, .markdown img, .chat [onerror], .chat [onmouseover]')?.outerHTML, !document.querySelector('.sidebar'),
			...[...document.querySelectorAll('.markdown a')].map(a => a.href).filter(href => !href.startsWith(remote)),
		].filter(Boolean).join()`, remote); found != "" || fetched.Load() != 0 {
			t.Errorf("the page has %q, and made %d remote requests", found, fetched.Load())
		}
		b.waitText(".markdown a", "Picture: pixel")
		b.do(chromedp.Reload())
	}
}

const sampleReply = "## Release notes\n\nThree things changed in **v2.4**, as `CHANGELOG.md` has it:\n\n1. Faster search\n2. A new [export format](https://example.com/export)\n   - CSV\n   - JSON\n\n" +
	"| Build | Time |\n|---|--:|\n| Before | 41 s |\n| After | 9 s |\n\n```sh\ngit tag v2.4 && git push --tags\n```\n\n> Tag only once the tests pass."

func TestChatStreamsAndSurvivesReloadStopAndCrash(t *testing.T) {
	c, model, _ := chatConsole(t, mock.Options{})
	resume := make(chan struct{})
	model.will(callsTools("m__remember", `{"text":"CHANGELOG.md"}`), pauses(sampleReply[:60], resume, sampleReply[60:]))
	b := c.openChat(c.link)
	b.say("What changed in the last release?")
	b.waitText(".markdown h2", "Release notes")
	b.click(".call summary")
	b.fill("#prompt", "half a thought")
	b.look("chat-streaming")
	b.do(chromedp.Reload())
	b.waitText(".markdown strong", "v2.4")
	b.click(".call summary")
	close(resume)
	b.waitFor("#retry")
	b.waitText(".markdown td", "41 s")
	b.waitText(".call details[open]", "Arguments")
	if got := b.value("#prompt"); got != "half a thought" {
		t.Errorf("the draft is %q", got)
	}
	b.click(".call summary")
	b.look("chat-reply")

	model.will(pauses("A first try", make(chan struct{}), ""), says("A second try"), pauses("Before the crash", make(chan struct{}), ""))
	b.say("Once more")
	b.waitText(".reply", "A first try")
	b.click("#stop")
	b.waitText(".reply", "You stopped this reply")
	b.look("chat-stopped")
	b.click("#retry")
	b.waitText(".reply", "A second try")
	b.say("And again")
	b.waitText(".reply", "Before the crash")
	b.offline.Store(true)
	c.kill()
	b.waitFor("#lost")
	b.look("chat-lost")
	c.start()
	b.waitText(".reply:has(.banner)", "Before the crash")
	b.waitText(".banner", "Interrupted")
	b.look("chat-interrupted")

	b.click("#chat-rename")
	b.fill("#rename [name=name]", "Release 2.4")
	b.click("#rename button")
	b.waitText("#chat-list", "Release 2.4")
	b.waitGone("#dialog")
	b.click("#chat-delete")
	b.click("#confirm-yes")
	b.waitFor(".chat-welcome")
	mustNotHold(t, b.text("#chat-list"), "Release")
}

func TestChatAnswersApprovalsAndQuestionsInPlace(t *testing.T) {
	model := newModel(t)
	c := startConsole(t, merged(withServers(object{"old": stdioMock(t, mock.Options{}), "new": stdioMock(t, mock.Options{Modern: true})}), model.section()))
	question := toJSON(object{"method": "elicitation/create", "params": toJSON(object{"message": "How many seats?", "requestedSchema": object{
		"type": "object", "required": []string{"seats"}, "properties": object{
			"extras": object{"type": "array", "title": "Anything else?", "default": []string{"bread"}, "items": object{"anyOf": []object{{"const": "bread", "title": "Bread"}, {"const": "cake", "title": "A cake"}}}},
			"seats":  object{"type": "integer"}, "where": object{"type": "string", "default": "in", "oneOf": []object{{"const": "in", "title": "Inside"}, {"const": "out", "title": "Outside"}}},
		},
	}})})
	model.will(callsTools("old__remember", `{"text":"x"}`, "old__ask", question, "new__ask", question, "old__sleep", `{"ms":600000,"progressMs":50}`))
	b := c.openChat(c.link)
	b.say("Book a table")
	b.waitText(".call", "Needs approval")
	b.look("chat-approval")
	b.clickText(".call .approval button", "Deny")
	b.waitText(".call", "denied by admin")
	mustHold(t, b.text(".call summary"), "Not allowed")
	b.click("#open-postures")
	b.look("chat-posture")
	b.clickText("#postures button", "Full")
	b.waitText("#open-postures", "Full")
	b.clickText(".call .approval button", "Allow once")

	b.clickText(".question label", "A cake")
	b.fill(".question .input", "many")
	b.clickText(".question button", "Continue")
	b.waitText(".question .field-error", "not a valid integer")
	b.look("chat-question")
	b.fill(".question .input", "4")
	b.clickText(".question button", "Continue")
	b.clickText("#message-5 .question button", "Decline")
	b.until(`() => Number(document.querySelector('.call .figure')?.innerText) > 2`)
	b.look("chat-progress")
	b.click("#stop")
	b.waitText(".call", "outcome is unknown")
	b.look("chat-call-stopped")
	model.will(says("Booked."))
	b.click("#retry")
	b.waitText(".reply", "Booked.")
	mustHold(t, model.lastRequest(), `{\"action\":\"accept\",\"content\":{\"extras\":[\"bread\",\"cake\"],\"seats\":4,\"where\":\"in\"}}`, `{\"action\":\"decline\"}`)
}

func TestChatWithoutAModelAndThenWithOne(t *testing.T) {
	model, guard := newModel(t), newGuarded(t, provider.Quirks{})
	add := `{"name":"add","description":"Adds two numbers.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["a"],"properties":{"a":{"type":"integer"}}}}`
	c := startConsole(t, merged(withServers(object{
		"m": stdioMock(t, mock.Options{Tools: []string{add}, Library: "lib"}), "broken": stdioMock(t, mock.Options{ExitCode: 1}), "tracker": guard.entry(),
	}), object{"agents": object{"narrow": object{"servers": []string{"m"}}}}), "OPENAI_API_KEY=sk-ambient-0123456789")
	c.await("m", "connected")
	b := c.openChat(c.link)
	b.waitText("#chat-notices", "broken: unreachable · tracker: needs sign-in")
	b.say("Hello")
	b.waitText("#toasts", "Settings → Model")
	b.look("chat-no-model")
	b.click("#toasts > *")
	b.click("#open-connectors")
	b.waitText("#connectors button", "Sign in")
	b.look("chat-connectors")
	b.click("#open-agents")
	b.clickText("#agents button", "narrow")
	b.waitGone("#chat-notices .warn")
	b.click("#open-connectors")
	b.look("chat-connectors-locked")

	b.fill("#prompt", "/")
	b.waitText("#suggestions", "/mcp__m__greet")
	b.waitGone("#connectors")
	b.look("chat-commands")
	b.say("/mcp status")
	b.waitText(".chat-note", "unreachable")
	b.until(`() => !document.querySelector('#prompt').value`)
	b.draft("/tool ad")
	b.waitText("#suggestions", "Adds two numbers.")
	b.do(chromedp.KeyEvent("\t"), chromedp.KeyEvent("\r"))
	b.waitFocus("#command input")
	b.fill("#command input", "7")
	b.look("chat-tool-form")
	b.click("#command button")
	b.waitText(".call[data-state=done] details[open]", `"a": 7`)
	b.look("chat-by-hand")

	const key = "sk-scripted-0123456789"
	b.clickText("#chat-notices a", "Add a model")
	b.fill("[name=baseUrl]", model.url)
	b.fill("[name=name]", "scripted-1")
	model.will(fails(401, `{"error":{"message":"no key"}}`), says("Ready"), says("Ready"))
	b.click("#test")
	b.waitText("#trial", "refused the API key. Check the key.")
	b.look("model-failed")
	b.fill("[name=apiKey]", key)
	b.click("#test")
	b.waitText("#trial", "The model answered")
	b.look("model")
	b.click("#save")
	b.waitText("a.button", "Open chat")
	b.click("#test")
	b.waitText("#trial", "The model answered")
	if _, keys := model.asked(); strings.Join(keys, ",") != ",Bearer "+key+",Bearer "+key {
		t.Errorf("the endpoint got the keys %q", keys)
	}
	mustNotHold(t, b.html()+c.document(), key)
	b.fill("[name=baseUrl]", newModel(t).url)
	b.click("#test")
	b.waitText(".field-error", "belongs to another endpoint")
	mustHold(t, c.api("GET", "/secrets", nil), "MODEL_KEY")
	b.clickText("#model button", "Remove")
	b.click("#confirm-yes")
	b.waitText("#toasts", "Removed the model")
	mustNotHold(t, c.api("GET", "/secrets", nil)+c.document(), "MODEL_KEY", "scripted-1")
}

func TestChatsOwnServerGoesWithIt(t *testing.T) {
	c, model, _ := chatConsole(t, mock.Options{})
	b := c.openChat(c.link)
	for name, where := range map[string]string{"mine": "This conversation", "ours": "Everywhere"} {
		b.click("#open-connectors")
		b.clickText("#connectors a", "Add MCP server")
		b.waitFor("#paste")
		b.paste(toJSON(object{"mcpServers": object{name: stdioMock(t, mock.Options{})}}))
		b.clickText(".page-header label", where)
		b.look("chat-add-server")
		b.click("#save")
		b.waitFor(".chat-welcome")
		c.await(name, "connected")
	}
	model.will(says("Hello."), says("Hello."))
	b.say("Hi")
	b.waitText(".reply", "Hello.")
	mustHold(t, model.offered(), "mine__echo", "ours__echo")
	c.talk().say("Hi")
	mustHold(t, model.offered(), "ours__echo")
	mustNotHold(t, model.offered(), "mine__")
	b.click("#chat-delete")
	b.click("#confirm-yes")
	b.waitFor(".chat-welcome")
	mustHold(t, c.document(), "ours")
	mustNotHold(t, c.document(), "mine")
}

func TestChatWithTheReferenceServer(t *testing.T) {
	model := newModel(t)
	c := startConsole(t, merged(withServers(object{"everything": object{"command": npmBin(t, "mcp-server-everything"), "approval": "allow"}}), model.section()))
	c.await("everything", "connected")
	model.will(callsTools("everything__get-tiny-image", "{}", "everything__trigger-elicitation-request", "{}",
		"everything__trigger-long-running-operation", `{"duration":60,"steps":600}`), says("Sunny."))
	b := c.openChat(c.link)
	b.say("Show me everything")
	b.until(`() => document.querySelector('.call img')?.naturalWidth > 1`)
	b.fill(`.question [name="arg:name"]`, "Ada")
	b.clickText(".question label", "Piano")
	b.clickText(".question label", "Guitar")
	// A stream that starts again sends the whole thread.
	b.fill("[name=chats]", "no such title")
	b.waitText("#chat-list", "No title matches")
	b.look("chat-reference-form")
	b.clickText(".question button", "Continue")
	b.until(`() => document.querySelector('.call progress')?.position > 0`)
	b.look("chat-reference-progress")
	b.click("#stop")
	b.waitFor("#retry")

	b.say("/args-prompt")
	b.fill(`#command [name="arg:city"]`, "Oslo")
	b.click("#command button")
	b.waitText(".reply", "Sunny.")
	mustHold(t, model.lastRequest(), "Name: Ada", "Piano", "weather in Oslo")
	mustNotHold(t, model.lastRequest(), "Guitar")

	b.do(chromedp.EmulateViewport(375, 700))
	b.waitGone("#chat-list")
	b.click("[popovertarget=chat-side]")
	b.fill("[name=chats]", "every")
	b.waitText("#chat-list", "Show me everything")
	b.look("chat-drawer")
}

func TestChatSignsInAndOffersOnlySafePages(t *testing.T) {
	model, guard := newModel(t), newGuarded(t, provider.Quirks{})
	c := startConsole(t, merged(withServers(object{"tracker": guard.entry(), "m": stdioMock(t, mock.Options{}, object{"approval": "allow"})}), model.section()))
	b := c.openChat(c.link)
	b.fill("#prompt", "half a thought")
	b.clickText(".chat-welcome a", "Choose which")
	b.fill("[name=q]", "tracker")
	b.waitText("#tool-access a", "Sign in")
	b.look("chat-tools-sign-in")
	b.click("a.back")
	b.clickText("#chat-notices button", "Connectors")
	b.clickText("#connectors button", "Sign in")
	b.until(`() => document.querySelector('#prompt')?.value === 'half a thought' && !document.querySelector('#chat-notices .warn, #connectors:popover-open')`)

	visit := func(address string) string {
		return toJSON(object{"method": "elicitation/create", "params": toJSON(object{"mode": "url", "elicitationId": "1", "message": "Go there", "url": address})})
	}
	model.will(callsTools("m__ask", visit("javascript:alert(1)"), "m__ask", visit(guard.url+"/pay")), says("Paid."))
	b.say("Pay")
	b.waitText(".question", "javascript:alert(1)")
	mustNotHold(t, b.text(".question")+b.text("#chat-notices"), "Open the page", "sign-in")
	b.clickText(".question button", "Decline")
	b.waitFor(`.question a[href="` + guard.url + `/pay"]`)
	b.look("chat-question-url")
	b.clickText(".question button", "Continue")
	b.waitText(".reply", "Paid.")
	mustHold(t, model.lastRequest(), `{\"action\":\"accept\"}`, "tracker__echo")
}
