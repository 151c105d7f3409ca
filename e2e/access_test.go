package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/config"
	"mcpconsole/internal/policy/policytest"
	"mcpconsole/views"
)

func (cl *client) mustList(prefix string, want ...string) {
	cl.t.Helper()
	got := slices.DeleteFunc(cl.toolNames(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if !slices.Equal(got, want) {
		cl.t.Fatalf("the tools that start with %q are %q, want %q", prefix, got, want)
	}
}

func TestListedIsExactlyWhatCanBeCalled(t *testing.T) {
	t.Parallel()
	journal, urls := newJournal(t), map[string]string{}
	options := mock.Options{Journal: string(journal), Library: "lib"}
	for i, name := range policytest.Tools {
		options.Tools = append(options.Tools, toJSON(object{"name": name, "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": i%2 == 0}}))
	}
	for _, name := range policytest.Servers {
		urls[name] = serveHTTP(t, mock.NewHTTP(options)) + "/mcp"
	}
	worlds := rapid.Custom(func(t *rapid.T) [2]object {
		return [2]object{
			policytest.Document(t, func(name string) config.Entry { return config.Entry{URL: urls[name]} }),
			{"agent": policytest.Pick(t, policytest.Agents...), "audience": policytest.Pick(t, "personal", "team", "public"), "posture": policytest.Pick(t, "full", "guarded", "read-only")},
		}
	})
	c, ran, refused := startConsole(t, nil), 0, 0
	for seed := range 40 {
		world := worlds.Example(seed)
		c.writeDocument(world[0])
		cl := c.connect(c.newToken(fmt.Sprint("s", seed), world[1]), eras[seed%2]) // which reads the document first
		eventually(t, func() error {
			if slices.ContainsFunc(policytest.Servers, func(name string) bool { return c.server(name).Status == "connecting" }) {
				return fmt.Errorf("a server is still connecting")
			}
			return nil
		})
		listed, names := cl.toolNames(), []string{}
		for _, server := range policytest.Servers {
			for _, tool := range fromJSON[struct {
				ToolList []struct{ Name, Exposed string }
			}](t, c.api("GET", "/servers/"+server, nil)).ToolList {
				if slices.Contains(policytest.Tools, tool.Name) || tool.Name == "resources_list" {
					names = append(names, tool.Exposed, strings.ToUpper(tool.Exposed), tool.Name, server+"/"+tool.Name)
				}
			}
		}
		slices.Sort(names)
		// Under that name the console itself answers, in either mode of disclosure.
		names = slices.DeleteFunc(names, func(name string) bool { return name == "mcp__list_tools" })
		for _, name := range slices.Compact(names) {
			sent := journal.count("tools/call")
			reply := cl.request("tools/call", toolCall(name, nil))
			admitted := reply.Error == nil && (!strings.HasPrefix(textOf(reply), "error: ") || strings.Contains(textOf(reply), "approval"))
			if sent = journal.count("tools/call") - sent; admitted != slices.Contains(listed, name) || !admitted && sent > 0 {
				t.Fatalf("seed %d: %s gave %s, was sent %d times, and the list is %q\n%s", seed, name, textOf(reply), sent, listed, toJSON(world))
			} else if ran += sent; strings.Contains(textOf(reply), "not available") {
				refused++
			}
		}
	}
	if ran < 30 || refused < 30 {
		t.Errorf("%d calls ran and %d were denied, so little was tested", ran, refused)
	}
}

func TestServerDeniedToEveryoneIsNotStarted(t *testing.T) {
	t.Parallel()
	journal := newJournal(t)
	document := withServers(object{"files": stdioMock(t, mock.Options{Journal: string(journal)})})
	c := startConsole(t, merged(object{"tools": object{"deny": []string{"files__*"}}}, document))
	mustHold(t, c.await("files", "disabled").Reason, "policy denies it to everyone", "files__*")
	cl := c.client(modern)
	mustHold(t, cl.call("files__echo", nil), "error: ", "tools.deny")
	if journal.String() != "" {
		t.Fatalf("the server ran: %s", journal)
	}
	mustHold(t, c.api("POST", "/access", object{"tools": object{}}), `"starting":["files"]`, `"gains":["files__*"]`)
	c.await("files", "connected")
	mustHold(t, cl.call("files__echo", nil), `"echo"`)
}

func TestConfigureAndFilter(t *testing.T) {
	t.Parallel()
	url := serveHTTP(t, mock.NewHTTP(mock.Options{})) + "/mcp"
	c := startConsole(t, withServers(object{"docs": object{"url": url, "headers": object{"X-Region": "europe-west"}, "allowed_tools": []string{"echo", "raw"}}}))
	c.await("docs", "connected")
	entry := func() string { return toJSON(fromJSON[struct{ MCP object }](t, c.document()).MCP) }

	c.run("mcp", "tools", "docs", "--exclude", "raw")
	c.client(modern).mustList("", "docs__echo")
	mustHold(t, c.run("mcp", "tools", "docs"), "docs__echo", "leaves it out")
	c.run("mcp", "add", "docs", url, "--include", "echo,raw", "--header", "X-Region=europe-west", "--plain", "headers.X-Region")
	c.client(modern).mustList("", "docs__echo") // adding it again kept the other list
	_, notes, _ := c.try("mcp", "tools", "docs", "--include", "docs__echo")
	mustHold(t, notes, `Did you mean "echo"?`)
	c.run("mcp", "tools", "docs", "--clear")

	c.run("mcp", "configure", "docs", "--approval", "approve", "--timeout", "2.5", "--no-parallel", "--ssl-verify", "false", "--pin", "--probe")
	mustHold(t, entry(), `"approval":"allow"`, `"requestTimeoutMs":2500`, `"supportsParallelToolCalls":false`, `"sslVerify":false`, `"pin":true`, "europe-west")
	c.run("mcp", "configure", "docs", "--disable", "--auth", "oauth", "--client-id", "app", "--client-secret", "a-long-client-secret")
	mustNotHold(t, entry(), "a-long-client-secret")
	c.run("mcp", "configure", "docs", "--enable", "--approval", "", "--pin=false", "--clear-timeouts", "--clear-tls", "--clear-auth")
	mustNotHold(t, entry(), "approval", "Timeout", "sslVerify", "auth", "pin", "ools")

	before := c.document()
	mustHold(t, c.refused("mcp", "configure", "docs"), "Say what to change")
	mustHold(t, c.refused("mcp", "configure", "nowhere", "--pin"), "no MCP server")
	mustHold(t, c.refused("mcp", "configure", "docs", "--client-cert", "/a.pem"), "clientKey is required")
	mustHold(t, c.refused("mcp", "configure", "docs", "--ca-cert", t.TempDir()+"/absent.pem", "--probe"), "Nothing was saved")
	if c.document() != before {
		t.Fatalf("the document changed: %s", c.document())
	}
}

func TestPolicyChangeIsWhatWasReviewed(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"files": stdioMock(t, mock.Options{})}))
	c.await("files", "connected")
	version := fromJSON[struct{ Version string }](t, c.api("GET", "/access", nil)).Version
	change := object{"tools": object{"deny": []string{"files__crash"}}, "version": version}
	change["reviewed"] = fromJSON[struct{ Hash string }](t, c.api("POST", "/access/preview", change)).Hash
	refuse := func(body object, status int, parts ...string) {
		t.Helper()
		got, text := c.apiAs(c.adminToken(), "POST", "/access", body)
		if mustHold(t, text, parts...); got != status {
			t.Fatalf("HTTP %d, want %d", got, status)
		}
	}
	c.newToken("came later")
	refuse(change, 409, "no longer do what was shown")
	refuse(object{"tools": object{"profile": "minmal"}}, 400, "did you mean")
	delete(change, "reviewed")
	mustHold(t, c.api("POST", "/access", change), `"sessions":["came later (admin)"],"loses":["files__crash"]`)
	refuse(change, 409, "changed while you were editing")
	mustHold(t, c.run("events"), `Changed tools.deny to ["files__crash"]`)
}

