package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/e2e/mock"
)

// served is a client of `console mcp serve`.
type served struct {
	t testing.TB
	*mcp.ClientSession
}

func (c *console) mcpServe(flags ...string) served { return c.mcpServeTo(nil, "", flags...) }

func (c *console) mcpServeTo(options *mcp.ClientOptions, revision string, flags ...string) served {
	transport := &mcp.CommandTransport{Command: c.command(c.t.Context(), append([]string{"mcp", "serve"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(c.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(c.t, err)
	c.t.Cleanup(func() { _ = session.Close() })
	return served{c.t, session}
}

// call returns a tool's text and the JSON of its other content, after "error: " if it failed.
func (s served) call(tool string, arguments object) string {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: merged(object{}, arguments)})
	must(s.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if len(result.Content) > 1 {
		text += toJSON(result.Content[1:])
	}
	if result.IsError {
		return "error: " + text
	}
	return text
}

// awaitEvent follows the cursor until a page holds part.
func (s served) awaitEvent(cursor *int64, part string) {
	s.t.Helper()
	eventually(s.t, func() error {
		page := s.call("events_wait", object{"after_cursor": *cursor, "timeout_ms": 1000})
		*cursor = fromJSON[struct {
			Next int64 `json:"next_cursor"`
		}](s.t, page).Next
		return lacks(page, part)
	})
}

func TestMCPServeGivesConversationsAndApprovals(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	c := startConsole(t, merged(withServers(object{"m": stdioMock(t, mock.Options{})}), model.section()))
	model.will(says("Hello."), callsTools("m__raw", pictureResult), says("Here it is."))
	k := c.talk()
	k.say("First words")
	s, key := c.mcpServe("--can-approve"), object{"session_key": k.id}
	tools, err := s.ListTools(t.Context(), nil)
	if must(t, err); len(tools.Tools) != 9 {
		t.Errorf("there are %d tools", len(tools.Tools))
	}
	mustHold(t, s.call("conversations_list", object{"search": "WORDS", "includeLastMessage": true}), k.id, "First words", "Hello.")
	mustHold(t, s.call("conversations_list", object{"search": "other"}), `"conversations":[]`)
	mustHold(t, s.call("events_poll", nil), `"events":[]`)
	mustHold(t, s.call("messages_send", merged(object{"text": "Draw"}, key)), `"message_id":3`)

	var cursor int64
	s.awaitEvent(&cursor, "approval_requested")
	mustHold(t, s.call("conversation_get", key), `"busy":true`)
	id := c.waiting(1)[0].ID
	mustHold(t, s.call("permissions_list_open", nil), id, "m__raw")
	mustHold(t, s.call("permissions_respond", object{"id": id, "decision": "maybe"}), "error: decision must be")
	mustHold(t, s.call("permissions_respond", object{"kind": "plugin", "id": id, "decision": "allow-once"}), `"ok":true`)
	s.awaitEvent(&cursor, "Here it is.")
	mustHold(t, s.call("events_poll", key), "approval_resolved")
	latest := s.call("messages_read", merged(object{"limit": 2}, key))
	mustHold(t, latest, `"id":5`, `"attachments":1`, "Here it is.")
	mustNotHold(t, latest, "Draw")
	mustHold(t, s.call("attachments_fetch", merged(object{"message_id": 5}, key)), onePixel)
	mustHold(t, s.call("attachments_fetch", merged(object{"message_id": 50}, key)), "error: ")
	mustHold(t, s.call("messages_read", merged(object{"limit": 201}, key)), "error: limit")

	c.restart()
	mustHold(t, s.call("events_poll", object{"after_cursor": cursor}), `"gap":true`)
}

func TestMCPServeHasAPersonConfirmAnAllow(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	c.await("m", "connected")
	for _, revision := range []string{legacy, modern} {
		questions, replies := make(chan string, 1), make(chan string, 1)
		s := c.mcpServeTo(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			questions <- req.Params.Message
			return &mcp.ElicitResult{Action: <-replies}, nil
		}}, revision)
		s.call("messages_send", object{"session_key": c.talk().id, "text": `/tool m__echo {"text":"its own"}`})
		allow := object{"id": c.waiting(1)[0].ID, "decision": "allow-once"}

		replies <- "decline"
		mustHold(t, s.call("permissions_respond", allow), "error: ", "did not confirm")
		mustHold(t, <-questions, "allow-once", "m__echo", "its own")
		c.waiting(1)

		replies <- "accept"
		mustHold(t, s.call("permissions_respond", allow), `"ok":true`)
		c.waiting(0)
		mustHold(t, s.call("permissions_respond", allow), "error: ", "not waiting")
	}
}

func TestMCPServeAllowsNothingWithNobodyToAsk(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	c.await("m", "connected")
	s := c.mcpServe()
	s.call("messages_send", object{"session_key": c.talk().id, "text": "/tool m__echo {}"})
	held := c.waiting(1)[0].ID
	for _, decision := range []string{"allow-once", "allow-session", "allow-always"} {
		mustHold(t, s.call("permissions_respond", object{"id": held, "decision": decision}), "error: ", "--can-approve")
	}
	mustHold(t, s.call("permissions_respond", object{"id": held, "decision": "deny"}), `"ok":true`)
	c.waiting(0)
}

func TestMCPServeReachesNoFurtherThanItsUser(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	k, ada := c.talk(), c.invite("ada", "member")
	c.await("m", "connected")
	k.send("/tool m__echo {}")
	held := c.waiting(1)[0].ID
	postForm(t, c.url+"/login/link", url.Values{"token": {parameter(t, ada.link, "token")}, "password": {browserPassword}})
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "secret")
		must(t, os.WriteFile(path, fmt.Append(nil, "\uFEFF", text, "\r\n"), 0o600)) // as Notepad may save it
		return path
	}
	for _, flags := range [][]string{
		{"--token", ada.token}, {"--url", c.url, "--token-file", file(ada.token)}, {"--url", c.url, "--user", "ada", "--password-file", file(browserPassword)},
	} {
		s := c.mcpServe(append(flags, "--can-approve")...)
		mustNotHold(t, s.call("conversations_list", nil)+s.call("permissions_list_open", nil)+s.call("events_poll", object{"after_cursor": 1}), k.id)
		mustHold(t, s.call("messages_read", object{"session_key": k.id}), "error: There is no such conversation")
		mustHold(t, s.call("messages_send", object{"session_key": k.id, "text": "x"}), "error: There is no such conversation")
		mustHold(t, s.call("permissions_respond", object{"id": held, "decision": "allow-once"}), "error: ")
	}
	c.waiting(1)
	mustHold(t, c.refused("mcp", "serve", "--token", c.newToken("client")), "needs an API token, and was given a session's")
	mustHold(t, c.refused("mcp", "serve", "--user", "ada", "--password-file", file("not the password")), "password is wrong")
	mustHold(t, c.refused("mcp", "serve", "--token-file", file("")), "is empty")
	mustHold(t, c.refused("mcp", "serve", "--url", c.url), "needs --token")
	mustHold(t, newConsole(t, nil).refused("mcp", "serve"), "no console is running")
}
