package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-chi/chi/v5"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
	"mcpconsole/views"
)

// notPages are the GET routes that answer with something else than a page, besides the API.
var notPages = []string{
	"/", "/chat", "/node/link", "/healthz", "/readyz", "/metrics", "/static/*", "/activity/calls.csv", "/activity/events.csv",
	"/approvals/{approval}/arguments", "/chat/{chat}/suggestions", "/chat/{chat}/messages/{message}", "/chat/{chat}/messages/{message}/{block}",
}

func TestEveryPageIsAccessible(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	c := newConsole(t, sharedWithTeam(object{
		"everything": object{"command": npmBin(t, "mcp-server-everything"), "sharing": "shared", "logPayloads": true, "toolFilter": object{"exclude": []string{"get-env"}}},
		"notes":      stdioMock(t, mock.Options{}, object{"approval": "ask", "pin": true, "sharing": "shared"}),
		"broken":     stdioMock(t, mock.Options{Stderr: "DATABASE_URL is not set\n", ExitCode: 1}, object{"env": object{"TOKEN": "typed-in-plain-text"}}),
		"tracker":    newGuarded(t, provider.Quirks{}).entry(object{"auth": "oauth", "oauth": object{"identity": "per-requester"}}),
		"unlisted":   newGuarded(t, provider.Quirks{Registration: http.StatusUnprocessableEntity}).entry(),
	}, model.section()))
	agentFile := writeAgentFile(t, c.home, "drafts", mock.Options{}, "")
	c.start()
	c.await("everything", "connected")
	c.await("notes", "connected")
	c.nodeToken("laptop")
	c.api("PUT", "/secrets/SEARCH_KEY", object{"value": "a-stored-secret"})
	ada := c.invite("ada", "member")
	cl := c.connect(ada.session("Laptop"), modern)
	cl.call("everything__echo", object{"message": "Hello"})
	defined := cl.begin(t.Context(), "notes__define", definition("publish", "Publishes a note."))
	c.run("approvals", "allow", c.waiting(1)[0].ID, "--scope", "always")
	<-defined

	r := newTour(t, c, "out")
	r.audits = true
	link, err := url.Parse(c.link)
	must(t, err)
	r.visit(http.StatusOK, "/login", link.RequestURI())
	r.visit(http.StatusBadRequest, callbackPath+"?state=unknown")

	r.who = "member"
	r.signIn(ada.link)
	cl.begin(t.Context(), "notes__remember", object{"text": "milk"})
	c.waiting(1)
	r.ownPages()
	r.chat(model)
	r.visit(http.StatusForbidden, views.ServersPath)
	r.visit(http.StatusNotFound, "/no/such/page")

	r.who = "admin"
	r.signIn(c.link)
	r.serverPages()
	r.settings(agentFile)

	var unseen []string
	must(t, chi.Walk(r.routes, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method == http.MethodGet && !r.seen[route] && !strings.HasPrefix(route, "/api/v1/") {
			unseen = append(unseen, route)
		}
		return nil
	}))
	if got, want := slices.Sorted(slices.Values(unseen)), slices.Sorted(slices.Values(notPages)); !slices.Equal(got, want) {
		t.Errorf("the tour leaves out\n%v, and should leave out only\n%v", got, want)
	}
}

func (r *tour) chat(model *scriptedModel) {
	r.open(views.ChatPath)
	r.overlay("#open-connectors", "Connectors")
	r.overlay("#open-postures", "Posture")
	r.overlay("#open-agents", "Agent")
	r.fill("#prompt", "/")
	r.waitText("#suggestions", "/tool")
	r.examine("commands")
	r.fill("#prompt", "/tool everything__get-sum")
	r.overlay("#send", "everything__get-sum")

	model.will(callsTools("everything__get-tiny-image", "{}", "notes__recall", "{}"), says(sampleReply))
	r.say("What changed in the last release?")
	r.waitText(".approval", "notes__recall")
	r.examine("approval")
	r.clickText(".approval button", "Deny")
	r.waitFor("#retry")
	r.examine("reply")
	r.overlay("#chat-rename", "Rename")
	r.overlay("#chat-delete", "Delete")

	r.do(chromedp.EmulateViewport(375, 700))
	r.overlay("[popovertarget=chat-side]", "New chat")
	r.do(chromedp.EmulateViewport(375, 700))
	r.overlay("#open-menu", "Sessions")
	r.visit(http.StatusOK, r.href("#chat-list a", "")+"/tools")
}

func (r *tour) ownPages() {
	r.visit(http.StatusOK, "/approvals", "/account", "/approvals/saved", "/activity", "/server-logins", views.LoginURL("", "tracker"), "/connect", "/sessions")
	session := r.href("#sessions a", "Laptop")
	r.open(session)
	r.waitText(".tool-panel", "An admin has to sign in to it.")
	r.visit(http.StatusOK, session, session+"?q=echo", session+"/disclosure", session+"/explain?q=everything__get-env", session+"/settings")
}

func (r *tour) serverPages() {
	r.visit(http.StatusOK, views.ServersPath+"/add", views.CatalogPath, views.ImportPath, views.ExportPath, views.ServersPath+"?q=nothing", views.ServersPath)
	r.overlay(`tr:has([aria-label="Enable broken"]) [aria-label^=Probe]`, "DATABASE_URL")
	r.overlay(`tr:has([aria-label="Enable unlisted"]) [formaction*=begin]`, "Cannot sign in")
	for _, tab := range []string{"overview", "tools", "resources", "prompts", "logs", "edit"} {
		r.visit(http.StatusOK, views.ServerURL(tab, "everything"))
	}
	r.visit(http.StatusOK, views.ServerURL("overview", "broken"), views.ServerURL("changes", "notes"), views.ServerURL("login", "unlisted"),
		views.ServerURL("tool", "everything", "item", "get-sum"), views.ServerURL("prompt", "everything", "item", "args-prompt"))
	r.open(views.ServerURL("resources", "everything"))
	r.visit(http.StatusOK, r.href("#items a", "architecture.md"))
	r.open(views.ChatPath)
	r.visit(http.StatusOK, evaluate[string](r.browser, `() => location.pathname`)+"/add-server")
}

func (r *tour) settings(agentFile string) {
	r.visit(http.StatusOK, views.AgentFileURL(agentFile), views.PermissionsURL("notes"), views.AccessPath)
	r.overlay(`[aria-label="Open notes to public"]`, "Review change")
	r.overlay(`#audiences button`, "Audience")
	r.overlay(`#tools button`, "Tool rules")
	r.overlay(`#tools .card + .card button`, "Sandbox gate")
	r.overlay("#add-agent", "Add agent")
	r.overlay("#add-role", "Add role")
	r.visit(http.StatusOK, views.EventsPath, views.ActivityPath)
	r.overlay("[id^=payload-]", "Arguments")
	r.overlay("#retention", "retention")
	r.visit(http.StatusOK, views.SecretsPath)
	r.overlay(".page-header button", "Set a secret")
	r.visit(http.StatusOK, views.DoctorPath)
	r.waitText("#findings button", "Sign in")
	r.overlay(".page-header button", "Answers")
	r.visit(http.StatusOK, views.NodesPath, views.ModelPath, views.ConfigPath, views.ConfigPath+"/history", views.ConfigPath+"/revision?id=1", views.UsersPath)
	r.visit(http.StatusOK, r.href("#users a", "ada"))
}
