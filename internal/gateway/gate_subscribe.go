package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// subscription is one session's interest in one resource.
type subscription struct {
	gateway *Gateway
	session *Session
	server  string
	// uri is the server's own, and qualifier what the client put before it.
	uri, qualifier string
	updated        func(params wire.Object)

	live  *upstream.Server
	party upstream.Party
	stop  func()
}

// Subscribe calls updated, which must not block, whenever a resource changes
// and the session may still read it, until life ends. A refusal has an Error.
func (g *Gateway) Subscribe(ctx, life context.Context, s *Session, uri string, updated func(params wire.Object)) wire.Reply {
	return g.subscribe(ctx, life, s, uri, updated, false)
}

// Resubscribe is Subscribe for what a client was granted earlier, and so cannot be
// refused now. If the server does not take it, it is tried again until life ends.
func (g *Gateway) Resubscribe(ctx, life context.Context, s *Session, uri string, updated func(params wire.Object)) wire.Reply {
	return g.subscribe(ctx, life, s, uri, updated, true)
}

func (g *Gateway) subscribe(ctx, life context.Context, s *Session, uri string, updated func(params wire.Object), insist bool) wire.Reply {
	kept := false
	reply := g.Relay(ctx, s, Request{
		Method: wire.Subscribe, Params: wire.Object{{Name: "uri", Value: wire.Quote(uri)}},
		send: func(ctx context.Context, v *view, r route) (wire.Reply, error) {
			if !r.offer.catalog.HasSubscribe {
				return wire.Fail(jsonrpc.CodeMethodNotFound, "The server %s offers no subscriptions", r.offer.Name), nil
			}
			own := r.params.Text("uri")
			sub := &subscription{gateway: g, session: s, server: r.offer.Key(), uri: own, qualifier: strings.TrimSuffix(uri, own), updated: updated}
			outcome, err := sub.attach(ctx, v, r.offer)
			if sub.stop != nil {
				outcome = wire.Result(wire.Object{})
			}
			if kept = sub.stop != nil || insist; kept {
				go sub.keep(life)
			}
			return outcome, err
		},
	})
	if kept { // the call log has what the server said
		return wire.Result(wire.Object{})
	}
	return reply
}

func (sub *subscription) attach(ctx context.Context, v *view, o *offer) (refusal wire.Reply, err error) {
	sub.live, sub.party = o.live, sub.session.party(v)
	sub.stop, refusal, err = o.live.Subscribe(ctx, sub.party, sub.uri, func(params wire.Object) {
		if _, o := sub.permitted(); o != nil {
			sub.updated(params.With("uri", wire.Quote(sub.qualifier+params.Text("uri"))))
		}
	})
	return refusal, err
}

func (sub *subscription) detach() {
	if sub.stop != nil {
		sub.stop()
		sub.stop = nil
	}
}

// permitted returns the server as it is now, or nil if the session may no longer read from it.
func (sub *subscription) permitted() (*view, *offer) {
	v := sub.gateway.viewOf(sub.session)
	if o := v.offerOf[sub.server]; o != nil && v.readsFrom(o) && !sub.session.Revoked() {
		return v, o
	}
	return v, nil
}

// keep moves the subscription along when an edit replaces the connection that holds it, and tries until that works.
func (sub *subscription) keep(life context.Context) {
	defer sub.detach()
	changed, stop := sub.gateway.WatchOffers()
	defer stop()
	for failures := 0; ; {
		var retry <-chan time.Time
		if _, o := sub.permitted(); o != nil && sub.stop == nil {
			retry = time.After(upstream.Backoff(failures))
		} else {
			failures = 0
		}
		select {
		case <-life.Done():
			return
		case <-sub.session.Done():
			return
		case <-changed:
		case <-retry:
			failures++
		}
		if v, o := sub.permitted(); o == nil {
			sub.detach()
		} else if sub.stop == nil || o.live != sub.live || sub.session.party(v) != sub.party {
			sub.detach()
			_, _ = sub.attach(life, v, o) // a failure leaves it detached
		}
	}
}
