package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
	"mcpconsole/store/storetest"
)

// Each folder in testdata/kept was written by one version: its home folder, a backup of
// that, and the tokens that it gave out. Every later version must open them whole.
// `KEEP_AS=VERSION go test ./e2e -run TestKeepWrites` writes one with the present code.
const keptFolder = "testdata/kept"

// keptTokens are what the console keeps only the hashes of.
type keptTokens struct{ Session, API, Node string }

// keptEnvironment holds what differs between machines.
func keptEnvironment(t *testing.T) []string {
	return []string{"MOCK_SERVER=" + build(t, "mcpconsole/e2e/mock/mockserver")}
}

func TestKeepWritesWhatItCanOpen(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if version := os.Getenv("KEEP_AS"); version != "" {
		folder = filepath.Join(keptFolder, version)
		must(t, os.RemoveAll(folder))
	}
	writeKept(t, folder)
	openKept(t, folder)
}

func TestKeptVersionsOpenWhole(t *testing.T) {
	t.Parallel()
	versions, err := os.ReadDir(keptFolder)
	if len(versions) == 0 {
		t.Fatal("no version is kept:", err)
	}
	for _, version := range versions {
		t.Run(version.Name(), func(t *testing.T) { openKept(t, filepath.Join(keptFolder, version.Name())) })
	}
}

func writeKept(t *testing.T, folder string) {
	model, tracker := newModel(t), newGuarded(t, provider.Quirks{})
	c := startConsole(t, "// A comment to keep.\n"+toJSON(sharedWithTeam(object{
		"m":       object{"command": "${MOCK_SERVER}", "args": []string{"{}"}, "approval": "ask"},
		"keyed":   object{"command": "${MOCK_SERVER}", "args": []string{"{}"}, "env": object{"TOKEN": "${secret:token}"}},
		"tracker": tracker.entry(),
	}, model.section())), keptEnvironment(t)...)
	c.run("calls", "keep", "36500")
	c.run("secrets", "set", "token", "a-kept-secret")
	c.await("m", "connected")
	c.signInTo("tracker")

	ada := c.invite("ada", "")
	address, link, _ := strings.Cut(strings.TrimSpace(ada.link), "?token=")
	postForm(t, address, url.Values{"token": {link}, "password": {"a kept password"}})
	tokens := keptTokens{
		Session: c.newToken("laptop"),
		Node:    c.nodeToken("workshop"),
		API:     fromJSON[struct{ Token string }](t, c.run("users", "token", "create", "script", "--user", "ada", "--json")).Token,
	}
	cl := c.connect(tokens.Session, modern)
	allowAlways(c, cl, "m__echo")
	c.run("session", "deny", "laptop", "m__recall")
	cl.call("m__recall", nil)
	model.will(says("A kept answer."))
	c.talk().say("A kept question?")
	// Their ports will be another program's.
	c.run("mcp", "disable", "tracker")
	c.api("DELETE", "/model", nil)

	must(t, os.MkdirAll(folder, 0o700))
	c.run("backup", filepath.Join(folder, "console.backup"))
	c.stop()
	must(t, os.Remove(filepath.Join(c.home, "console.lock")))
	must(t, os.CopyFS(filepath.Join(folder, "home"), os.DirFS(c.home)))
	must(t, os.WriteFile(filepath.Join(folder, "tokens.json"), []byte(toJSON(tokens)+"\n"), 0o600))
}

// openKept opens the home folder, and takes the backup to SQLite, to PostgreSQL, and from there back again.
func openKept(t *testing.T, folder string) {
	text, err := os.ReadFile(filepath.Join(folder, "tokens.json"))
	must(t, err)
	tokens, backup := fromJSON[keptTokens](t, string(text)), filepath.Join(folder, "console.backup")
	kept := newConsole(t, nil, keptEnvironment(t)...)
	must(t, os.CopyFS(kept.home, os.DirFS(filepath.Join(folder, "home"))))
	kept.mustBeWhole(tokens)

	restored := func(t *testing.T, backup, databaseURL string) *console {
		c := newConsole(t, nil, append(keptEnvironment(t), "CONSOLE_SECRET_KEY="+kept.key(), "CONSOLE_DATABASE_URL="+databaseURL)...)
		c.run("restore", backup)
		return c
	}
	restored(t, backup, "").mustBeWhole(tokens)
	t.Run("postgres", func(t *testing.T) {
		shared, again := restored(t, backup, storetest.URL(t)), filepath.Join(t.TempDir(), "again")
		shared.mustBeWhole(tokens)
		shared.run("backup", again)
		restored(t, again, "").mustBeWhole(tokens)
	})
}

// mustBeWhole starts the console, and looks for all that writeKept did.
func (c *console) mustBeWhole(tokens keptTokens) {
	t := c.t
	c.start()
	defer c.stop()
	mustHold(t, c.api("GET", "/document", nil), "// A comment to keep.", "${MOCK_SERVER}", "36500")
	mustHold(t, c.api("GET", "/revisions", nil), "First start", "36500 days")
	mustHold(t, c.api("GET", "/revisions/1", nil), `"text"`)
	mustHold(t, c.api("GET", "/events", nil), "Chose a new password", "laptop")
	mustHold(t, c.run("calls", "--outcome", "ok")+c.run("calls", "--outcome", "denied"), "m__echo", "m__recall")
	if !c.loginTo("tracker").SignedIn {
		t.Error("the login to the server is gone")
	}
	if status := postForm(t, c.url+"/login", url.Values{"name": {"ada"}, "password": {"a kept password"}}); status != http.StatusSeeOther {
		t.Errorf("the password got HTTP %d", status)
	}
	if status, _ := c.apiAs(tokens.API, "GET", "/sessions", nil); status != http.StatusOK {
		t.Errorf("the API token got HTTP %d", status)
	}
	chats := fromJSON[struct{ Chats []struct{ ID string } }](t, c.api("GET", "/chats", nil)).Chats
	if len(chats) != 1 {
		t.Fatal("the chats are", chats)
	}
	talk{c, chats[0].ID}.await("A kept question?", "A kept answer.")

	c.await("m", "connected")
	c.await("keyed", "connected")
	mustHold(t, c.run("mcp", "call", "keyed", "process"), "a-kept-secret")
	mustHold(t, c.api("GET", "/grants", nil), `"tool":"echo"`)
	names := toJSON(c.connect(tokens.Session, modern).toolNames())
	mustHold(t, names, "m__echo")
	mustNotHold(t, names, "m__recall")
	defer runMachine(t, c.url, tokens.Node, withServers(object{"n": stdioMock(t, mock.Options{})})).stop()
	c.await("node:workshop/n", "connected")
}
