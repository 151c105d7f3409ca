package store

import (
	"context"
	"time"
)

// Event is one line of the admin log: who changed what.
type Event struct {
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Action string    `json:"action"`
}

// EventFilter picks events. Zero fields do not filter.
type EventFilter struct {
	Actor  string
	Search string
	Since  time.Time
	// Before is the id that the previous page ended on.
	Before int64
	Limit  int
}

// AddEvent appends to the admin log.
func (s *Store) AddEvent(ctx context.Context, actor, action string) error {
	return s.write(ctx, stmt(`
		INSERT INTO events (id, actor, action)
		SELECT CASE WHEN max(id) >= $1 THEN max(id) + 1 ELSE $1 END, $2, $3 FROM events`, s.ids.next(), actor, action))
}

// Events returns a page of the admin log, newest first.
func (s *Store) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	var c conditions
	c.add("actor = ?", f.Actor)
	c.add("id >= ?", micros(f.Since))
	c.add("id < ?", f.Before)
	s.contains(&c, "action", f.Search)
	columns := func(e *Event) []any { return []any{&e.ID, &e.Actor, &e.Action} }
	events, err := readAll(ctx, s, columns, `SELECT id, actor, action FROM events`+c.where()+newestFirst(f.Limit), c.args...)
	for i := range events {
		events[i].Time = time.UnixMicro(events[i].ID)
	}
	return events, err
}
