package chat

import (
	"context"
	"maps"
	"slices"
	"time"

	"mcpconsole/internal/cluster"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
)

// tellEvery is how often the other replicas hear that a reply has grown.
const tellEvery = 50 * time.Millisecond

// others reaches the turns that run on other replicas.
type others struct {
	turn   cluster.Operation[string, liveTurn]
	stop   cluster.Operation[string, bool]
	answer cluster.Operation[givenAnswer, bool]
	events cluster.Operation[eventsWanted, Events]
	// untold is nil if there can be no other replica.
	untold chan struct{}
}

// liveTurn is the part of a turn that is not stored.
type liveTurn struct {
	Running bool
	Open    []Message
}

// feedNews says that something has changed in a user's conversations.
type feedNews struct {
	User   string
	Events []Event
}

func (s *Service) joinReplicas(c *cluster.Cluster) {
	if c.Shared() {
		s.others.untold = make(chan struct{}, 1)
		tell := cluster.Hear(c, "chat news", s.takeNews)
		s.workers.Go(func() { s.keepTelling(tell) })
	}
	s.others.turn = cluster.Handle(c, "chat turn", s.turnHere)
	s.others.stop = cluster.Handle(c, "chat stop", s.stopHere)
	s.others.answer = cluster.Handle(c, "chat answer", s.answerHere)
	s.others.events = cluster.Handle(c, "chat events", s.eventsHere)
}

func (s *Service) turnHere(_ context.Context, id string) (live liveTurn, _ error) {
	t := s.running(id)
	if t == nil {
		return live, nil
	}
	// This must not wait for the turn to load, as that may be waiting for the asker.
	t.mu.Lock()
	defer t.mu.Unlock()
	return liveTurn{true, slices.DeleteFunc(slices.Clone(t.messages), func(m Message) bool { return !m.Open() })}, nil
}

func (s *Service) turnElsewhere(ctx context.Context, id string) (liveTurn, error) {
	turns, err := s.others.turn.AskAll(ctx, id)
	if at := slices.IndexFunc(turns, func(t liveTurn) bool { return t.Running }); at >= 0 {
		return turns[at], nil
	}
	return liveTurn{}, err
}

var errOvertaken = fault.New(fault.Conflict, "The conversation went on at another replica while this one was out of touch.")

// giveWay ends a turn whose conversation has gone on without it, as it can once the
// others have counted this replica as gone. It would overwrite the later turn, and repeat its calls.
func (t *turn) giveWay(ctx context.Context) error {
	if !t.gateway.Cluster().Shared() {
		return nil
	}
	stored, err := load(context.WithoutCancel(ctx), t.chat, 0, 1)
	if err != nil || len(stored) == 0 {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := stored[0]; last.ID != len(t.messages) || !last.Created.Equal(t.messages[last.ID-1].Created) {
		t.cancel(nil)
		return errOvertaken
	}
	return nil
}

// readStored reads a conversation that has no turn on this replica.
func (s *Service) readStored(ctx context.Context, chat *gateway.Chat, upTo, limit int) (messages []Message, busy bool, err error) {
	live, err := s.turnElsewhere(ctx, chat.ID)
	if err == nil {
		messages, err = load(ctx, chat, upTo, limit)
	}
	if err == nil && !live.Running && slices.ContainsFunc(messages, Message.Open) {
		live, err = s.turnElsewhere(ctx, chat.ID) // one may have begun since
	}
	if !live.Running {
		return interrupt(messages), false, err
	}
	for _, now := range live.Open {
		if at := slices.IndexFunc(messages, func(m Message) bool { return m.ID == now.ID && m.Open() }); at >= 0 {
			messages[at] = now
		}
	}
	return messages, true, err
}

func (s *Service) keepTelling(tell func(feedNews)) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.others.untold:
		}
		s.mu.Lock()
		feeds := maps.Clone(s.feeds)
		s.mu.Unlock()
		for user, f := range feeds {
			if f.untold.Swap(false) {
				f.mu.Lock()
				news := feedNews{user, f.fresh}
				f.fresh = nil
				f.mu.Unlock()
				tell(news)
			}
		}
		time.Sleep(tellEvery)
	}
}

func (s *Service) takeNews(news feedNews) {
	f := s.feed(news.User)
	defer f.changed.Notify()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range news.Events {
		f.add(e)
	}
}
