package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

var metaTools = []string{"mcp__list_tools", "mcp__describe_tools", "mcp__use_tool"}

const forecastTool = `{"name":"getForecast","description":"Get the weather forecast for a city.",` +
	`"inputSchema":{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}},"required":["city"]}}`

func (c *console) progressive(name, version string, options ...object) *client {
	c.t.Helper()
	return c.connect(c.newToken(name, merged(object{"disclosure": "progressive"}, options...)), version)
}

func (cl *client) use(tool string, arguments object) string {
	cl.t.Helper()
	return cl.call("mcp__use_tool", object{"toolName": tool, "toolArgs": arguments})
}

func (cl *client) describe(tools ...string) string {
	cl.t.Helper()
	return cl.call("mcp__describe_tools", object{"toolNames": tools})
}

// search returns the names that a query finds, from the structured content.
func (cl *client) search(capability string) (names []string) {
	cl.t.Helper()
	result := cl.result("tools/call", toolCall("mcp__list_tools", object{"capability": capability}))
	for _, tool := range fromJSON[struct {
		StructuredContent struct{ Tools []struct{ Name string } }
	}](cl.t, result).StructuredContent.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestProgressiveFindsDescribesAndUses(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{
		"sky": stdioMock(t, mock.Options{Tools: []string{forecastTool}, Instructions: "Cities go by their English names."}, object{"instruction": "Weather data"}),
		"rail": stdioMock(t, mock.Options{Modern: true, Tools: []string{
			`{"name":"tickets","description":"查询两个城市之间的火车余票。","inputSchema":{"type":"object"}}`,
		}}),
	}))
	c.await("sky", "connected")
	c.await("rail", "connected")
	for _, era := range eras {
		cl := c.progressive(era, era)
		if names := cl.toolNames(); !slices.Equal(names, metaTools) {
			t.Fatalf("%s lists %v", era, names)
		}
		mustHold(t, cl.greeting, "sky", "rail")
		mustNotHold(t, cl.greeting, "English names")
		mustHold(t, cl.call("mcp__list_tools", nil), `{"server":"sky","summary":"Weather data","count":13,"tools":["sky__getForecast",`, "rail__tickets")
		one := cl.call("mcp__list_tools", object{"serverName": "SKY"})
		mustHold(t, one, `{"name":"sky__getForecast","server":"sky","summary":"Get the weather forecast for a city."}`)
		mustNotHold(t, one, "rail", "inputSchema")
		for query, want := range map[string]string{"forecasting the weather": "sky__getForecast", "帮我查火车票": "rail__tickets"} {
			if names := cl.search(query); len(names) == 0 || names[0] != want {
				t.Errorf("%q finds %v, and %s should be first", query, names, want)
			}
		}
		mustHold(t, cl.call("mcp__list_tools", object{"capability": "zeppelin"}), `"tools":[]`, "Nothing matched")
		mustHold(t, cl.describe("getForecast", "echo", "nothing"),
			`"name":"sky__getForecast"`, `"required":["city"]`, "English names", `"notFound":["nothing"]`, "rail__echo, sky__echo")

		for _, name := range []string{"sky__getForecast", "getForecast", "getforecast", "sky/getForecast"} {
			if got := cl.use(name, object{"city": "Oslo"}); got != "getForecast" {
				t.Errorf("using %s gives %q", name, got)
			}
		}
		mustHold(t, cl.use("echo", nil), "error: ", "rail__echo, sky__echo", "Nothing was run")
		mustHold(t, cl.use("forecast", nil), "error: Unknown tool: forecast", "sky__getForecast")
		mustHold(t, cl.use("mcp__use_tool", object{"toolName": "sky__echo"}), "error: Unknown tool")
		mustHold(t, cl.call("mcp__use_tool", object{"toolName": "sky__echo", "toolArgs": `{"n":12345678901234567890}`}), `"arguments":{"n":12345678901234567890}`)
		for _, wrong := range []object{{}, {"toolName": "sky__echo", "text": "astray"}, {"toolName": "sky__echo", "toolArgs": `{"a":1,"a":2}`}, {"toolName": "sky__echo", "toolArgs": `{},"name":"x"`}} {
			mustHold(t, cl.call("mcp__use_tool", wrong), "error: ", "inside toolArgs")
		}

		cl.answer = func(string) string { return `{"action":"accept","content":{"seat":"window"}}` }
		for _, server := range []string{"sky", "rail"} {
			mustHold(t, cl.use(server+"__ask", object{"method": "elicitation/create", "params": `{"message":"Seat?","requestedSchema":{"type":"object","properties":{}}}`}), "window")
		}
		slow := toolCall("mcp__use_tool", object{"toolName": "sky__sleep", "toolArgs": object{"ms": 200, "progressMs": 20}})
		cl.result("tools/call", merged(slow, object{"_meta": object{"progressToken": "mine"}}))
		mustHold(t, cl.heard.String(), "notifications/progress", `"mine"`)
	}
	logged := fromJSON[struct{ Total int }](t, c.run("calls", "--tool", "sky__getForecast", "--json"))
	if logged.Total != 8 {
		t.Errorf("8 calls are logged %d times under the tool's name", logged.Total)
	}
}

