package e2e

import (
	"slices"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestASwitchBindsOneSessionAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		c := startConsole(t, withServers(object{"My Mock": stdioMock(t, mock.Options{Library: "lib"})}))
		c.await("My Mock", "connected")
		cl, other := c.connect(c.newToken("laptop"), era), c.client(era)
		cl.listen()
		other.listen("mock://lib")

		mustHold(t, c.run("session", "deny", "laptop", "my-mock__echo"), "My Mock/echo off")
		mustHold(t, cl.call("my-mock__echo", nil), "error: ", "switched off for this session")
		cl.awaitHeard("tools/list_changed")
		if slices.Contains(cl.toolNames(), "my-mock__echo") || !slices.Contains(other.toolNames(), "my-mock__echo") {
			t.Fatal("the switch should change one session's list, and only that")
		}
		mustNotHold(t, other.call("my-mock__echo", nil), "error")
		// A list change would come down the other's stream ahead of this.
		other.call("my-mock__broadcast", object{"method": "notifications/resources/updated", "params": `{"uri":"mock://lib"}`})
		other.awaitHeard("resources/updated")
		mustNotHold(t, other.heard.String(), "list_changed")

		// The switch goes with the tool, whatever it is exposed as.
		c.kill()
		c.writeDocument(strings.Replace(c.document(), `"command"`, `"prefix":"p","command"`, 1))
		c.start()
		c.await("My Mock", "connected")
		mustHold(t, cl.call("p__echo", nil), "switched off for this session")
		c.run("session", "allow", "laptop", "my mock/echo")
		mustNotHold(t, cl.call("p__echo", nil), "error")

		c.run("session", "deny", "laptop", "MY MOCK")
		mustHold(t, toJSON(cl.toolNames()), "null")
		if _, warning, code := c.try("session", "allow", "laptop", "p__echo"); code != 0 || !strings.Contains(warning, "server is switched off") {
			t.Fatalf("exit %d: %s", code, warning)
		}
		c.run("session", "allow", "laptop", "p__*")
		mustNotHold(t, cl.call("p__echo", nil), "error")
		mustHold(t, c.refused("session", "deny", "laptop", "p__ecoh"), "Did you mean p__echo?")
	}
}

func TestWhatIsDeniedCannotBeReachedByAnyRoute(t *testing.T) {
	t.Parallel()
	upstream := []string{"echo", "resources_read", "prompts_get"}
	exposed := []string{"m__echo", "m__resources_read", "m__prompts_get"}
	for name, denial := range map[string]struct {
		entry, document object
		switches        []string
	}{
		"filter":        {entry: object{"toolFilter": object{"exclude": upstream}}},
		"deny list":     {document: object{"tools": object{"deny": exposed}}},
		"approval mode": {document: object{"audiences": object{"personal": object{"toolOverrides": object{"m/echo": "deny", "m/resources_read": "deny", "m/prompts_get": "deny"}}}}},
		"tool switches": {switches: exposed},
		"server switch": {switches: []string{"m"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := newJournal(t)
			c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log), Library: "lib"}, denial.entry)}), denial.document))
			c.await("m", "connected")
			token := c.newToken("laptop")
			for _, tool := range denial.switches {
				c.run("session", "deny", "laptop", tool)
			}
			for _, version := range []string{"2025-03-26", legacy, modern} {
				cl := c.connect(token, version)
				mustNotHold(t, cl.result("tools/list", nil)+cl.result("prompts/list", nil)+cl.result("resources/list", nil), "m__echo", "greet", "mock://")
				askEveryWay(t, cl)
				sendEveryShape(t, cl)
			}
			c.run("session", "set", "laptop", "--disclosure", "progressive")
			cl := c.connect(token, modern)
			mustNotHold(t, cl.call("mcp__use_tool", object{"toolName": "m__recall"}), "Unknown tool: mcp__")
			askEveryWay(t, cl)
			mustNotHold(t, log.String(), `"echo"`, "resources/read", "resources/subscribe", "prompts/get", "completion/complete")
		})
	}
}

