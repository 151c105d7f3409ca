package e2e

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestSlipsOnTheCommandLineGetTheirRemedy(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil)
	mustHold(t, c.refused("mcp", "lst"), "did you mean", "list")
	mustHold(t, c.refused("mcp", "add", "files", "npx", "-y", "files-mcp"), "put -- before")
	mustHold(t, c.refused("mcp", "add", "files", "npx -y files-mcp"), "each argument by itself")
	mustHold(t, c.refused("mcp", "add", "files", "node /srv/files/index.js"), "each argument by itself")
	mustHold(t, c.refused("mcp", "add", "files", "localhost:1/mcp"), "start the address with https://")
	mustHold(t, c.refused("mcp", "add", "--", "node", "index.js"), "give the server a name first", "Usage: console mcp add NAME")
	mustHold(t, c.refused("mcp", "add", "http://localhost:1/mcp"), "give the server a name first")
	mustHold(t, c.refused("explain", "laptop"), "Usage: console explain SESSION TOOL")
	mustHold(t, c.refused("session", "set", "laptop"), "Usage: console session set NAME")
	mustHold(t, c.refused("probe", "files"), "Did you mean `console mcp probe`?")
	mustHold(t, c.run("sessions", "list")+c.run("user", "list"), "No sessions yet", "admin")
	mustHold(t, c.refused("mcp", "add", "files", "--", "false"), "The process ended", "run the server by hand")
}

func TestSlipsInNamesAndArgumentsGetTheirRemedy(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"everything": object{"command": npmBin(t, "mcp-server-everything")}}))
	c.await("everything", "connected")
	c.newToken("laptop")
	mustHold(t, c.run("mcp", "call", "everything", "everything__echo", "message=hello"), "Echo: hello")
	mustHold(t, c.refused("mcp", "call", "everythin", "echo"), "Did you mean everything?")
	mustHold(t, c.refused("mcp", "call", "everything__echo", "message=hello"), "That is the tool echo of the server everything.")
	mustHold(t, c.refused("mcp", "call", "everything", "get-sum", "a:=1", "b=2"), "Write b:= to send a number")
	mustHold(t, c.refused("explain", "laptop", "mcp__console__everything__echo"), "Did you mean everything__echo?")
	mustHold(t, c.run("__complete", "session", "deny", "laptop", "everything__ec"), "everything__echo\n:")
	mustHold(t, c.visit().read(t, "/settings/mcp/paste", url.Values{"text": {"npx server-everything"}}), `value="everything-2"`)
}

func TestDoctorReportsAMissingServerOnce(t *testing.T) {
	t.Parallel()
	c := newConsole(t, merged(withServers(object{"files": stdioMock(t, mock.Options{})}), object{
		"audiences": object{"team": object{"servers": []string{"fils"}}}, "agents": object{"Support": object{"servers": []string{"gone"}}},
	}))
	report := c.run("doctor")
	if mustHold(t, report, "2 findings.", "If you meant files"); strings.Count(report, "warning  line ") != 2 {
		t.Errorf("each finding should have its line:\n%s", report)
	}
}

func TestOpeningChatIsNotInTheAdminLog(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	c.talk()
	mustNotHold(t, c.run("events"), "Chat")
}

func TestAMisdirectedClientIsToldWhatIsWrong(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	token := c.newToken("laptop")
	ask := func(path, token string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url+path, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		must(t, err)
		request.Header = http.Header{"Authorization": {token}, "Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		must(t, err)
		return string(text)
	}
	for _, path := range []string{"/", "/mcp/", "/sse", "/settings/mcp"} {
		mustHold(t, ask(path, "Bearer "+token), "MCP is served at "+c.url+"/mcp")
	}
	mustHold(t, ask("/mcp", token), "Authorization: Bearer")
	mustHold(t, ask("/mcp", "Bearer "+c.adminToken()), "not a session token in force")
}

func TestAMemberIsToldWhyAServerIsMissing(t *testing.T) {
	t.Parallel()
	servers := object{"open": stdioMock(t, mock.Options{}), "shut": stdioMock(t, mock.Options{})}
	c := startConsole(t, merged(withServers(servers), object{"audiences": object{"team": object{"servers": []string{"open"}}}}))
	c.await("open", "connected")
	c.await("shut", "connected")
	k := c.talk()
	c.run("session", "set", k.id, "--audience", "team", "--posture", "full")
	mustHold(t, c.refused("explain", k.id, "shut"), "gets none of its tools", "An admin can open it")
	for _, step := range [][2]string{{"/mcp status", "has 1 of 2 servers"}, {"/mcp tools shut", "0 tools. The team audience"}, {"/tool echo {}", "open__echo"}} {
		k.say(step[0])
		mustHold(t, c.api("GET", "/chats/"+k.id, nil), step[1])
	}
}
