package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/policy"
)

// The pages of chat.
const (
	ChatPath  = "/chat"
	ModelPath = "/settings/model"
)

// ChatURL is a conversation, or with a suffix such as "/tools", a page or an action of it.
func ChatURL(id, suffix string, pairs ...string) string {
	return URL(ChatPath+"/"+id+suffix, pairs...)
}

// Chat is what surrounds a conversation's messages.
type Chat struct {
	chat.Conversation
	Connectors
	Admin bool
	// Model is empty if none is set up.
	Model string
	// All are the user's conversations that match Query.
	All   []gateway.ChatInfo
	Query string
}

// Connectors are a conversation's servers and the settings that decide its tools.
type Connectors struct {
	Session    gateway.SessionInfo
	Agents     []string
	Disclosure gateway.Disclosure
	Servers    []gateway.SessionServer
	// SignIn names the servers that the user can and should sign in to.
	SignIn []string
}

func (c Chat) title() string { return cmp.Or(c.Title, "New chat") }

func (c Chat) url(suffix string, pairs ...string) string { return ChatURL(c.ID, suffix, pairs...) }

// earlierURL shows twice as many messages, and keeps the reader at the first that they have now.
func (c Chat) earlierURL() string {
	first := c.Messages[max(0, slices.IndexFunc(c.Messages, func(m chat.Message) bool { return m.Role != chat.Assistant || m.Text != "" }))]
	return c.url("", "last", strconv.Itoa(2*len(c.Messages))) + "#" + ChatMessage{Message: first}.id()
}

// ChatPage is a conversation. current are the parts of thread that may still change.
func ChatPage(c Chat, thread templ.Component, current []templ.Component) Page {
	live := []templ.Component{chatHead(c), chatList(c), chatNotices(c), chatControls(c), connectorMenu(c), postureMenu(c), agentMenu(c), thread}
	return Page{Title: c.title(), Body: chatFrame(c, chatBody(c, thread)), Live: append(live, current...)}
}

// ChatTools is a conversation's Tool access.
func ChatTools(c Chat, panel ToolPanel) Page {
	body, table := panel.Parts()
	return Page{Title: "Tool access", Body: chatFrame(c, chatTools(c, body)), Live: []templ.Component{chatHead(c), chatList(c), table}}
}

// maxListed bounds the list of conversations. A search reaches the rest.
const maxListed = 200

// down are the servers that the conversation would use, if they worked.
func (c Chat) down() []gateway.SessionServer {
	return slices.DeleteFunc(slices.Clone(c.Servers), func(s gateway.SessionServer) bool {
		return !s.On || s.Locked != "" || !troubled(s.State) && !slices.Contains(c.SignIn, s.Name)
	})
}

func (c Chat) downSummary() string {
	down := c.down()
	if len(down) > 3 {
		return fmt.Sprintf("%d servers are not working, so their tools will fail.", len(down))
	}
	var parts []string
	for _, s := range down {
		state := stateLooks[s.State]
		if slices.Contains(c.SignIn, s.Name) {
			state = stateLooks[gateway.AwaitingAuth]
		}
		parts = append(parts, s.Name+": "+strings.ToLower(state.word))
	}
	return strings.Join(parts, " · ")
}

func (c Chat) reach() string {
	switch {
	case c.Disclosure.Tools > 0:
		return "This conversation has " + counted(c.Disclosure.Tools, "tool") + "."
	case len(c.Servers) > 0:
		return "This conversation has no tools at present."
	case c.Admin:
		return "Add an MCP server, and its tools can be used here."
	}
	return "Once an admin adds an MCP server, its tools can be used here."
}

// A choice is one line of a menu that sets something.
type choice struct{ value, label, text string }

var postureChoices = []choice{
	{string(policy.ReadOnly), "Read-only", "Only tools that change nothing may run."},
	{string(policy.Guarded), "Guarded", "Asks before any tool that is not read-only."},
	{string(policy.Workspace), "Workspace", "Asks when a tool may destroy or reach outside."},
	{string(policy.Full), "Full", "Asks only where policy says so."},
}

func (c Chat) postureLabel() string {
	return postureChoices[max(0, slices.IndexFunc(postureChoices, func(p choice) bool { return p.value == c.Session.Posture }))].label
}

// manyConnectors is about as many as the menu shows at once.
const manyConnectors = 6

func (c Chat) onDemand() bool { return c.Disclosure.Mode == config.Progressive }

var callLooks = map[chat.State]struct {
	tone       Tone
	icon, word string
}{
	chat.Queued:      {Neutral, "circle", "Queued"},
	chat.Running:     {Info, "loader-circle", "Running"},
	chat.Done:        {OK, "circle-check", ""},
	chat.Failed:      {Bad, "circle-alert", "Failed"},
	chat.Stopped:     {Warn, "triangle-alert", "Stopped"},
	chat.Interrupted: {Warn, "triangle-alert", "Interrupted"},
	chat.NotRun:      {Neutral, "x", "Not run"},
}

// ChatMessage is a message with what the page shows of its call.
type ChatMessage struct {
	chat.Message
	ChatID    string
	Arguments string
	Result    Result
	// Approval is set while the call is held.
	Approval *gateway.Approval
	// Forms go with Call.Questions.
	Forms [][]Argument
}

func (m ChatMessage) id() string { return "message-" + strconv.Itoa(m.ID) }

// ResultURL is the whole of a call's result.
func (m ChatMessage) ResultURL() string { return ChatURL(m.ChatID, "/messages/"+strconv.Itoa(m.ID)) }

func (m ChatMessage) look() (tone Tone, icon, word string) {
	switch look := callLooks[m.State]; {
	case m.Call.Refused:
		return Neutral, "x", "Not allowed"
	case len(m.Call.Questions) > 0:
		return Warn, "message-square", "Needs your answer"
	default:
		return look.tone, look.icon, look.word
	}
}

// cardBlock tells a result's text apart from the arguments above it.
func cardBlock(block Block) Block {
	if block.Label == "Text" {
		block.Label = "Result"
	}
	return block
}

func (m ChatMessage) answerURL(q chat.Question, action string) string {
	return ChatURL(m.ChatID, "/answer", "question", q.ID, "action", action)
}
