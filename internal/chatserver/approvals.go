package chatserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

func (s *server) approvals(ctx context.Context, _ struct{}) (any, error) {
	return s.api(ctx, http.MethodGet, "/approvals", nil)
}

type respondArguments struct {
	Kind     string `json:"kind,omitempty" jsonschema:"not needed: every approval is of a tool call"`
	ID       string `json:"id"`
	Decision string `json:"decision" jsonschema:"allow-once, allow-session, allow-always or deny"`
}

var decisions = map[string]gateway.Answer{
	"allow-once": gateway.AllowOnce, "allow-session": gateway.AllowSession, "allow-always": gateway.AllowAlways, "deny": gateway.Refuse,
}

// confirmation names the question that respond puts to the client's user.
const confirmation = "allow"

var errNobodyToAsk = errors.New("the call still waits: an allow needs a person, and this client takes no elicitations. " +
	"Allow it in the console, under Approvals, or start `console mcp serve` with --can-approve")

// respond has a person confirm an allow, as the client's model may have made the call itself.
func (s *server) respond(ctx context.Context, req *mcp.CallToolRequest, in respondArguments) (*mcp.CallToolResult, any, error) {
	answer, known := decisions[in.Decision]
	if !known {
		return nil, nil, errors.New("decision must be allow-once, allow-session, allow-always or deny")
	}
	if answer != gateway.Refuse && !s.canApprove {
		if !showsForms(req.ClientCapabilities()) {
			return nil, nil, errNobodyToAsk
		} else if reply, asked := req.Params.InputResponses[confirmation].(*mcp.ElicitResult); !asked {
			question, err := s.question(ctx, in)
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{confirmation: question}}, nil, err
		} else if reply.Action != "accept" {
			return nil, nil, errors.New("the user did not confirm, so the call still waits")
		}
	}
	return encoded(s.api(ctx, http.MethodPost, "/approvals/"+url.PathEscape(in.ID), map[string]gateway.Answer{"answer": answer}))
}

func showsForms(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// maxShownArguments is how much of a call's arguments a question holds.
const maxShownArguments = 4000

func (s *server) question(ctx context.Context, in respondArguments) (*mcp.ElicitParams, error) {
	open, err := get[struct {
		Approvals []gateway.Approval `json:"approvals"`
	}](ctx, s, "/approvals")
	if err != nil {
		return nil, err
	}
	for _, call := range open.Approvals {
		if call.ID != in.ID {
			continue
		}
		arguments := plain.Revealed(call.Readable())
		if len(arguments) > maxShownArguments {
			arguments = plain.Cut(arguments, maxShownArguments) + "\nThe rest is in the console, under Approvals."
		}
		return &mcp.ElicitParams{
			Message:         fmt.Sprintf("Confirm %s for %s, called by %s with\n%s", in.Decision, call.Tool, call.Session, arguments),
			RequestedSchema: wire.Raw(`{"type":"object","properties":{}}`),
		}, nil
	}
	return nil, errors.New("that call is not waiting: it was answered, it timed out, or it was withdrawn")
}
