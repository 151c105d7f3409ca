// Package chatserver is the MCP server behind `console mcp serve`. It is a
// client of /api/v1, so it reaches no further than its user does.
package chatserver

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/version"
	"mcpconsole/internal/wire"
)

// API makes one request of /api/v1, and returns the body of its answer.
type API func(ctx context.Context, method, route string, body any) (wire.Raw, error)

type server struct {
	api API
	// canApprove takes the client's allow as the user's own.
	canApprove bool
	// start is the cursor at which this server began, from which events are given by default.
	start int64
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// Run serves until in ends. It fails at once if the console refuses the credential.
func Run(ctx context.Context, api API, canApprove bool, in io.Reader, out io.Writer) error {
	s := &server{api: api, canApprove: canApprove}
	now, err := get[chat.Events](ctx, s, "/chat-events")
	if err != nil {
		return err
	}
	s.start = now.Next
	m := mcp.NewServer(&mcp.Implementation{Name: version.Name, Version: version.Number}, nil)
	add(m, "conversations_list", "List your conversations, the latest first.", true, s.list)
	add(m, "conversation_get", "Get one conversation, and whether a reply is on its way.", true, s.conversation)
	add(m, "messages_read", "Read a conversation's latest messages, oldest first.", true, s.read)
	add(m, "messages_send", "Send a message or a slash command. The reply comes later: wait for it with events_wait.", false, s.send)
	add(m, "events_poll", "List finished messages and approvals after a cursor.", true, s.poll)
	add(m, "events_wait", "Wait for finished messages or approvals after a cursor.", true, s.wait)
	add(m, "permissions_list_open", "List the tool calls that wait for your approval.", true, s.approvals)
	mcp.AddTool(m, tool("permissions_respond", "Allow or deny a tool call that waits for approval.", false), s.respond)
	mcp.AddTool(m, tool("attachments_fetch", "Get the pictures, sounds and resources of one message.", true), s.attachments)
	return m.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}})
}

func tool(name, description string, readOnly bool) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
}

func add[In any](m *mcp.Server, name, description string, readOnly bool, handle func(context.Context, In) (any, error)) {
	mcp.AddTool(m, tool(name, description, readOnly), func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		return encoded(handle(ctx, in))
	})
}

// encoded writes a result itself, so that numbers in it keep their digits.
func encoded(result any, err error) (*mcp.CallToolResult, any, error) {
	if err != nil {
		return nil, nil, err
	}
	text := wire.Encode(result)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}, StructuredContent: text}, nil, nil
}

func get[T any](ctx context.Context, s *server, route string) (result T, err error) {
	body, err := s.api(ctx, http.MethodGet, route, nil)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(body, &result, wire.Lenient)
}

// bounded gives an absent number its default, and refuses one out of range.
func bounded(name string, value, usual, most int) (int, error) {
	if value < 0 || value > most {
		return 0, fmt.Errorf("%s must be from 1 to %d", name, most)
	} else if value == 0 {
		return usual, nil
	}
	return value, nil
}
