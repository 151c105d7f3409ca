package e2e

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

const onLaptop = "node:laptop/m"

func TestNodeFromCreateToRevoke(t *testing.T) {
	t.Parallel()
	c, j := startConsole(t, "{ // mine\n}"), newJournal(t)
	servers := object{"m": stdioMock(t, mock.Options{Journal: string(j), Stubborn: true, Stderr: "warming up\n"}, object{"approval": "ask"})}
	m := c.startNode("laptop", servers)
	c.await(onLaptop, "connected")
	mustHold(t, c.run("node", "list"), "laptop", "connected")
	mustHold(t, c.run("mcp", "list", "--json"), `"node": "laptop"`, `"transport": "stdio"`)
	eventually(t, func() error {
		return lacks(c.api("GET", "/servers/"+url.PathEscape(onLaptop)+"/log", nil), "warming up")
	})
	mustHold(t, c.run("mcp", "probe", onLaptop), "laptop_m__echo")
	mustHold(t, c.run("mcp", "status", onLaptop, "--verbose"), "unknown", "set on the node")
	mustHold(t, c.run("doctor", "--json"), `"ok": true`)
	mustHold(t, c.refused("node", "create", "Laptop"), "already a node")
	mustHold(t, c.refused("node", "create", "my_laptop"), "lower-case letters")
	for _, edit := range [][]string{{"unset"}, {"configure", "--timeout", "5"}, {"tools", "--exclude", "echo"}} {
		mustHold(t, c.refused(append([]string{"mcp", edit[0], onLaptop}, edit[1:]...)...), "configured on the node laptop")
	}

	admin, team := c.client(modern), c.connect(c.newToken("ci", object{"audience": "team"}), legacy)
	team.mustList("")
	mustHold(t, team.refusal("tools/call", toolCall("laptop_m__echo", nil)), "not available")
	c.run("mcp", "tools", onLaptop, "--grant", "echo", "--audience", "team")
	team.mustList("", "laptop_m__echo")
	allowAlways(c, admin, "laptop_m__echo")
	mustHold(t, c.run("calls", "--json"), onLaptop)

	// What was granted outlasts a restart of either side.
	m.stop()
	j.awaitRunning(t, 0)
	admin.awaitTool("laptop_m__echo", false)
	mustHold(t, c.run("node", "list"), "offline")
	mustNotHold(t, c.run("doctor"), "matches nothing")
	m.dial()
	c.await(onLaptop, "connected")
	c.restart() // the first list waits for the node
	team.mustList("", "laptop_m__echo")
	mustHold(t, admin.call("laptop_m__echo", nil), `"echo"`)

	mustBeUnauthorized(t, &client{t: t, url: c.url + "/mcp", token: m.token, version: modern})
	if status, _ := c.apiAs(m.token, "GET", "/nodes", nil); status != http.StatusUnauthorized {
		t.Fatalf("the API answered a node's token with %d", status)
	}
	c.run("node", "revoke", "laptop")
	admin.mustList("")
	m.awaitRefusal()
	j.awaitRunning(t, 0)
	mustHold(t, c.document(), "// mine")
	mustNotHold(t, c.document()+c.api("GET", "/grants", nil)+c.run("node", "list"), "laptop")

	// A namesake starts with nothing.
	m = c.startNode("laptop", servers)
	c.await(onLaptop, "connected")
	team.mustList("")
	allowAlways(c, admin, "laptop_m__echo")
	m.kill()
	j.awaitRunning(t, 0)
	c.await(onLaptop, "absent")
	files, _ := filepath.Glob(filepath.Join(c.home, "console.db*"))
	for _, file := range files {
		stored, _ := os.ReadFile(file)
		mustNotHold(t, string(stored)+c.log.String()+m.log.String(), m.token)
	}
}

