package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// Errored calls reached the server, which answered with an error.
	Errored Outcome = "error"
	// Failed calls got no answer from the server.
	Failed    Outcome = "failed"
	Denied    Outcome = "denied"
	Cancelled Outcome = "cancelled"
)

// Outcomes lists the outcomes.
var Outcomes = []Outcome{OK, Errored, Failed, Denied, Cancelled}

// Call is one row of the call log.
type Call struct {
	ID int64 `json:"id"`
	// Time is when the call ended.
	Time       time.Time `json:"time"`
	DurationUs int64     `json:"durationUs"`
	SessionID  string    `json:"sessionId"`
	Session    string    `json:"session"`
	UserID     string    `json:"userId"`
	Server     string    `json:"server"`
	Method     string    `json:"method"`
	// Name is the exposed name of the tool or prompt, or the resource's URI.
	Name    string  `json:"tool"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
	// Arguments and Result are kept only for a server with logPayloads.
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
}

const callFields = `id, duration_us, session_id, session_name, user_id, server, method, name, outcome, detail, arguments, result`

var callWidth = strings.Count(callFields, ",") + 1

func callColumns(v *Call) []any {
	return []any{&v.ID, &v.DurationUs, &v.SessionID, &v.Session, &v.UserID, &v.Server, &v.Method, &v.Name,
		&v.Outcome, &v.Detail, &v.Arguments, &v.Result}
}

// CallFilter picks calls. Zero fields do not filter.
type CallFilter struct {
	UserID    string
	SessionID string
	Server    string
	Outcome   Outcome
	// Search is part of a name.
	Search string
	Since  time.Time
	// Before is the id that the previous page ended on.
	Before int64
	Limit  int
}

// grouping holds the conditions that the totals can answer too.
func (f *CallFilter) grouping() conditions {
	var c conditions
	c.add("user_id = ?", f.UserID)
	c.add("session_id = ?", f.SessionID)
	c.add("server = ?", f.Server)
	c.add("outcome = ?", string(f.Outcome))
	return c
}

func (s *Store) matching(f CallFilter) conditions {
	c := f.grouping()
	s.contains(&c, "name", f.Search)
	return c
}

func pageSize(limit int) int {
	const defaultPage, largestPage = 50, 10000
	return min(cmp.Or(max(limit, 0), defaultPage), largestPage)
}

// newestFirst ends a query for one page.
func newestFirst(limit int) string { return fmt.Sprintf(" ORDER BY id DESC LIMIT %d", pageSize(limit)) }

// Calls returns a page of the call log, newest first.
func (s *Store) Calls(ctx context.Context, f CallFilter) ([]Call, error) {
	stretches, err := s.stretchesWith(ctx, f)
	calls, size := []Call{}, pageSize(f.Limit)
	for i := 0; err == nil && i < len(stretches) && len(calls) < size; i++ {
		c := s.matching(f)
		c.add("id >= ?", max(stretches[i].from, micros(f.Since)))
		c.add("id < ?", min(stretches[i].to, cmp.Or(f.Before, math.MaxInt64)))
		var more []Call
		more, err = readAll(ctx, s, callColumns, `SELECT `+callFields+` FROM calls`+c.where()+newestFirst(size-len(calls)), c.args...)
		calls = append(calls, more...)
	}
	for i := range calls {
		calls[i].Time = time.UnixMicro(calls[i].ID)
	}
	return calls, err
}

// CountCalls counts what the filter matches on all pages.
func (s *Store) CountCalls(ctx context.Context, f CallFilter) (int, error) {
	if f.Search == "" {
		return s.countByTotals(ctx, f)
	}
	return s.countByNames(ctx, f)
}
