package chat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/cluster"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/notify"
	"mcpconsole/internal/plain"
)

// Event is a message that is whole, or an approval that came or went.
type Event struct {
	Cursor int64 `json:"cursor"`
	// Type is message, approval_requested or approval_resolved.
	Type      string `json:"type"`
	Session   string `json:"session_key"`
	MessageID int    `json:"message_id,omitzero"`
	Role      Role   `json:"role,omitempty"`
	State     State  `json:"state,omitempty"`
	// Text is the start of a message, or the name of a tool.
	Text       string `json:"text,omitempty"`
	ApprovalID string `json:"approval_id,omitempty"`
}

// Events is a page of a user's events. Gap is set if some after the given cursor are lost.
type Events struct {
	Events []Event `json:"events"`
	Next   int64   `json:"next_cursor"`
	Gap    bool    `json:"gap,omitzero"`
}

// keptEvents is how many events of one user are kept, in memory.
const keptEvents = 1000

// feed is what happens in one user's conversations.
type feed struct {
	changed notify.Signal
	// untold is set until the other replicas have been told of a change. tell wakes what tells them.
	untold atomic.Bool
	tell   chan<- struct{}

	mu     sync.Mutex
	events []Event
	// fresh are this replica's latest messages, which the others have not been told of.
	fresh []Event
	// last starts at the time, so that a cursor from before a restart shows as a gap.
	last int64
	// waiting are the approvals that have been announced and not resolved.
	waiting []Event
}

func (s *Service) feed(userID string) *feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feeds[userID] == nil {
		s.feeds[userID] = &feed{last: time.Now().UnixMicro(), tell: s.others.untold}
	}
	return s.feeds[userID]
}

// notify wakes the user's watchers, on every replica.
func (f *feed) notify() {
	f.changed.Notify()
	f.untold.Store(true)
	notify.Wake(f.tell)
}

// Watch wakes on any change to the user's conversations. Subscribe before reading.
func (s *Service) Watch(user auth.User) (changed <-chan struct{}, stop func()) {
	return s.feed(user.ID).changed.Watch()
}

func (f *feed) add(e Event) {
	f.last++
	e.Cursor = f.last
	f.events = append(f.events[max(0, len(f.events)+1-keptEvents):], e)
}

func (f *feed) announce(id string, messages []Message) {
	defer f.notify()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range messages {
		if !m.Open() {
			f.add(Event{Type: "message", Session: id, MessageID: m.ID, Role: m.Role, State: m.State, Text: plain.Cut(m.Text+m.Call.Name, 2000)})
			if f.tell != nil {
				f.fresh = append(f.fresh, f.events[len(f.events)-1])
			}
		}
	}
}

// notice turns the difference between two looks at the inbox into events.
func (f *feed) notice(open []gateway.Approval) {
	var waiting []Event
	for _, a := range open {
		e := Event{Type: "approval_requested", Session: a.SessionID, Text: a.Tool, ApprovalID: a.ID}
		if waiting = append(waiting, e); !slices.Contains(f.waiting, e) {
			f.add(e)
		}
	}
	for _, e := range f.waiting {
		if !slices.Contains(waiting, e) {
			e.Type = "approval_resolved"
			f.add(e)
		}
	}
	f.waiting = waiting
}

// EventFilter picks events. After is a cursor, or zero for all that are kept.
type EventFilter struct {
	After   int64
	Session string
	Limit   int
}

func (s *Service) poll(actor auth.User, filter EventFilter) Events {
	f := s.feed(actor.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notice(s.gateway.Approvals(actor))
	page := Events{Events: []Event{}, Next: f.last}
	if page.Gap = filter.After != 0 && (filter.After < f.last-int64(len(f.events)) || filter.After > f.last); page.Gap {
		filter.After = 0
	}
	for _, e := range f.events {
		if e.Cursor <= filter.After || filter.Session != "" && e.Session != filter.Session {
			continue
		}
		if page.Events = append(page.Events, e); len(page.Events) == filter.Limit {
			page.Next = e.Cursor
			break
		}
	}
	return page
}

// Events returns the actor's events, oldest first. If there is none, it waits for one for up to patience.
// One replica numbers the events for all, so that a cursor means the same wherever it is sent.
func (s *Service) Events(ctx context.Context, actor auth.User, filter EventFilter, patience time.Duration) (Events, error) {
	asked := eventsWanted{actor, filter, patience}
	for c := s.gateway.Cluster(); ; {
		eldest := c.Eldest()
		if eldest == c.ID() {
			return s.eventsHere(ctx, asked)
		}
		if page, err := s.others.events.Ask(ctx, eldest, asked); !errors.Is(err, cluster.ErrGone) || c.Eldest() == eldest {
			page.Events = append([]Event{}, page.Events...)
			return page, err
		}
	}
}

type eventsWanted struct {
	Actor    auth.User
	Filter   EventFilter
	Patience time.Duration
}

func (s *Service) eventsHere(ctx context.Context, asked eventsWanted) (Events, error) {
	actor, filter := asked.Actor, asked.Filter
	ctx, cancel := context.WithTimeout(ctx, asked.Patience)
	defer cancel()
	messages, stopMessages := s.Watch(actor)
	defer stopMessages()
	approvals, stopApprovals := s.gateway.Watch()
	defer stopApprovals()
	for {
		if page := s.poll(actor, filter); len(page.Events) > 0 || page.Gap || ctx.Err() != nil {
			return page, nil
		}
		select {
		case <-messages:
		case <-approvals:
		case <-ctx.Done():
		}
	}
}
