package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

var eras = []string{legacy, modern}

// client speaks MCP to the console by hand, so that tests see the exact bytes.
type client struct {
	t                   testing.TB
	url, token, version string
	session             string
	// greeting is the result of initialize or server/discover.
	greeting string
	// heard collects the notifications, and the servers' questions, one a line.
	heard *output
	// answer, if set, replies to a server's question.
	answer func(method string) string
	ids    atomic.Int64
}

// connect shakes hands in a revision, declaring elicitation, sampling and roots.
func (c *console) connect(token, version string) *client {
	c.t.Helper()
	cl := &client{t: c.t, url: c.url + "/mcp", token: token, version: version, heard: &output{}}
	if version == modern {
		cl.greeting = cl.result("server/discover", nil)
		return cl
	}
	cl.greeting = cl.result("initialize", object{"protocolVersion": version, "capabilities": askable, "clientInfo": object{"name": "e2e", "version": "1"}})
	cl.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil)
	return cl
}

// client connects with a new session of the admin's.
func (c *console) client(version string) *client {
	c.t.Helper()
	return c.connect(c.newToken(fmt.Sprint("client-", sessionCount.Add(1))), version)
}

var (
	askable      = object{"elicitation": object{}, "sampling": object{}, "roots": object{}}
	sessionCount atomic.Int64
)

func (cl *client) open(ctx context.Context, method, body string, headers map[string]string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, cl.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+cl.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Protocol-Version", cl.version)
	request.Header.Set("Mcp-Session-Id", cl.session)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	return http.DefaultClient.Do(request)
}

// post sends any body, and returns the status and the body of the response.
func (cl *client) post(body string, headers map[string]string) (int, string) {
	cl.t.Helper()
	response, err := cl.open(cl.t.Context(), http.MethodPost, body, headers)
	must(cl.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(cl.t, err)
	return response.StatusCode, string(text)
}

// encode gives a request its id, and in the modern era its _meta and headers.
func (cl *client) encode(method string, params object) (body string, headers map[string]string) {
	params = merged(object{}, params)
	if cl.version == modern {
		meta, _ := params["_meta"].(object)
		params["_meta"] = merged(object{"io.modelcontextprotocol/protocolVersion": modern, "io.modelcontextprotocol/clientCapabilities": askable}, meta)
		headers = map[string]string{"Mcp-Method": method}
		for _, key := range []string{"name", "uri"} {
			if subject, named := params[key].(string); named {
				headers["Mcp-Name"] = subject
			}
		}
	}
	return toJSON(object{"jsonrpc": "2.0", "id": cl.ids.Add(1), "method": method, "params": params}), headers
}

// round makes one request. It is safe to use from any goroutine.
func (cl *client) round(ctx context.Context, method string, params object) (reply mock.Message, err error) {
	body, headers := cl.encode(method, params)
	response, err := cl.open(ctx, http.MethodPost, body, headers)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if method == "initialize" {
		cl.session = response.Header.Get("Mcp-Session-Id")
	}
	if response.Header.Get("Content-Type") == "application/json" {
		return reply, json.NewDecoder(response.Body).Decode(&reply)
	}
	return cl.readEvents(ctx, response.Body)
}

func (cl *client) readEvents(ctx context.Context, stream io.Reader) (mock.Message, error) {
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadString('\n')
		data, isData := strings.CutPrefix(line, "data: ")
		var m mock.Message
		if err == nil && isData {
			err = json.Unmarshal([]byte(data), &m)
		}
		if err != nil || isData && m.Method == "" {
			return m, err
		} else if !isData {
			continue
		}
		fmt.Fprint(cl.heard, data)
		if m.ID != nil && cl.answer != nil {
			response, err := cl.open(ctx, http.MethodPost, `{"jsonrpc":"2.0","id":`+string(m.ID)+`,"result":`+cl.answer(m.Method)+`}`, nil)
			if err != nil {
				return m, err
			}
			response.Body.Close()
		}
	}
}

