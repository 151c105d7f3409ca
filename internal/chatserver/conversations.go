package chatserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// maxResult cuts a tool's result within a message, which would otherwise flood the reader's context.
const maxResult = 4000

type conversation struct {
	SessionKey  string    `json:"session_key"`
	Title       string    `json:"title"`
	Updated     time.Time `json:"updated,omitzero"`
	Busy        bool      `json:"busy,omitzero"`
	LastMessage *message  `json:"last_message,omitempty"`
}

type message struct {
	ID          int        `json:"id"`
	Role        chat.Role  `json:"role"`
	State       chat.State `json:"state"`
	Created     time.Time  `json:"created"`
	Text        string     `json:"text"`
	Problem     string     `json:"problem,omitempty"`
	Table       [][]string `json:"table,omitempty"`
	Tool        string     `json:"tool,omitempty"`
	Arguments   string     `json:"arguments,omitempty"`
	Attachments int        `json:"attachments,omitzero"`
}

func describe(m chat.Message) message {
	return message{m.ID, m.Role, m.State, m.Created, m.Text + plain.Cut(m.Call.ResultText(), maxResult), m.Problem, m.Table, m.Call.Name, m.Call.Arguments, len(attachmentsOf(m))}
}

func attachmentsOf(m chat.Message) (blocks []wire.Raw) {
	for _, block := range m.Call.Content() {
		if block.Text("type") != "text" {
			blocks = append(blocks, block.Raw())
		}
	}
	return blocks
}

type key struct {
	SessionKey string `json:"session_key" jsonschema:"the conversation, from conversations_list"`
}

func (k key) route() string { return "/chats/" + url.PathEscape(k.SessionKey) }

func (s *server) load(ctx context.Context, k key, upTo, limit int) (chat.Conversation, error) {
	return get[chat.Conversation](ctx, s, fmt.Sprintf("%s?upTo=%d&limit=%d", k.route(), upTo, limit))
}

func (s *server) summary(ctx context.Context, k key) (conversation, error) {
	c, err := s.load(ctx, k, 0, 1)
	summary := conversation{SessionKey: c.ID, Title: c.Title, Updated: c.Updated, Busy: c.Busy}
	if len(c.Messages) > 0 {
		summary.LastMessage = new(describe(c.Messages[0]))
	}
	return summary, err
}

type listArguments struct {
	Limit       int    `json:"limit,omitempty" jsonschema:"50 by default, 500 at most"`
	Search      string `json:"search,omitempty" jsonschema:"text that the title holds"`
	Channel     string `json:"channel,omitempty" jsonschema:"every conversation is in the channel chat"`
	Titles      bool   `json:"includeDerivedTitles,omitempty" jsonschema:"titles are always included"`
	LastMessage bool   `json:"includeLastMessage,omitempty"`
}

func (s *server) list(ctx context.Context, in listArguments) (any, error) {
	limit, err := bounded("limit", in.Limit, 50, 500)
	if err != nil {
		return nil, err
	}
	all, err := get[map[string][]gateway.ChatInfo](ctx, s, "/chats")
	found := []conversation{}
	for _, c := range all["chats"] {
		if len(found) == limit || in.Channel != "" && in.Channel != gateway.KindChat || !strings.Contains(strings.ToLower(c.Title), strings.ToLower(in.Search)) {
			continue
		}
		one := conversation{SessionKey: c.ID, Title: c.Title, Updated: c.Updated}
		if in.LastMessage {
			if one, err = s.summary(ctx, key{c.ID}); err != nil {
				return nil, err
			}
		}
		found = append(found, one)
	}
	return map[string]any{"conversations": found}, err
}

func (s *server) conversation(ctx context.Context, in key) (any, error) {
	summary, err := s.summary(ctx, in)
	return map[string]any{"conversation": summary}, err
}

type readArguments struct {
	key
	Limit int `json:"limit,omitempty" jsonschema:"20 by default, 200 at most"`
}

func (s *server) read(ctx context.Context, in readArguments) (any, error) {
	limit, err := bounded("limit", in.Limit, 20, 200)
	if err != nil {
		return nil, err
	}
	c, err := s.load(ctx, in.key, 0, limit)
	messages := make([]message, len(c.Messages))
	for i, m := range c.Messages {
		messages[i] = describe(m)
	}
	return map[string]any{"messages": messages, "busy": c.Busy}, err
}

type attachmentArguments struct {
	readArguments
	MessageID int `json:"message_id"`
}

func (s *server) attachments(ctx context.Context, _ *mcp.CallToolRequest, in attachmentArguments) (*mcp.CallToolResult, any, error) {
	limit, err := bounded("limit", in.Limit, 20, 200)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.load(ctx, in.key, max(in.MessageID, 1), 1)
	if err != nil {
		return nil, nil, err
	} else if len(c.Messages) == 0 || c.Messages[0].ID != in.MessageID {
		return nil, nil, errors.New("the conversation has no such message")
	}
	blocks := attachmentsOf(c.Messages[0])
	count := wire.ToolText("The message has "+plain.Count(len(blocks), "attachment")+".", false).Fields.Get("content")
	content := wire.Object{{Name: "content", Value: wire.Array(append(wire.Elements(count), blocks[:min(limit, len(blocks))]...))}}
	var result mcp.CallToolResult
	return &result, nil, json.Unmarshal(content.Raw(), &result, wire.Lenient)
}

type sendArguments struct {
	key
	Text string `json:"text"`
}

func (s *server) send(ctx context.Context, in sendArguments) (any, error) {
	return s.api(ctx, http.MethodPost, in.route()+"/messages", map[string]string{"text": in.Text})
}
