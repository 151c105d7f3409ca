//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	soakServers = []string{"stdio", "stdio2", "own", "http", "http2", "sse", "far_m"}
	callID      = regexp.MustCompile(`call-\d{7}`)
	// particulars are what two failures of one kind differ in.
	particulars = regexp.MustCompile(`^error: (null|calling "tools/call": )?|\{"(_meta|content|code).*?"(text|message)":"|"\}.*|Server \S+ |[\d.]+:\d+`)
)

// plannedCall is one call, with an id in its arguments that no other has.
type plannedCall struct {
	kind, server, tool, id string
	arguments              object
	// proof is in the server's answer and in no failure.
	proof   string
	timeout time.Duration
}

func (s *soak) plan(random *rand.Rand) plannedCall {
	p := plannedCall{kind: "call", server: oneOf(random, soakServers...), tool: "echo", arguments: object{}, proof: `"arguments"`, timeout: 2 * patience}
	switch roll := random.IntN(200); {
	case roll < 16:
		p.kind, p.tool, p.proof, p.arguments = "elicitation", "ask", "decline", object{"method": "elicitation/create", "params": `{"message":"m","requestedSchema":{"type":"object"}}`}
	case roll < 32:
		p.kind, p.tool, p.proof, p.arguments, p.timeout = "cancellation", "sleep", "slept", object{"ms": 20000}, time.Duration(random.IntN(150))*time.Millisecond
	case roll < 44:
		p.kind, p.server = "approval", "held"
	case roll < 64:
		p.tool, p.proof, p.arguments = "sleep", "slept", object{"ms": random.IntN(300)}
	case roll < 68:
		p.tool, p.proof, p.arguments = "big", "xxxxxxxx", object{"bytes": 8 + random.IntN(1<<20)}
	case roll < 69:
		p.kind, p.tool = "crash", "crash"
	}
	p.id = s.newID("call")
	p.tool, p.arguments["id"] = p.server+"__"+p.tool, p.id
	return p
}

// makeCall plans a call, makes it through send, and records how it ended.
func (s *soak) makeCall(random *rand.Rand, route string, send func(context.Context, plannedCall) string) {
	p := s.plan(random)
	ctx, cancel := context.WithTimeout(s.t.Context(), p.timeout)
	defer cancel()
	text := send(ctx, p)
	switch other := callID.FindString(text); {
	case other != "" && other != p.id:
		s.t.Errorf("%s got the answer to %s", p.id, other)
	case strings.Contains(text, p.proof) && !strings.HasPrefix(text, "error: "):
		s.note(&s.answered, p.id)
		s.count(p.kind, "answered")
		s.count("answered by", p.server)
		s.count("answered through", route)
	case ctx.Err() != nil && p.kind != "cancellation":
		s.t.Errorf("%s of %s through %s hung: %s", p.id, p.tool, route, text)
	default:
		s.count(p.kind, "not answered")
		s.count(fmt.Sprintf("why not: %.90s", particulars.ReplaceAllString(strings.TrimSpace(text), "")))
	}
}

func (s *soak) callDirectly(cl *client, random *rand.Rand) {
	s.makeCall(random, "/mcp "+cl.version, func(ctx context.Context, p plannedCall) string {
		reply, err := cl.exchange(ctx, "tools/call", toolCall(p.tool, p.arguments))
		if err == nil {
			return textOf(reply)
		} else if cl.version == legacy { // in that era a dropped stream cancels nothing
			s.cancel(cl)
		}
		return "error: " + err.Error()
	})
}

func (s *soak) cancel(cl *client) {
	notice := fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, cl.ids.Load())
	if response, err := cl.open(s.t.Context(), http.MethodPost, notice, nil); err == nil {
		response.Body.Close()
	}
}

// bridged is go-sdk's client behind console connect.
type bridged struct {
	era, token string
	session    *mcp.ClientSession
}

func (b *bridged) close() {
	if b.session != nil {
		_ = b.session.Close()
		b.session = nil
	}
}

func (s *soak) callByBridge(b *bridged, random *rand.Rand) {
	if random.IntN(150) == 0 {
		b.close()
	}
	if b.session == nil {
		decline := func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
		launch := &mcp.CommandTransport{Command: s.front.command(s.t.Context(), "connect", "--token", b.token)}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "soak"}, &mcp.ClientOptions{ElicitationHandler: decline}).
			Connect(s.t.Context(), launch, &mcp.ClientSessionOptions{ProtocolVersion: b.era})
		if err != nil {
			s.count("connect did not start")
			return
		}
		b.session = session
	}
	s.makeCall(random, "connect "+b.era, func(ctx context.Context, p plannedCall) string {
		result, err := b.session.CallTool(ctx, &mcp.CallToolParams{Name: p.tool, Arguments: p.arguments})
		if err != nil || result.IsError {
			return fmt.Sprint("error: ", toJSON(result), err)
		}
		return result.Content[0].(*mcp.TextContent).Text
	})
}

func (s *soak) approve(random *rand.Rand) {
	var inbox struct {
		Approvals []struct {
			ID        string
			Arguments struct{ ID string }
		}
	}
	s.api("GET", "/approvals", nil, &inbox)
	for _, held := range inbox.Approvals {
		answer := oneOf(random, "once", "once", "deny")
		if s.api("POST", "/approvals/"+held.ID, object{"answer": answer}, nil) != http.StatusOK {
			continue
		} else if s.count("approval given as", answer); answer == "deny" {
			s.note(&s.denied, held.Arguments.ID)
		}
	}
}

// soakModel calls a tool with the id that the user sent, and then repeats the tool's result.
func soakModel(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		return
	}
	last := request.Messages[len(request.Messages)-1]
	if id := callID.FindString(string(last.Content)); last.Role == "user" {
		callsTools("own__echo", toJSON(object{"id": id}))(w, r)
	} else {
		says("The tool said ["+id+"]")(w, r)
	}
}

// dropStream opens a client's or a page's stream, reads it for a moment, and hangs up.
func (s *soak) dropStream(random *rand.Rand) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Duration(random.IntN(1500))*time.Millisecond)
	defer cancel()
	var response *http.Response
	var err error
	kind, like := oneOf(random, "page", "page", legacy, modern, "HTTP+SSE"), s.clients[0]
	cl := &client{url: like.url, token: like.token, version: kind}
	switch kind {
	case "page":
		page := oneOf(random, "/settings/mcp", "/activity", "/approvals", "/sessions", "/chat", "/settings/nodes", "/settings/mcp/server/logs?name=stdio")
		response, err = s.pages.open(ctx, page, true, nil)
	case modern:
		body, headers := cl.encode("subscriptions/listen", object{"notifications": object{"toolsListChanged": true}})
		response, err = cl.open(ctx, http.MethodPost, body, headers)
	case legacy:
		cl.session = like.session
		response, err = cl.open(ctx, http.MethodGet, "", nil)
	default:
		cl.version = ""
		response, err = cl.open(ctx, http.MethodGet, "", nil)
	}
	if err != nil {
		return
	}
	defer response.Body.Close()
	if _, _ = io.Copy(io.Discard, response.Body); response.StatusCode == http.StatusOK && ctx.Err() != nil {
		s.count("stream dropped:", kind)
	}
}