// exchange is round, repeated for as long as the result asks for input.
func (cl *client) exchange(ctx context.Context, method string, params object) (mock.Message, error) {
	for {
		reply, err := cl.round(ctx, method, params)
		var more struct {
			ResultType, RequestState string
			InputRequests            map[string]mock.Message
		}
		if _ = json.Unmarshal(reply.Result, &more); err != nil || more.ResultType != "input_required" || cl.answer == nil {
			return reply, err
		}
		responses := object{}
		for key, question := range more.InputRequests {
			fmt.Fprintln(cl.heard, question.Method, string(question.Params))
			responses[key] = json.RawMessage(cl.answer(question.Method))
		}
		params = merged(object{}, params, object{"inputResponses": responses, "requestState": more.RequestState})
	}
}

func (cl *client) request(method string, params object) mock.Message {
	cl.t.Helper()
	ctx, cancel := context.WithTimeout(cl.t.Context(), patience)
	defer cancel()
	reply, err := cl.exchange(ctx, method, params)
	must(cl.t, err)
	return reply
}

// result returns the raw result of a request that must not get a JSON-RPC error.
func (cl *client) result(method string, params object) string {
	cl.t.Helper()
	reply := cl.request(method, params)
	if reply.Error != nil {
		cl.t.Fatalf("%s: %s", method, reply.Error)
	}
	return string(reply.Result)
}

// refusal returns the raw error of a request that must get one.
func (cl *client) refusal(method string, params object) string {
	cl.t.Helper()
	reply := cl.request(method, params)
	if reply.Error == nil {
		cl.t.Fatalf("%s was not refused: %.600s", method, reply.Result)
	}
	return string(reply.Error)
}

func toolCall(tool string, arguments object) object {
	return object{"name": tool, "arguments": merged(object{}, arguments)}
}

// textOf returns a tool's text, after "error: " if it failed or was refused.
func textOf(reply mock.Message) string {
	var result struct {
		IsError bool
		Content []struct{ Text string }
	}
	_ = json.Unmarshal(reply.Result, &result)
	text := string(reply.Error)
	for _, content := range result.Content {
		text += content.Text
	}
	if result.IsError || reply.Error != nil {
		return "error: " + text
	}
	return text
}

// call calls a tool, and returns textOf its reply.
func (cl *client) call(tool string, arguments object) string {
	cl.t.Helper()
	return textOf(cl.request("tools/call", toolCall(tool, arguments)))
}

// begin calls a tool in the background. The channel gets textOf its reply.
func (cl *client) begin(ctx context.Context, tool string, arguments object) <-chan string {
	done := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if reply, err := cl.exchange(ctx, "tools/call", toolCall(tool, arguments)); err != nil {
			done <- "broken: " + err.Error()
		} else {
			done <- textOf(reply)
		}
	}()
	return done
}

func (cl *client) toolNames() (names []string) {
	cl.t.Helper()
	for _, tool := range fromJSON[struct{ Tools []struct{ Name string } }](cl.t, cl.result("tools/list", nil)).Tools {
		names = append(names, tool.Name)
	}
	return names
}

// listen opens the client's stream of notifications, following the given resources.
// The channel is closed when the stream ends.
func (cl *client) listen(resources ...string) <-chan struct{} {
	cl.t.Helper()
	method, body, headers := http.MethodGet, "", map[string]string(nil)
	if cl.version == modern {
		method = http.MethodPost
		body, headers = cl.encode("subscriptions/listen", object{"notifications": object{
			"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true, "resourceSubscriptions": resources,
		}})
	} else {
		for _, uri := range resources {
			cl.result("resources/subscribe", object{"uri": uri})
		}
	}
	response, err := cl.open(cl.t.Context(), method, body, headers)
	must(cl.t, err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer response.Body.Close()
		_, _ = cl.readEvents(cl.t.Context(), response.Body)
	}()
	return ended
}

func (cl *client) awaitHeard(parts ...string) {
	cl.t.Helper()
	eventually(cl.t, func() error { return lacks(cl.heard.String(), parts...) })
}
