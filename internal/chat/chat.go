// Package chat is the model loop. It reaches tools only through the gate, with
// the conversation's own session.
//
// A turn runs apart from the request that began it, and a conversation has one
// at a time. Each call is stored as running before it is sent, so a crash
// leaves it visibly interrupted and nothing sends it again.
package chat

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
)

// Service is safe for concurrent use.
type Service struct {
	gateway *gateway.Gateway
	logger  *slog.Logger
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	others  others

	mu sync.Mutex
	// turns are by conversation, and feeds by user.
	turns map[string]*turn
	feeds map[string]*feed
}

// New returns a service with no turn running.
func New(g *gateway.Gateway, logger *slog.Logger) *Service {
	s := &Service{gateway: g, logger: logger, turns: map[string]*turn{}, feeds: map[string]*feed{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.joinReplicas(g.Cluster())
	return s
}

// Close interrupts every turn, and returns once each is stored.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
}

// Conversation is a conversation with its latest messages.
type Conversation struct {
	gateway.ChatInfo
	// Busy is set while a turn runs.
	Busy     bool      `json:"busy"`
	Messages []Message `json:"messages"`
}

func (s *Service) running(id string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turns[id]
}

// Read returns a conversation as it is now, with its last limit messages up to an id. Zero sets no bound.
func (s *Service) Read(ctx context.Context, actor auth.User, id string, upTo, limit int) (c Conversation, err error) {
	chat, err := s.gateway.OpenChat(actor, id)
	if err != nil {
		return c, err
	}
	if c.ChatInfo, err = chat.Info(ctx); err != nil {
		return c, err
	}
	t := s.running(id)
	if t == nil {
		c.Messages, c.Busy, err = s.readStored(ctx, chat, upTo, limit)
		// What was just read as interrupted may belong to a turn that has begun since.
		if t = s.running(id); t == nil {
			return c, err
		}
	}
	c.Busy, c.Messages = true, t.snapshot()
	if upTo > 0 {
		c.Messages = c.Messages[:min(upTo, len(c.Messages))]
	}
	if limit > 0 {
		c.Messages = c.Messages[max(0, len(c.Messages)-limit):]
	}
	return c, nil
}

// List returns the actor's conversations that have a message, the latest first.
func (s *Service) List(ctx context.Context, actor auth.User) ([]gateway.ChatInfo, error) {
	chats, err := s.gateway.Chats(ctx, actor)
	return slices.DeleteFunc(chats, func(c gateway.ChatInfo) bool { return c.Updated.IsZero() }), err
}

// Rename sets a conversation's title.
func (s *Service) Rename(ctx context.Context, actor auth.User, id, title string) error {
	chat, err := s.gateway.OpenChat(actor, id)
	if err != nil {
		return err
	}
	defer s.feed(actor.ID).notify()
	return chat.Rename(ctx, strings.TrimSpace(title))
}

// Delete removes a conversation with its session, which ends its turn.
func (s *Service) Delete(ctx context.Context, actor auth.User, id string) error {
	if _, err := s.gateway.OpenChat(actor, id); err != nil {
		return err
	}
	return s.gateway.RevokeSession(ctx, actor, id)
}

// maxText bounds one message of the user's or the model's.
const maxText = 1 << 20

// Send adds the user's message or command, and returns its id once it is stored. The reply follows by itself.
func (s *Service) Send(ctx context.Context, actor auth.User, id, text string) (messageID int, err error) {
	chat, err := s.gateway.OpenChat(actor, id)
	switch text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")); {
	case err != nil:
		return 0, err
	case text == "":
		return 0, fault.Field("text", "Write a message first.")
	case len(text) > maxText:
		return 0, fault.Field("text", "The message is over the limit of %d MB.", maxText>>20)
	}
	err = s.begin(ctx, actor, chat, func(earlier []Message) ([]Message, error) {
		opening, err := s.interpret(ctx, actor, chat, text)
		if err != nil {
			return nil, err
		}
		messageID = len(earlier) + 1
		info, err := chat.Info(ctx)
		// A title taken from a command gives way to the first real message.
		if err == nil && (info.Title == "" || !opening[0].Command && info.Title == titleFrom(earlier) && !slices.ContainsFunc(earlier, spoken)) {
			err = chat.Rename(ctx, titleFrom(opening))
		}
		return opening, err
	})
	return messageID, err
}

func spoken(m Message) bool { return m.Role == User && !m.Command }

func titleFrom(messages []Message) string {
	if len(messages) == 0 {
		return ""
	}
	return cmp.Or(plain.Line(messages[0].Text, 80), "Untitled")
}

// CanRetry reports whether the messages end in a reply that can be asked for again.
func CanRetry(messages []Message) bool {
	if len(messages) == 0 {
		return false
	}
	last := messages[len(messages)-1]
	return last.Role == Assistant || last.Role == Tool && !last.Call.ByHand
}

// Retry asks the model again for the last reply. Calls that were made keep their results, and are not made again.
func (s *Service) Retry(ctx context.Context, actor auth.User, id string) error {
	chat, err := s.gateway.OpenChat(actor, id)
	if err != nil {
		return err
	}
	return s.begin(ctx, actor, chat, func(earlier []Message) ([]Message, error) {
		if !CanRetry(earlier) {
			return nil, fault.New(fault.Conflict, "There is no reply to try again.")
		}
		reply := Message{Role: Assistant, State: Running}
		if last := earlier[len(earlier)-1]; last.Role == Assistant {
			reply.ID = last.ID
		}
		_, err := s.gateway.Model()
		return []Message{reply}, err
	})
}

var errStopped = errors.New("stopped by the user")

// Stop ends a conversation's turn, if it has one, and keeps what has arrived.
func (s *Service) Stop(ctx context.Context, actor auth.User, id string) error {
	if _, err := s.gateway.OpenChat(actor, id); err != nil {
		return err
	}
	if stopped, _ := s.stopHere(ctx, id); stopped {
		return nil
	}
	_, err := s.others.stop.AskAll(ctx, id)
	return err
}

func (s *Service) stopHere(ctx context.Context, id string) (stopped bool, _ error) {
	t := s.running(id)
	if t == nil {
		return false, nil
	}
	t.cancel(errStopped)
	select {
	case <-t.ended:
	case <-ctx.Done():
	}
	return true, nil
}