func TestNodeKeepsHowItConnectsToItself(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	proxy, dir := newNodeProxy(t, c), filepath.Join(t.TempDir(), "canary-folder")
	must(t, os.Mkdir(dir, 0o700))
	web := serveHTTP(t, mock.NewHTTP(mock.Options{}))
	locked := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	m := machine{newConsole(t, withServers(object{
		"loud": stdioMock(t, mock.Options{Stderr: "key canary-key in " + dir + " for canary-region", ExitCode: 3},
			object{"env": object{"API_KEY": "${OWN_KEY}", "REGION": "canary-region"}, "cwd": dir}),
		"web":     object{"url": web + "/mcp?key=canary-query", "headers": object{"X-Key": "canary-header"}},
		"down":    object{"url": "http://127.0.0.1:1/canary-path"},
		"missing": object{"command": "canary-command", "args": []string{"canary-argument"}},
		"short":   object{"command": "zqx"},
		"lost":    object{"command": "sh", "cwd": "/canary-nowhere"},
		"unset":   object{"command": "sh", "env": object{"canary_name": "${canary_variable}"}},
		"typo":    object{"command": "sh", "sharing": "canary-value"},
		"oauth":   object{"url": web + "/mcp", "auth": "oauth"},
		"locked":  object{"url": locked + "/mcp"},
	}), "OWN_KEY=canary-key"), c.nodeToken("laptop")}
	m.run("mcp", "add", "m", "--env", "TOKEN=canary-stored", "--command", build(t, "mcpconsole/e2e/mock/mockserver"), "--arg", "{}")
	m.url = proxy.url
	m.dial()
	for name, want := range map[string][]string{
		"m": {"connected"}, "web": {"connected"}, "loud": {"unreachable", "process ended", "key [redacted] in"}, "down": {"unreachable", "Cannot connect"},
		"missing": {"unreachable", "The command was not found"}, "short": {"unreachable", "not found"}, "lost": {"unreachable", "does not exist"},
		"unset": {"invalid", "env cannot be resolved"}, "typo": {"invalid", "mistake (line"},
		"oauth": {"invalid", "cannot sign in with OAuth", "console itself"}, "locked": {"awaiting-auth", "console itself"},
	} {
		mustHold(t, toJSON(c.await("node:laptop/"+name, want[0])), want...)
		c.try("mcp", "probe", "node:laptop/"+name)
	}
	mustHold(t, c.refused("mcp", "login", "node:laptop/oauth", "--no-browser"), "cannot sign in with OAuth")
	cl := c.client(legacy)
	mustHold(t, cl.call("laptop_missing__any", nil), "not found", "did not run")
	mustHold(t, cl.call("laptop_web__echo", nil), `"echo"`)
	// A new link is sent the whole log, with what was written before an edit.
	m.writeDocument(strings.Replace(m.document(), "canary-command", "true", 1))
	eventually(t, func() error { return lacks(c.server("node:laptop/missing").Reason, "process ended") })
	sent := strings.Count(proxy.traffic.String(), "does not exist")
	proxy.cut()
	eventually(t, func() error {
		if strings.Count(proxy.traffic.String(), "does not exist") == sent {
			return errors.New("the node has not reconnected")
		}
		return lacks(fmt.Sprint(c.apiAs(c.adminToken(), "GET", "/servers/"+url.PathEscape("node:laptop/missing")+"/log", nil)), "was not found")
	})
	mustHold(t, proxy.traffic.String(), "process ended", `"echo"`)
	mustNotHold(t, proxy.traffic.String(), "canary", "zqx", "mockserver", "127.0.0.1", "node_modules")
	mustHold(t, m.log.String(), "canary-command", "canary_variable")
	// A tool's result is never rewritten.
	result := cl.call("laptop_m__process", nil)
	mustHold(t, result, "TOKEN=canary-stored")
	mustNotHold(t, result, m.token)
}

func TestNodeTakesOverNothing(t *testing.T) {
	t.Parallel()
	library := stdioMock(t, mock.Options{Library: "own"})
	c := startConsole(t, merged(withServers(object{"m": library, "laptop_x": stdioMock(t, mock.Options{}), "node:laptop/y": library}), object{
		"audiences": object{"team": object{"servers": []string{"m", "laptop_x"}}},
		"roles":     object{"narrow": object{"audience": "personal", "tools": []string{"m__*", "m/*"}}},
	}))
	mustHold(t, c.await("node:laptop/y", "invalid").Reason, "reserved")
	c.await("m", "connected")
	c.await("laptop_x", "connected")
	admin, team, narrow := c.client(modern), c.connect(c.newToken("ci", object{"audience": "team"}), modern), c.connect(c.invite("ada", "narrow").session("s"), modern)
	teamTools, narrowTools, resources := toJSON(team.toolNames()), toJSON(narrow.toolNames()), team.result("resources/list", nil)
	own := admin.call("laptop_x__process", nil)

	c.startNode("laptop", object{
		"m": stdioMock(t, mock.Options{Library: "hosted"}, object{"prefix": ""}), "x": stdioMock(t, mock.Options{}), "y": stdioMock(t, mock.Options{}),
		"m__a": stdioMock(t, mock.Options{}, object{"prefix": "m__", "approval": "allow"}), "m/b": stdioMock(t, mock.Options{}),
	})
	c.startNode("desk", object{"m": stdioMock(t, mock.Options{})})
	for _, name := range []string{"laptop/m", "laptop/x", "laptop/m__a", "laptop/m/b", "desk/m"} {
		c.await("node:"+name, "connected")
	}
	if toJSON(team.toolNames()) != teamTools || toJSON(narrow.toolNames()) != narrowTools || team.result("resources/list", nil) != resources {
		t.Fatalf("the nodes changed what others get: %q, %q", team.toolNames(), narrow.toolNames())
	}
	if admin.call("laptop_x__process", nil) != own {
		t.Fatal("a node took a prefix")
	}
	mustHold(t, toJSON(admin.toolNames()), `"desk_m__echo"`, `"laptop_x-`)
	mustHold(t, c.server("node:laptop/y").Reason, "reserved")
	mustNotHold(t, c.run("mcp", "show", "node:laptop/m__a"), "approval")
}