func TestWrongArgumentsGetTheSchemaAndTheServerDecides(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int32
	elsewhere := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	tool := func(name, property string) string {
		return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object","properties":{"id":%s},"required":["id"]}}`, name, property)
	}
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Tools: []string{
		forecastTool, tool("raw", `{"type":"string"}`), tool("lookahead", `{"pattern":"^(?=a)"}`), tool("remote", `{"$ref":"`+elsewhere+`"}`),
	}})}))
	c.await("m", "connected")
	cl := c.progressive("p", legacy)
	lenient := cl.use("getForecast", object{"city": "Oslo", "days": "3"})
	mustHold(t, lenient, "getForecastThe server ran the call", "/days", "integer", `"required":["city"]`)
	mustNotHold(t, lenient, "error: ")
	mustHold(t, cl.use("raw", object{"error": `{"code":-32602,"message":"No id"}`}), "error: No id", "do not fit", `"required":["id"]`)
	mustHold(t, cl.use("raw", object{"result": `{"isError":true,"content":[{"type":"text","text":"No id"}]}`}), "error: No id", `"required":["id"]`)
	if got := cl.use("raw", object{"id": "1", "result": `{"isError":true,"content":[{"type":"text","text":"Sold out"}]}`}); got != "error: Sold out" {
		t.Errorf("a failure with fitting arguments became %q", got)
	}
	for _, name := range []string{"lookahead", "remote"} {
		if got := cl.use(name, object{"id": "a"}); got != name || fetched.Load() > 0 {
			t.Errorf("%s gives %q, after %d fetches", name, got, fetched.Load())
		}
	}
}

func TestMetaToolsPassTheGate(t *testing.T) {
	t.Parallel()
	seen := newJournal(t)
	c := startConsole(t, merged(withServers(object{
		"sky":    stdioMock(t, mock.Options{Tools: []string{forecastTool}, Journal: string(seen)}),
		"vault":  stdioMock(t, mock.Options{Journal: string(seen), Library: "vault", Instructions: "Classified"}),
		"broken": object{"command": "no-such-command-anywhere"},
		"hidden": object{"command": "no-such-command-anywhere"},
	}), object{"tools": object{"deny": []string{"sky__getForecast"}}, "audiences": object{"team": object{"servers": []string{"sky", "broken"}}}}))
	c.await("sky", "connected")
	c.await("vault", "connected")
	c.await("broken", "unreachable")
	cl := c.progressive("p", modern, object{"audience": "team"})
	for _, arguments := range []object{nil, {"capability": "weather forecast vault greet echo"}} {
		listed := cl.call("mcp__list_tools", arguments)
		mustHold(t, listed, "sky__echo", "Server broken is down (unreachable)")
		mustNotHold(t, listed+cl.greeting, "getForecast", "vault", "hidden")
	}
	mustHold(t, cl.call("mcp__list_tools", object{"serverName": "vault"}), "error: This session has no server")
	described := cl.describe("sky__getForecast", "getForecast", "vault__echo", "mcp__vault__greet")
	mustHold(t, described, "error: ", "Server broken is down")
	mustNotHold(t, described, "city", "Classified", "who")
	for _, name := range []string{"sky__getForecast", "getForecast", "sky/getForecast", "vault__echo", "mcp__vault__greet", "greet", "vault__prompts_get"} {
		mustHold(t, cl.use(name, object{"city": "Oslo", "name": "greet"}), "error: ")
	}
	mustHold(t, cl.use("broken__anything", nil), "Server broken is down")
	if n := seen.count("tools/call") + seen.count("prompts/get"); n != 0 {
		t.Errorf("%d refused calls reached a server", n)
	}
	mustHold(t, cl.use("echo", nil), `"name":"echo"`)
}

func TestListingsStayShort(t *testing.T) {
	t.Parallel()
	var wordy []string
	for i := range 15 {
		wordy = append(wordy, fmt.Sprintf(`{"name":"report%d","description":%q,"inputSchema":{"type":"object"}}`, i, strings.Repeat("A long report. ", 400)))
	}
	c := startConsole(t, withServers(object{"huge": stdioMock(t, mock.Options{Generated: 10000}), "wordy": stdioMock(t, mock.Options{Tools: wordy})}))
	c.await("huge", "connected")
	c.await("wordy", "connected")
	cl := c.progressive("p", modern)
	for want, text := range map[string]string{
		"Not every tool is named": cl.call("mcp__list_tools", nil),
		"more are left out":       cl.call("mcp__list_tools", object{"serverName": "huge"}),
		"wordy__report":           cl.call("mcp__list_tools", object{"capability": "report"}),
		`"askAgainFor":["wordy__report2","wordy__report3"]`: cl.describe("report0", "report1", "report2", "report3"),
	} {
		if mustHold(t, text, want); len(text) > 20000 {
			t.Errorf("the reply with %q has %d bytes", want, len(text))
		}
	}
	if names := cl.search("generated_9876"); len(names) == 0 || names[0] != "huge__generated_9876" {
		t.Errorf("a name finds %v", names)
	}
}
