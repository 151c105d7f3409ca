package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestEditsKeepTheRestOfTheDocument(t *testing.T) {
	t.Parallel()
	const written = "\uFEFF// My servers\r\n{\r\n  theme: 'dark', // not the console's\r\n  mcp: { servers: {\r\n" +
		"    /* keep */ old: { url: 'http://127.0.0.1:9/mcp', enabled: false, headers: { 'X-Key': '${OLD_KEY}' }, mine: 1 },\r\n  } },\r\n}\r\n"
	for _, running := range []bool{true, false} {
		c := newConsole(t, written, "OLD_KEY=resolved-value")
		if running {
			c.start()
		}
		c.run("mcp", "add", "Née/new", "--url", "http://127.0.0.1:9/", "--disabled", "--timeout", "1.5")
		mustHold(t, c.run("mcp", "show", "née/NEW", "--json"), `"requestTimeoutMs": 1500`)
		mustHold(t, c.run("mcp", "show"), "${OLD_KEY}", `"mine": 1`, "Née/new")
		c.run("mcp", "remove", "Née/new")
		if got := c.document(); got != written {
			t.Fatalf("adding and removing left:\n%q", got)
		}
		mustHold(t, c.run("config", "history"), "Removed the server Née/new", "admin", "file")
		c.run("config", "restore", "3")
		mustHold(t, c.run("mcp", "list"), "Née/new", "disabled")
		mustHold(t, c.refused("mcp", "show", "absent", "--json"), `"ok": false`, `"type": "not_found"`)
	}
}

func TestBrokenDocumentLosesNothing(t *testing.T) {
	t.Parallel()
	good := toJSON(withServers(object{"m": stdioMock(t, mock.Options{})}))
	c := startConsole(t, good)
	cl, pid := c.client(legacy), c.await("m", "connected").PID
	for broken, says := range map[string]string{
		"{\n  mcp: { servers: {,\n": `"line":2,"column":20`,
		"":                          `"broken"`,
		strings.TrimSuffix(good, "}") + `,"tools":{"dney":["*"]}}`: `did you mean \"deny\"`,
	} {
		c.writeDocument(broken)
		eventually(t, func() error { return lacks(c.api("GET", "/servers", nil), says) })
		mustHold(t, c.refused("mcp", "add", "n", "--no-probe", "--command", "x"), "never overwritten")
		if mustHold(t, cl.call("m__process", nil), fmt.Sprintf("pid=%d\n", pid)); c.document() != broken {
			t.Fatal("the broken document was overwritten")
		}
	}
	c.restart()
	mustHold(t, cl.call("m__process", nil), "pid=")

	c.writeDocument(strings.Replace(good, `"servers"`, `"enabled":false,"servers"`, 1))
	c.await("m", "disabled")
	mustHold(t, cl.call("m__process", nil), "switched off")
	if mustNotHold(t, c.api("GET", "/servers", nil), `"broken"`); len(cl.toolNames()) != 0 {
		t.Fatal("tools are listed with MCP switched off")
	}
}

func TestStaleEditIsRefused(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": object{"command": "first", "enabled": false}}))
	version := fromJSON[struct{ Version string }](t, c.api("GET", "/servers/m", nil)).Version
	c.writeDocument(withServers(object{"m": object{"command": "second", "enabled": false}}))
	status, _ := c.apiAs(c.adminToken(), "POST", "/servers", object{"name": "m", "version": version, "entry": object{"command": "third", "enabled": false}})
	if mustHold(t, c.document(), "second"); status != http.StatusConflict {
		t.Fatalf("HTTP %d", status)
	}
}

func TestConcurrentCommandsLoseNoWrite(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	consoleBinary(t)
	var commands sync.WaitGroup
	for i := range 8 {
		commands.Go(func() { c.try("mcp", "add", fmt.Sprint("s", i), "--command", "x", "--disabled") })
	}
	commands.Wait()
	if list := fromJSON[struct{ Servers []serverRow }](t, c.run("mcp", "list", "--json")); len(list.Servers) != 8 {
		t.Fatalf("%d of 8 servers were saved", len(list.Servers))
	}
}