func askEveryWay(t *testing.T, cl *client) {
	for _, name := range []string{"m__echo", "M__ECHO", "m__Echo", "echo", "m/echo", "m.echo", "m___echo", "m__m__echo", "mcp__m__echo", "m__echo*"} {
		mustHold(t, cl.call(name, nil), "error: ")
		mustHold(t, cl.call("mcp__use_tool", object{"toolName": name}), "error: ")
	}
	mustHold(t, cl.call("mcp__use_tool", object{"toolName": "m__resources_read", "toolArgs": object{"uri": "mock://lib"}}), "error: ")
	mustHold(t, cl.call("mcp__use_tool", object{"toolName": "mcp__m__greet"}), "error: ")
	for _, uri := range []string{"mock://lib", "mock://common", "mock://lib/7", "MOCK://lib", "other://x", "mcp-console://server/m/mock://lib"} {
		cl.refusal("resources/read", object{"uri": uri})
		cl.refusal("resources/subscribe", object{"uri": uri})
		cl.refusal("completion/complete", object{"ref": object{"type": "ref/resource", "uri": uri}, "argument": object{"name": "id", "value": ""}})
		mustHold(t, cl.call("m__resources_read", object{"uri": uri}), "error: ")
	}
	for _, name := range []string{"m__greet", "greet", "M__GREET"} {
		cl.refusal("prompts/get", object{"name": name})
		cl.refusal("completion/complete", object{"ref": object{"type": "ref/prompt", "name": name}, "argument": object{"name": "who", "value": ""}})
		mustHold(t, cl.call("m__prompts_get", object{"name": name}), "error: ")
	}
	if cl.version == modern {
		cl.listen("mock://lib")
		cl.awaitHeard("acknowledged")
	}
}

// sendEveryShape sends the bodies that a gate and a server might read differently.
func sendEveryShape(t *testing.T, cl *client) {
	body, headers := cl.encode("tools/call", toolCall("m__echo", nil))
	const name = `"name":"m__echo"`
	for _, shaped := range []string{
		"[" + body + "]", "[[" + body + "]]", "[" + body + "," + body + "]", body + body, "\ufeff" + body,
		strings.Replace(body, name, `"name":"m__\u0065cho"`, 1),
		strings.Replace(body, name, `"name":"m__echo\u0000"`, 1),
		strings.Replace(body, name, `"name":["m__echo"]`, 1),
		strings.Replace(body, name, `"name":"m__recall","name":"echo"`, 1),
		strings.Replace(body, name, `"name":"m__recall","Name":"echo"`, 1),
		strings.Replace(body, name, `"name":"m__recall","n\u0061me":"echo"`, 1),
		strings.Replace(body, `"tools/call"`, `"Tools/Call"`, 1),
		strings.Replace(body, `"id":`, `"no-id":`, 1),
	} {
		for _, subject := range []string{"m__echo", "m__recall"} {
			_, answer := cl.post(shaped, map[string]string{"Mcp-Method": headers["Mcp-Method"], "Mcp-Name": subject})
			mustNotHold(t, answer, `"result"`)
		}
	}
	for _, kind := range []string{"", "text/plain", "application/x-www-form-urlencoded", "application/json-rpc", "APPLICATION/JSON", "application/json; charset=utf-16"} {
		_, answer := cl.post(body, map[string]string{"Mcp-Method": headers["Mcp-Method"], "Mcp-Name": headers["Mcp-Name"], "Content-Type": kind})
		mustNotHold(t, answer, `"result"`)
	}
}

func TestOnePromptCanBeDenied(t *testing.T) {
	t.Parallel()
	log := newJournal(t)
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{Journal: string(log), Library: "lib"})}),
		object{"tools": object{"deny": []string{"m/confide"}}}))
	c.await("m", "connected")
	cl := c.client(legacy)
	mustHold(t, cl.call("m__prompts_get", object{"name": "greet"}), "lib greet")
	mustNotHold(t, cl.result("prompts/list", nil)+cl.call("m__prompts_list", nil), "confide")
	cl.refusal("prompts/get", object{"name": "m__confide"})
	cl.refusal("completion/complete", object{"ref": object{"type": "ref/prompt", "name": "m__confide"}})
	for _, name := range []string{"confide", "m__confide"} {
		mustHold(t, cl.call("m__prompts_get", object{"name": name}), "error: ")
	}
	mustNotHold(t, log.String(), "confide")
}

func TestASkillFileHasASwitchAndAnExplanation(t *testing.T) {
	t.Parallel()
	skills := t.TempDir()
	writeSkill(t, skills, "review", "description: Review code", "Read it twice.")
	c := startConsole(t, skillsIn(skills))
	cl := c.connect(c.newToken("laptop"), modern)
	c.run("session", "deny", "laptop", "skill__review")
	mustHold(t, cl.call("skill__review", nil), "switched off")
	mustHold(t, c.run("explain", "laptop", "skill__review"), "deny. The tool is switched off")
	mustHold(t, c.run("session", "tools", "laptop"), "skill__review")
	c.run("session", "allow", "laptop", "skill__review")
	mustHold(t, cl.call("skill__review", nil), "Read it twice")
}
