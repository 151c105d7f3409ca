package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

func TestByKeyboardAnAdminMovesTenServersIn(t *testing.T) {
	t.Parallel()
	servers := object{
		"broken":  stdioMock(t, mock.Options{Stderr: "DATABASE_URL is not set\n", ExitCode: 1}),
		"absent":  object{"command": "no-such-command"},
		"tracker": newGuarded(t, provider.Quirks{}).entry(),
	}
	for _, name := range []string{"calendar", "docs", "files", "mail", "notes", "search", "wiki"} {
		servers[name] = stdioMock(t, mock.Options{})
	}
	c := startConsole(t, nil)
	b := newBrowser(t, c.url)
	b.signInByKeys(c.link)
	b.enter("main a", "Import")
	b.tabTo("[name=by]", "")
	b.press(kb.ArrowRight)
	b.write("[name=text]", toJSON(object{"mcpServers": servers}))
	b.enter("#preview", "")
	b.enter("#import-apply", "")
	b.waitText("#servers", "7 of 10 servers connected")

	b.enter("#servers button", "Sign in")
	b.waitText("#latest-sign-in", "The probe succeeded")
	b.enter("a.back", "")
	b.waitText("#servers", "8 of 10 servers connected")
	b.flip("Enable calendar", "false")
	c.api("POST", "/servers", object{"name": "archive", "entry": stdioMock(t, mock.Options{})})
	b.waitText("#servers", "8 of 11 servers connected")
	b.waitFocus(`[aria-label="Enable calendar"]`)

	const probe, remove = `tr:has([aria-label="Enable broken"]) [aria-label^=Probe]`, `tr:has([aria-label="Enable absent"]) [aria-label^=Remove]`
	b.enter(probe, "")
	b.waitText("#dialog", "DATABASE_URL is not set")
	b.waitFocus("#dialog *")
	b.press(kb.Escape)
	b.waitFocus(probe)

	b.enter(remove, "")
	b.until(hasFocus, "#confirm button", "Cancel")
	b.press(kb.Escape)
	b.waitFocus(remove)
	b.press(kb.Enter)
	b.enter("#confirm-yes", "")
	b.waitText("#servers", "8 of 10 servers connected")
	b.waitFocus("#servers tbody")
	mustNotHold(t, c.document(), "absent")
}

func TestByKeyboardAMemberChatsTrimsAndApproves(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	c := startConsole(t, sharedWithTeam(object{"m": stdioMock(t, mock.Options{})}, model.section()))
	c.await("m", "connected")
	b := newBrowser(t, c.url)
	b.signInByKeys(c.invite("ada", "member").link)
	b.waitFocus("#prompt")
	b.enter("#open-connectors", "")
	b.tabTo("#connectors a", "Tool access")
	b.press(kb.Escape)
	b.waitFocus("#open-connectors")
	b.press(" ")
	b.enter("#connectors a", "Tool access")
	b.flip("Use m__crash", "false")
	b.enter("a.back", "")

	model.will(callsTools("m__remember", `{"text":"milk"}`), says("It is noted."))
	b.waitFocus("#prompt")
	b.press("Note milk" + kb.Enter)
	b.enter(".approval button", "Allow once")
	b.waitText(".reply", "It is noted.")
	b.waitFocus("#prompt")
	b.enter(".call summary", "")
	b.waitText(".call details[open]", `"text": "milk"`)
	mustHold(t, model.offered(), "m__remember")
	mustNotHold(t, model.offered(), "m__crash")

	b.do(chromedp.EmulateViewport(375, 700))
	b.waitGone("#navigation")
	b.enter("#open-menu", "")
	b.enter("#navigation a", "Activity")
	b.waitText("#calls", "m__remember")
}

func TestByKeyboardADeveloperAsksWhyAToolIsMissing(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"toolFilter": object{"exclude": []string{"recall"}}})}))
	c.await("m", "connected")
	b := newBrowser(t, c.url)
	b.signInByKeys(c.link)
	b.enter("#navigation a", "Connect a client")
	b.waitFor("#connect")
	b.enter("a.skip", "")
	b.write("[name=name]", "Laptop")
	b.press(kb.Enter)
	b.tabTo("#token .copy", "")
	cl := c.connect(b.text("#token pre"), modern)
	mustNotHold(t, toJSON(cl.toolNames()), "m__recall")

	b.enter("#tokens a", "Laptop")
	b.enter(".tabs a", "Explain")
	b.waitText("#explanation", "Which tool?")
	b.write("[name=q]", "m__recall")
	b.waitText("#explanation", "This session may not call m__recall")
	b.waitFocus("[name=q]")
	b.enter(".decides a", "")
	b.flip("Expose recall", "true")
	cl.awaitTool("m__recall", true)
}