func TestSecretsShowNowhere(t *testing.T) {
	t.Parallel()
	const canary = "canary-5f1c"
	seen := &output{}
	server := mock.NewHTTP(mock.Options{})
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fmt.Fprintln(seen, r.URL, r.Header); r.URL.Path != "/mcp" {
			http.Error(w, fmt.Sprint("refused ", r.URL, r.Header), http.StatusTeapot)
			return
		}
		server.ServeHTTP(w, r)
	}))
	leaky := stdioMock(t, mock.Options{Stderr: "starting with $API_TOKEN\n"})
	command, options := leaky["command"].(string), leaky["args"].([]string)[0]
	c := startConsole(t, withServers(object{"typed": merged(leaky, object{"env": object{"API_TOKEN": canary + "-typed"}})}))
	shown := c.run("mcp", "add", "local", "--env", "API_TOKEN="+canary+"-env", "--", command, options, "--api-key", canary+"-arg") +
		c.run("mcp", "add", "remote", url+"/mcp?api_key="+canary+"-url", "--header", "Authorization: Bearer "+canary+"-header") +
		c.refused("mcp", "add", "failing", url+"/other?token="+canary+"-failing", "--header", "X-Key="+canary+"-echoed")
	mustHold(t, shown, "HTTP 418", "[redacted]")

	cl := c.client(legacy)
	// A tool's result is the client's, and is never rewritten.
	mustHold(t, cl.call("local__process", nil)+cl.call("typed__process", nil), canary+"-env", canary+"-typed")
	cl.call("remote__echo", object{"text": canary + "-argument"})
	mustHold(t, seen.String(), "api_key="+canary+"-url", "Bearer "+canary+"-header")

	eventually(t, func() error { return lacks(c.api("GET", "/servers/typed/log", nil), "starting with [redacted]") })
	for _, args := range []string{"mcp list --json", "mcp show", "mcp probe --json", "config show", "config show 2", "config history", "secrets list", "calls --json"} {
		shown += c.run(strings.Fields(args)...)
	}
	for _, name := range []string{"typed", "local", "remote"} {
		shown += c.api("GET", "/servers/"+name, nil) + c.api("GET", "/servers/"+name+"/log", nil)
	}
	mustNotHold(t, shown+c.log.String(), canary)
	must(t, filepath.WalkDir(c.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		mustNotHold(t, strings.Replace(string(content), map[bool]string{true: canary + "-typed"}[path == c.documentPath()], "", 1), canary, cl.token)
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", entry.Name(), info.Mode())
		}
		return err
	}))
}

func TestOnlyRemoveDeletesSecrets(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.api("POST", "/servers", object{"name": "m", "entry": stdioMock(t, mock.Options{}, object{"env": object{"TOKEN": "first-value"}})})
	saved, cl := c.document(), c.client(legacy)
	c.writeDocument("{}")
	c.await("m", "absent")
	c.restart()
	c.writeDocument(saved)
	c.await("m", "connected")
	mustHold(t, cl.call("m__process", nil), "TOKEN=first-value")

	c.run("secrets", "set", "m.TOKEN", "second-value")
	mustHold(t, cl.call("m__process", nil), "TOKEN=second-value")
	mustHold(t, c.refused("mcp", "add", "n", "--no-probe", "--command", "x", "--env", "TOKEN=••••••••"), "mask")

	c.run("mcp", "unset", "m")
	c.writeDocument(saved)
	mustHold(t, c.await("m", "invalid").Reason, "m.TOKEN")
}

func TestWrongKeyAndSecondConsoleAreRefused(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	mustHold(t, c.refused("serve", "--listen", "127.0.0.1:0"), "already runs", c.url)
	c.stop()
	c.env = []string{"CONSOLE_SECRET_KEY=" + strings.Repeat("0", 64)}
	mustHold(t, c.refused("mcp", "list"), "CONSOLE_SECRET_KEY is not the key")
	c.env = nil
	keyFile := filepath.Join(c.home, "secret.key")
	key, err := os.ReadFile(keyFile)
	must(t, err)
	must(t, os.WriteFile(keyFile, append([]byte("\uFEFF"), key...), 0o600))
	c.run("mcp", "list")
	must(t, os.Remove(keyFile))
	mustHold(t, c.refused("mcp", "list"), "secret.key is missing")
}

func TestServerJustWrittenByHandCanBeRemoved(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.writeDocument(withServers(object{"fresh": stdioMock(t, mock.Options{})}))
	c.api("DELETE", "/servers/fresh", nil) // before the console has noticed the file
	mustNotHold(t, c.document(), "fresh")
}
