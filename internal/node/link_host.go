package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// Server is one of a node's servers, as the console has it.
type Server struct {
	// Entry says nothing of how the node connects.
	Entry config.Entry
	// Live has the console's name for it.
	Live *upstream.Server
	host *host
}

// host is the upstream.Host of one instance of a server.
type host struct {
	link     *Link
	name     string
	instance int64
	live     *upstream.Server
	// asides holds, by session, the way to its client between calls.
	asides sync.Map
	// obeyed is closed once the latest order that nobody waits for has been carried out.
	obeyed atomic.Pointer[chan struct{}]

	// listedBytes, and why the latest lists were refused, belong to Link.Serve.
	listedBytes int
	refused     error
}

func (l *Link) newHost(d declaration, old *host) *host {
	h := &host{link: l, name: d.Name, instance: d.Instance}
	var before *upstream.Server
	if old != nil {
		before = old.live
	}
	h.live = l.console.Manager.Hosted(config.NodeServerName(l.name, d.Name), before, h)
	return h
}

// begin sends an order, after those that went before it. Nothing has run if it fails.
func (h *host) begin(ctx context.Context, o order, after *chan struct{}) (*stream, error) {
	if after != nil {
		select {
		case <-*after:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	opened, err := h.link.session.OpenStream()
	if err != nil {
		return nil, h.broke(ctx, err, false)
	}
	s := &stream{Stream: opened}
	o.Server, o.Instance = h.name, h.instance
	if err := s.sendValue(kindOrder, o); err != nil {
		return nil, h.broke(ctx, err, false)
	}
	return s, nil
}

// broke explains a stream that ended before its answer.
func (h *host) broke(ctx context.Context, cause error, sent bool) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f := &upstream.Failure{Sent: sent, Status: upstream.Status{
		State: upstream.Unreachable, Reason: "The connection to the node " + h.link.name + " was lost",
		Remedy: "Check that the node is running. It reconnects by itself.", Action: upstream.ActionReconnect,
	}}
	_, tooLong := errors.AsType[*wire.TooLongError](cause)
	if _, breached := errors.AsType[breach](cause); tooLong || breached {
		f.Reason = fmt.Sprintf("The answer of the node %s is refused: %v", h.link.name, cause)
	}
	return f
}

// next reads a frame. One that reports a failure becomes the error.
func (h *host) next(ctx context.Context, s *stream) (kind, []byte, error) {
	k, body, err := s.receive(h.link.console.Limits().MessageBytes)
	if err == nil && k == kindFailure {
		var f failure
		if f, err = decode[failure](body); err == nil {
			return k, nil, &upstream.Failure{Status: h.live.Vet(f.Status), Sent: f.Sent}
		}
	}
	if err != nil {
		return k, nil, h.broke(ctx, err, true)
	}
	return k, body, nil
}

// obey has an order carried out that has one answer.
func (h *host) obey(ctx context.Context, o order, after *chan struct{}) ([]byte, error) {
	s, err := h.begin(ctx, o, after)
	if err != nil {
		return nil, err
	}
	defer s.end()
	defer s.endWith(ctx)()
	_, body, err := h.next(ctx, s)
	if f, failed := errors.AsType[*upstream.Failure](err); failed {
		f.Sent = false // no call went with it
	}
	return body, err
}

// tell has an order carried out in the background, and before any later one.
func (h *host) tell(o order) {
	done := make(chan struct{})
	after := h.obeyed.Swap(&done)
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, _ = h.obey(ctx, o, after) // if the link is lost, what was to be closed idles out
	}()
}

func (h *host) Reconnect() { h.tell(order{Verb: verbReconnect}) }

func (h *host) Drop(id string) {
	h.asides.Delete(id)
	h.tell(order{Verb: verbDrop, Subject: id})
}

// Relisting lapses after a while, so that no node can slow every listing for long.
func (h *host) Relisting() func() bool {
	l := h.link
	if awaited := l.relisting.Load(); awaited != nil && awaited.number > l.relisted.Load() {
		return func() bool { return awaited.number > l.relisted.Load() && time.Since(awaited.since) < relistPatience }
	}
	return nil
}

func (h *host) Await(ctx context.Context, party upstream.Party) error {
	_, err := h.obey(ctx, order{Verb: verbAwait, Party: party}, h.obeyed.Load())
	return err
}

func (h *host) Subscribe(ctx context.Context, party upstream.Party, uri string, updated func(wire.Object)) (func(), wire.Reply, error) {
	s, err := h.begin(ctx, order{Verb: verbSubscribe, Party: party, Subject: uri}, h.obeyed.Load())
	if err != nil {
		return nil, wire.Reply{}, err
	}
	defer s.endWith(ctx)()
	reply, err := h.converse(ctx, s, nil, nil)
	if err != nil || reply.Error != nil {
		s.end()
		return nil, reply, err
	}
	var following sync.WaitGroup
	following.Go(func() { _, _ = h.converse(context.Background(), s, follower(updated), nil) })
	return func() { s.end(); following.Wait() }, wire.Reply{}, nil
}

// Probe has the node connect to the server as its own file says.
func (s *Server) Probe(ctx context.Context) upstream.ProbeResult {
	var found probed
	var offers upstream.Offers
	body, err := s.host.obey(ctx, order{Verb: verbProbe}, nil)
	if err == nil {
		found, err = decode[probed](body)
	}
	if err == nil {
		offers, err = s.Live.ReadOffers(found.Listings)
	}
	if f, failed := errors.AsType[*upstream.Failure](err); failed {
		found.Status = f.Status
	} else if err != nil {
		found.Status = upstream.Status{Reason: "The node's probe is refused: " + err.Error()}
	}
	result := upstream.ProbeResult{Status: s.Live.Vet(found.Status), Catalog: offers[""]}
	known := []upstream.StepState{upstream.StepWaiting, upstream.StepDone, upstream.StepFailed}
	for _, step := range found.Steps[:min(len(found.Steps), len(upstream.ProbeSteps(&s.Entry)))] {
		if slices.Contains(known, step.State) {
			step.Name, step.Found = plain.Line(step.Name, 20), plain.Line(step.Found, 200)
			result.Steps = append(result.Steps, step)
		}
	}
	return result
}