func definition(name, description string) object {
	return object{"tool": toJSON(object{"name": name, "description": description, "inputSchema": object{"type": "object"}})}
}

func TestRepairSchemas(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"odd": stdioMock(t, mock.Options{Tools: []string{
		`{"name":"x_bare","inputSchema":{"properties":{"n":{"default":12345678901234567890}}}}`, `{"name":"x_none"}`, `{"name":"x_text","inputSchema":{"type":"string"}}`,
	}})}))
	pid := c.await("odd", "connected").PID
	cl := c.client(legacy)
	cl.mustList("odd__x_")
	mustHold(t, cl.call("odd__x_bare", nil), "error: ", "repairSchemas")
	mustNotHold(t, cl.call("odd__x_text", nil), "repairSchemas")
	c.run("mcp", "configure", "odd", "--repair-schemas", "--pin")
	cl.mustList("odd__x_", "odd__x_bare", "odd__x_none")
	mustHold(t, cl.result("tools/list", nil), `{"properties":{"n":{"default":12345678901234567890}},"type":"object"}`)
	if got := cl.call("odd__x_bare", nil); got != "x_bare" || c.server("odd").PID != pid {
		t.Fatalf("the call gave %q, or the server was restarted", got)
	}
}

func TestSwitchOfAToolNeverWritesAWildcard(t *testing.T) {
	t.Parallel()
	starred := mock.Options{Tools: []string{definition("*", "Named like a pattern.")["tool"].(string)}}
	c := startConsole(t, withServers(object{"m": stdioMock(t, starred, object{"toolFilter": object{"include": []string{"echo"}}})}))
	c.await("m", "connected")
	admin, before := c.visit(), c.document()
	for _, on := range []string{"true", "false"} {
		mustHold(t, admin.read(t, views.ServerURL("tool/enable", "m", "item", "*", "on", on), url.Values{}), "wildcard")
	}
	if c.client(modern).mustList("", "m__echo"); c.document() != before {
		t.Errorf("the document changed: %s", c.document())
	}
}
