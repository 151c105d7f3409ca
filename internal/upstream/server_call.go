package upstream

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// Party is on whose behalf a request is made. It picks the connection.
type Party struct {
	User     string
	Audience config.Audience
	Session  string
}

// slotKey is empty for the parties that use the status connection.
func (s *Server) slotKey(spec *config.Resolved, party Party) string {
	switch {
	case spec.Sharing == config.SharePerSession:
		return party.Session
	case spec.Sharing == config.ShareAll && !perRequester(spec):
		return ""
	case party.User == s.manager.settings.Load().Owner && party.Audience == config.Personal:
		return ""
	}
	return party.User + " " + string(party.Audience)
}

// enter returns the party's slot, which stays open until leave.
func (s *Server) enter(party Party) (*slot, error) {
	spec := s.spec()
	if spec == nil {
		return nil, &Failure{Status: s.Status()}
	}
	key := s.slotKey(spec, party)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errClosed
	}
	sl := s.slots[key]
	if sl == nil {
		sl = s.startSlot(key, party)
	}
	s.everUsed.Store(true)
	sl.users.Add(1)
	return sl, nil
}

// Call relays one request. An error is a *Failure, ErrPermitLapsed or the context's.
// A request that may have reached the server is never sent again.
func (s *Server) Call(ctx context.Context, party Party, req Request) (wire.Reply, error) {
	if s.hosted != nil {
		reply, err := s.hosted.call(ctx, party, req)
		return reply, s.explain(err)
	}
	sl, err := s.enter(party)
	if err != nil {
		return wire.Reply{}, err
	}
	defer sl.leave()
	spec, ready := s.spec(), sl.conn.Load()
	queued := false
	if req.Method == wire.CallTool && spec.Parallel != nil && !*spec.Parallel {
		if queued, err = sl.takeTurn(ctx); err != nil {
			return wire.Reply{}, err
		}
		defer func() { <-sl.turn }()
	}
	for attempt := 0; ; attempt++ {
		c, err := sl.acquire(ctx)
		if err != nil {
			return wire.Reply{}, s.explain(err)
		} else if attempt == 0 && (queued || c != ready) && req.Permit != nil && !req.Permit.Holds() {
			return wire.Reply{}, ErrPermitLapsed
		}
		reply, err := c.call(ctx, req, spec.RequestTimeout)
		if sl.observe(c, reply, err); kindOf(err) != kindStale || attempt > 0 {
			return reply, s.explain(err)
		}
	}
}

// takeTurn waits for the calls ahead, and reports whether there were any.
func (sl *slot) takeTurn(ctx context.Context) (queued bool, err error) {
	select {
	case sl.turn <- struct{}{}:
		return false, nil
	default:
	}
	select {
	case sl.turn <- struct{}{}:
		return true, nil
	case <-ctx.Done():
		return true, ctx.Err()
	}
}

// Await connects if need be, so that the catalog is known.
func (s *Server) Await(ctx context.Context, party Party) error {
	if s.hosted != nil {
		return s.awaitHosted(ctx, party)
	}
	sl, err := s.enter(party)
	if err != nil {
		return err
	}
	defer sl.leave()
	_, err = sl.acquire(ctx)
	return s.explain(err)
}

// observe lets the state follow the outcome of a real call.
func (sl *slot) observe(c *conn, reply wire.Reply, err error) {
	if timedOut := kindOf(err) == kindTimeout; err == nil || timedOut {
		sl.stalled.Store(timedOut)
	}
	if err == nil {
		if sl.failedCalls.Store(0); reply.Error != nil && reply.Code() != jsonrpc.CodeInvalidParams {
			c.suspect() // this is how some servers say that they have lost the session
			if reply.Code() == mcp.CodeHeaderMismatch {
				c.announce() // the tool's schema names other headers now
			}
		}
		if sl.served.Store(true); sl.troubled.Load() && c.alive() {
			if sl.state() == NotResponding {
				c.suspect()
			} else {
				sl.reportConnected(c)
			}
		}
		return
	}
	f, failed := errors.AsType[*Failure](err)
	switch {
	case !failed:
	case f.kind == kindRejected:
		// The connection stays: some servers list their tools for anyone and refuse only calls.
		sl.report(f.Status)
	case f.kind == kindStale:
		c.ending.Store(true)
		c.suspect()
	default:
		if c.suspect(); sl.failedCalls.Add(1) >= maxFailedCalls && c.alive() && f.kind != kindDown {
			// Whatever it says to a ping, the server is not doing its job.
			status := f.Status
			if status.Reason, status.Transport = "Its latest calls all failed: "+f.Reason, c.transport; status.State == Unreachable {
				status.State = NotResponding
			}
			sl.report(status)
		}
	}
}

// explain makes a failure fit to show.
func (s *Server) explain(err error) error {
	if f, ok := errors.AsType[*Failure](err); ok {
		return &Failure{Status: s.Log.scrub(f.Status), Sent: f.Sent}
	}
	return err
}