func TestNodeFollowsItsFile(t *testing.T) {
	t.Parallel()
	c, j := startConsole(t, nil), newJournal(t)
	kept := stdioMock(t, mock.Options{Journal: string(j)})
	m := c.startNode("laptop", object{"m": kept, "old": stdioMock(t, mock.Options{})})
	c.await("node:laptop/old", "connected")
	c.await(onLaptop, "connected")
	cl := c.client(modern)
	cl.listen()
	m.writeDocument(withServers(object{
		"m": merged(kept, object{"toolFilter": object{"exclude": []string{"crash"}}, "pin": true}), "new": stdioMock(t, mock.Options{}),
		"off": stdioMock(t, mock.Options{Journal: string(j)}, object{"enabled": false}),
	}))
	c.await("node:laptop/new", "connected")
	cl.awaitHeard("tools/list_changed")
	mustNotHold(t, toJSON(cl.toolNames()), "laptop_old", "laptop_m__crash", "laptop_off")
	mustHold(t, c.refused("mcp", "probe", "node:laptop/off"), "Switched off on the node")
	if starts := j.count("start "); starts != 1 {
		t.Fatalf("%d starts", starts)
	}

	cl.call("laptop_m__define", object{"tool": mock.Tool("fresh")})
	mustHold(t, cl.refusal("tools/call", toolCall("laptop_m__fresh", nil)), "pinned")
	mustHold(t, c.run("mcp", "changes", onLaptop), "fresh")

	good := m.document()
	for _, bad := range []string{"{ oops", strings.Replace(good, "{", `{tools: {deny: ["*"]},`, 1)} {
		m.writeDocument(bad)
		eventually(t, func() error { return lacks(c.run("node", "list"), "last good one is in force") })
		mustHold(t, cl.call("laptop_m__echo", nil), `"echo"`)
		m.writeDocument(good + " ")
		eventually(t, func() error { return lacks(c.api("GET", "/nodes", nil), `"version":"`+nodeVersion(c)+`","servers"`) })
	}
	m.awaitLog("belong in the console's document")
	c.run("mcp", "reconnect", onLaptop)
	j.await(t, "start ", 2)
}

func nodeVersion(c *console) string {
	return fromJSON[struct{ Version string }](c.t, c.run("version", "--json")).Version
}

func TestNodeRefusesToStartBadly(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	token, m := c.nodeToken("laptop"), newConsole(t, nil)
	run := func(flags ...string) string { return m.refused(append([]string{"node", "run"}, flags...)...) }
	mustHold(t, run("--url", c.url), "CONSOLE_NODE_TOKEN")
	mustHold(t, run("--token", token), "--url takes")
	mustHold(t, run("--token", token, "--url", c.url), "There is no", "console mcp add")
	// With no file to read, nothing is dialled whether or not the address is refused.
	mustHold(t, run("--token", token, "--url", "http://console.invalid"), "not encrypted", "--allow-http")
	mustHold(t, run("--token", token, "--url", "http://console.invalid", "--allow-http"), "There is no")
	j := newJournal(t)
	m.writeDocument(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(c.adminToken()+"\n"), 0o600))
	mustHold(t, run("--token-file", file, "--url", c.url), "refuses this token")
	mustNotHold(t, j.String(), "start")

	elsewhere := &output{}
	target := serveHTTP(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _ = r.Header.Write(elsewhere) }))
	runMachine(t, serveHTTP(t, http.RedirectHandler(target, http.StatusTemporaryRedirect)), token, "{}").awaitLog("HTTP 307", "keep trying")
	mustNotHold(t, elsewhere.String(), token)

	first := runMachine(t, c.url, token, m.document())
	pid := c.await(onLaptop, "connected").PID
	runMachine(t, c.url, token, withServers(object{"other": stdioMock(t, mock.Options{})})).awaitLog("another machine is connected")
	if c.server(onLaptop).PID != pid {
		t.Fatal("a second machine displaced the first")
	}
	first.stop()
	c.await("node:laptop/other", "connected")
}

func TestNodeChecksTheConsolesCertificate(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	target, err := url.Parse(c.url)
	must(t, err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.EnableHTTP2, front.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	token, document := c.nodeToken("laptop"), withServers(object{"m": object{"command": npmBin(t, "mcp-server-everything")}})
	runMachine(t, front.URL, token, document).awaitLog("certificate")
	mustHold(t, c.run("node", "list"), "never connected")
	runMachine(t, front.URL, token, document, "SSL_CERT_FILE="+ca)
	c.await(onLaptop, "connected")
	mustHold(t, c.client(legacy).call("laptop_m__echo", object{"message": "over TLS"}), "over TLS")
}
