package chat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

// turn is all that follows from one message of the user's. While it runs, it
// holds the conversation, and readers take their copy from it.
type turn struct {
	gateway *gateway.Gateway
	owner   auth.User
	chat    *gateway.Chat
	feed    *feed
	cancel  context.CancelCauseFunc
	// loaded is closed once messages can be read, and ended when all is stored.
	loaded, ended chan struct{}

	mu       sync.Mutex
	messages []Message
}

// maxTurns bounds the turns that one user has running.
const maxTurns = 16

var errBusy = fault.New(fault.Conflict, "A reply is still on its way. Wait for it, or stop it.")

// begin stores the messages that open returns, and runs the turn that they start.
func (s *Service) begin(ctx context.Context, actor auth.User, chat *gateway.Chat, open func(earlier []Message) ([]Message, error)) error {
	life, cancel := context.WithCancelCause(s.ctx)
	t := &turn{gateway: s.gateway, owner: actor, chat: chat, feed: s.feed(actor.ID), cancel: cancel, loaded: make(chan struct{}), ended: make(chan struct{})}
	if err := s.admit(t); err != nil {
		cancel(nil)
		return err
	}
	// Each replica admits its turn before it asks, so two that begin at once cannot both go on.
	var earlier []Message
	elsewhere, err := s.turnElsewhere(ctx, chat.ID)
	if elsewhere.Running {
		err = errBusy
	} else if err == nil {
		earlier, err = load(ctx, chat, 0, 0)
	}
	t.mu.Lock()
	t.messages = interrupt(earlier)
	t.mu.Unlock()
	close(t.loaded)
	var opening []Message
	if err == nil {
		opening, err = open(earlier)
	}
	if err == nil {
		err = t.put(ctx, opening...)
	}
	if err != nil || !t.last().Open() {
		s.release(t)
		return err
	}
	go func() {
		defer s.release(t)
		if err := t.runToEnd(life); err != nil && !chat.Revoked() {
			s.logger.Error("cannot store a conversation", "session", chat.ID, "error", err)
		}
	}()
	return nil
}

func (s *Service) admit(t *turn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := 0
	for _, other := range s.turns {
		if other.owner.ID == t.owner.ID {
			own++
		}
	}
	switch {
	case s.ctx.Err() != nil:
		return fault.New(fault.Unavailable, "The console is stopping. Nothing was sent.")
	case s.turns[t.chat.ID] != nil:
		return errBusy
	case own >= maxTurns:
		return fault.New(fault.Limit, "You are at the limit of %d replies at once. Wait for one, or stop it.", maxTurns)
	}
	s.turns[t.chat.ID] = t
	s.workers.Add(1)
	return nil
}

func (s *Service) release(t *turn) {
	t.cancel(nil)
	s.mu.Lock()
	delete(s.turns, t.chat.ID)
	s.mu.Unlock()
	close(t.ended)
	t.feed.notify()
	s.workers.Done()
}

// runToEnd runs the loop, and settles whatever it leaves open.
func (t *turn) runToEnd(ctx context.Context) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer t.cancel(nil)
	watcher.Go(func() {
		select {
		case <-t.chat.Done():
			t.cancel(nil)
		case <-ctx.Done():
		}
	})
	err, how := t.loop(ctx), Interrupted
	if errors.Is(context.Cause(ctx), errStopped) {
		how = Stopped
	}
	open := slices.DeleteFunc(t.snapshot(), func(m Message) bool { return !m.Open() })
	for i := range open {
		open[i].cutShort(how)
	}
	if len(open) == 0 {
		return err
	}
	return errors.Join(err, t.put(ctx, open...))
}

func (t *turn) snapshot() []Message {
	<-t.loaded
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.messages)
}

func (t *turn) last() Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.messages[len(t.messages)-1]
}

// put stores messages and only then shows them. Those without an id are added at the end.
func (t *turn) put(ctx context.Context, messages ...Message) error {
	t.mu.Lock()
	count := len(t.messages)
	t.mu.Unlock()
	for i := range messages {
		if messages[i].ID == 0 {
			count++
			messages[i].ID = count
		}
		if messages[i].Created.IsZero() {
			messages[i].Created = time.Now()
		}
	}
	if err := t.save(ctx, messages...); err != nil {
		return err
	}
	t.mu.Lock()
	for _, m := range messages {
		if m.ID > len(t.messages) {
			t.messages = append(t.messages, m)
		}
		t.messages[m.ID-1] = m
	}
	t.mu.Unlock()
	t.feed.announce(t.chat.ID, messages)
	return nil
}

func (t *turn) save(ctx context.Context, messages ...Message) error {
	if err := t.giveWay(ctx); err != nil {
		return err
	}
	return save(ctx, t.chat, messages...)
}

// show changes a message for readers, without storing it. edit must replace a slice, not change it.
func (t *turn) show(id int, edit func(*Message)) {
	t.mu.Lock()
	edit(&t.messages[id-1])
	t.mu.Unlock()
	t.feed.notify()
}
