package chat

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// Role says who or what a message is from.
type Role string

// The roles. A Note is a command's answer, which the model never sees.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
	Note      Role = "note"
)

// State is how far a message has come.
type State string

// The states. Only a call is ever Queued or NotRun.
const (
	Queued      State = "queued"
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Stopped     State = "stopped"
	Interrupted State = "interrupted"
	NotRun      State = "not-run"
)

// Message is one entry of a conversation. The calls that a reply asks for follow it.
type Message struct {
	// ID is the position in the conversation, from one.
	ID      int       `json:"id"`
	Role    Role      `json:"role"`
	State   State     `json:"state"`
	Created time.Time `json:"created"`
	Text    string    `json:"text,omitempty"`
	// Problem says why a message is not whole, and Notice what else its reader should know.
	Problem string `json:"problem,omitempty"`
	Notice  string `json:"notice,omitempty"`
	// Command marks a user's message that began with a slash command.
	Command bool `json:"command,omitzero"`
	// Table is a note's rows, headings first.
	Table [][]string `json:"table,omitempty"`
	Call  Call       `json:"call,omitzero"`
	// Reasoning is kept only for a reply that has calls.
	Reasoning Reasoning `json:"reasoning,omitzero"`
}

// Call is one request through the gate.
type Call struct {
	// ID is the model's own.
	ID string `json:"id"`
	// Method is tools/call or, for a slash command, prompts/get.
	Method string `json:"method"`
	Name   string `json:"name"`
	// Arguments are as the model wrote them, which may not be JSON.
	Arguments string `json:"arguments"`
	// Extra is what a provider wants back with the call, such as Gemini's thought signature.
	Extra  wire.Raw `json:"extra,omitzero"`
	ByHand bool     `json:"byHand,omitzero"`
	Result wire.Raw `json:"result,omitzero"`
	Error  wire.Raw `json:"error,omitzero"`
	TookUs int64    `json:"tookUs,omitzero"`
	// Refused is set if the call waited for an approval that it did not get.
	Refused bool `json:"refused,omitzero"`
	// Shown is how many bytes of the result the model gets at first, if not all.
	Shown int `json:"shown,omitzero"`

	// The rest is set only while the call runs.
	Progress  Progress   `json:"-"`
	Approval  string     `json:"-"`
	Questions []Question `json:"-"`
}

// Reply is the server's answer, if there was one.
func (c Call) Reply() wire.Reply { return wire.Reply{Result: c.Result, Error: c.Error} }

// Open reports whether the message is still to change.
func (m Message) Open() bool { return m.State == Queued || m.State == Running }

// cutShort settles an open message whose turn has ended, as Stopped or Interrupted.
func (m *Message) cutShort(how State) {
	switch {
	case m.State == Queued:
		m.State, m.Problem = NotRun, "The turn ended before this call began."
	case m.State != Running:
	case m.Call.Approval != "":
		m.State, m.Problem = NotRun, "The turn ended while this call waited for approval."
	case m.Role == Tool:
		m.State, m.Problem = how, "The call was "+string(how)+" before it was answered. If it had reached the server, its outcome is unknown."
	case how == Stopped:
		m.State, m.Problem = how, "You stopped this reply."
	default:
		m.State, m.Problem = how, "The console stopped before this reply was finished, or could not store the rest."
	}
	m.Call.Approval, m.Call.Questions = "", nil
}

// storage keeps one conversation's messages.
type storage interface {
	Messages(ctx context.Context, upTo, limit int) ([]gateway.ChatMessage, error)
	Put(ctx context.Context, messages []gateway.ChatMessage) error
}

func save(ctx context.Context, to storage, messages ...Message) error {
	rows := make([]gateway.ChatMessage, len(messages))
	for i, m := range messages {
		body, err := json.Marshal(m, wire.Lenient)
		if err != nil {
			return err
		}
		rows[i] = gateway.ChatMessage{Position: m.ID, Body: string(body)}
	}
	return to.Put(context.WithoutCancel(ctx), rows)
}

// interrupt settles stored messages that no turn is running for: one that is
// open was left so by a console that stopped.
func interrupt(messages []Message) []Message {
	for i := range messages {
		messages[i].cutShort(Interrupted)
	}
	return messages
}

func load(ctx context.Context, from storage, upTo, limit int) ([]Message, error) {
	rows, err := from.Messages(ctx, upTo, limit)
	messages := make([]Message, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row.Body), &messages[i], wire.Lenient); err != nil {
			return nil, fmt.Errorf("read message %d: %w", row.Position, err)
		}
	}
	return messages, err
}
