package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/e2e/mock"
)

func runNode(t testing.TB, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	command := exec.CommandContext(ctx, npmBin(t, program), args...)
	command.Env = environment("HOME=" + t.TempDir())
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, text)
	}
	return string(text)
}

func TestOfficialClientsListAndCall(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{
		"everything": object{"command": npmBin(t, "mcp-server-everything")},
		// Any one of these would make the TypeScript SDK reject the whole list.
		"odd": stdioMock(t, mock.Options{Library: "odd", Results: map[string]string{
			"prompts/list":   `{"prompts":[{"name":"p","arguments":[{"name":"a","description":null},7]}]}`,
			"resources/list": `{"resources":[{"uri":"odd://nameless","annotations":{"lastModified":"2026-01-01T00:00:00"}}]}`,
		}, Tools: []string{
			`{"name":"empty","inputSchema":{}}`, `{"name":"schemaless"}`, `{"name":"nulls","description":null,"inputSchema":{"type":"object"}}`,
			`{"name":"listed","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`,
			`{"name":"hinted","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":"yes"}}`,
			`{"name":"loose","inputSchema":{"type":"object","properties":{"a":true,"b":{"type":"int"}}}}`,
			`{"name":"dangling","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}}`,
			`{"name":"python","inputSchema":{"type":"object","required":[1]},"icons":["x.png"],"annotations":{"title":null,"readOnlyHint":null},` +
				`"outputSchema":{"type":"object","properties":{"a":{"pattern":"(?P<y>a)"}}}}`,
			`{"name":"draft4","inputSchema":{"type":"object","properties":[]},"outputSchema":{"type":"object","required":null,"properties":{"a":{"exclusiveMinimum":true}}}}`,
			`{"name":"deep","inputSchema":{"type":"object"},"x":` + strings.Repeat("[", 9995) + strings.Repeat("]", 9995) + `}`,
			`{"name":"mistyped","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"a":{"type":"int"}}}}`,
		}}),
	}))
	c.await("everything", "connected")
	c.await("odd", "connected")
	token := c.newToken("clients")
	for _, transport := range []string{"streamable-http", "sse", "stdio"} {
		mustHold(t, runNode(t, "node", "typescript_client.js", transport, c.url, token, consoleBinary(t)),
			"everything__echo", "odd__nulls", "odd__listed", "odd__loose", "odd__dangling", "odd__mistyped", "Echo: from TypeScript", "progress 2", "Ada", "prompts: 5", "odd://nameless", "odd__python", "odd__draft4")
	}
	inspect := func(args ...string) string {
		return runNode(t, "mcp-inspector", append([]string{"--cli", c.url + "/mcp", "--transport", "http", "--header", "Authorization: Bearer " + token, "--method"}, args...)...)
	}
	mustHold(t, inspect("tools/list"), "everything__echo")
	mustHold(t, inspect("tools/call", "--tool-name", "everything__echo", "--tool-arg", "message=inspected"), "Echo: inspected")
}

// bearer adds a token to each request of go-sdk's client.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestArgumentsAreMirroredInHeadersOnBothSides(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"reference": referenceServer(t, modern, "http")}))
	c.await("reference", "connected")
	mustHold(t, c.client(legacy).call("test_x_mcp_header", object{"region": "Zürich"}), "region=Zürich")
	mustHold(t, c.client(modern).refusal("tools/call", toolCall("test_x_mcp_header", object{"region": "north"})), "Mcp-Param-Region")

	token := c.newToken("sdk")
	for _, transport := range []mcp.Transport{
		&mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}},
		&mcp.CommandTransport{Command: c.command(t.Context(), "connect", "--token", token)},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "sdk"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		_, err = session.ListTools(t.Context(), nil)
		must(t, err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_x_mcp_header", Arguments: object{"region": " east "}})
		must(t, errors.Join(err, session.Close()))
		mustHold(t, toJSON(result), "region= east ")
	}
}

func TestConnectRidesOutARestart(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			j, heard := newJournal(t), &output{}
			c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j), Library: "lib"})}))
			c.await("m", "connected")
			session, err := mcp.NewClient(&mcp.Implementation{Name: "launcher"}, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { fmt.Fprintln(heard, "changed") },
				ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { fmt.Fprintln(heard, "updated") },
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			}).Connect(t.Context(), &mcp.CommandTransport{Command: c.command(t.Context(), "connect", "--token", c.newToken("bridge"))}, &mcp.ClientSessionOptions{ProtocolVersion: era})
			must(t, err)
			defer session.Close()
			call := func(tool string, arguments object) <-chan string {
				done := make(chan string, 1)
				go func() {
					result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
					done <- fmt.Sprint(toJSON(result), err)
				}()
				return done
			}
			must(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "mock://lib"}))
			j.await(t, "resources/subscribe", 1)

			interrupted := call("m__sleep", object{"ms": 60000})
			j.await(t, `"sleep"`, 1)
			c.kill()
			mustHold(t, <-interrupted, "outcome unknown")
			waiting := call("m__process", object{})
			c.url = "" // it comes back on another port
			c.start()
			mustHold(t, <-waiting, "pid=")
			mustHold(t, <-call("m__ask", object{"method": "elicitation/create", "params": `{"message":"m","requestedSchema":{"type":"object"}}`}), "decline")
			j.await(t, "resources/subscribe", 2)
			<-call("m__broadcast", object{"method": "notifications/resources/updated", "params": `{"uri":"mock://lib"}`})
			eventually(t, func() error { return lacks(heard.String(), "changed", "updated") })
			if sleeps := j.count(`"sleep"`); sleeps != 1 {
				t.Fatalf("the interrupted call arrived %d times", sleeps)
			}
		})
	}
}

func TestConnectSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	mustHold(t, c.refused("connect"), "CONSOLE_TOKEN")
	command := c.command(t.Context(), "connect", "--token", "wrong")
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":"first","method":"initialize","params":{}}` + "\n")
	text, err := command.Output()
	must(t, err)
	mustHold(t, string(text), `"id":"first","error"`, "session token")
}
