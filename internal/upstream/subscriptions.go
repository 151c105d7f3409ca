package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/wire"
)

// listenForChanges asks a modern server for the list changes that a legacy one sends unasked.
func (c *conn) listenForChanges() {
	caps := c.hello.Capabilities
	wanted := mcp.NotificationSubscriptions{
		ToolsListChanged:     caps.Tools != nil && caps.Tools.ListChanged,
		PromptsListChanged:   caps.Prompts != nil && caps.Prompts.ListChanged,
		ResourcesListChanged: caps.Resources != nil && caps.Resources.ListChanged,
	}
	if c.modern() && (wanted.ToolsListChanged || wanted.PromptsListChanged || wanted.ResourcesListChanged) {
		c.spawn(func() { c.listen(c.ctx, wanted) })
	}
}

// listen keeps a subscriptions/listen stream open until ctx ends.
func (c *conn) listen(ctx context.Context, wanted mcp.NotificationSubscriptions) {
	request := Request{Method: wire.Listen, Params: wire.Object{{Name: "notifications", Value: wire.Encode(wanted)}}}
	for failures := 0; ; failures++ {
		opened := time.Now()
		reply, err := c.call(ctx, request, 0)
		if reply.Code() == jsonrpc.CodeMethodNotFound || ctx.Err() != nil {
			return
		} else if err != nil {
			c.suspect()
		}
		if time.Since(opened) > stableAfter {
			failures = 0
		}
		if !sleep(ctx, Backoff(failures)/4) {
			return
		}
	}
}

// subscribe follows one resource until stop is called or the connection ends.
func (c *conn) subscribe(ctx context.Context, uri string) (stop func(), refusal wire.Reply, err error) {
	if c.modern() {
		listening, stop := context.WithCancel(c.ctx)
		c.spawn(func() { c.listen(listening, mcp.NotificationSubscriptions{ResourceSubscriptions: []string{uri}}) })
		return stop, wire.Reply{}, nil
	}
	params := wire.Object{{Name: "uri", Value: wire.Quote(uri)}}
	stop = func() {
		// If this fails, updates keep coming and find nobody to go to.
		_, _ = c.call(c.ctx, Request{Method: wire.Unsubscribe, Params: params}, checkTimeout)
	}
	reply, err := c.call(ctx, Request{Method: wire.Subscribe, Params: params}, c.spec.RequestTimeout)
	if err != nil && ctx.Err() != nil && c.alive() {
		stop() // the server may have taken it all the same
	}
	if err != nil || reply.Error != nil {
		return nil, reply, err
	}
	return stop, wire.Reply{}, nil
}

// subscription is one resource, and everyone on a connection who follows it.
type subscription struct {
	followers map[*follower]struct{}
	// on is the last connection that took it, and stop ends it there.
	on   *conn
	stop func()
}

type follower struct{ updated func(params wire.Object) }

// Subscribe calls updated, which must not block, whenever the resource changes.
// The subscription survives reconnections and lasts until stop is called. stop
// is nil if the server refused or could not be reached.
func (s *Server) Subscribe(ctx context.Context, party Party, uri string, updated func(wire.Object)) (stop func(), refusal wire.Reply, err error) {
	if s.hosted != nil {
		return s.subscribeHosted(ctx, party, uri, updated)
	}
	sl, err := s.enter(party)
	if err != nil {
		return nil, wire.Reply{}, err
	}
	f := &follower{updated}
	c, err := sl.acquire(ctx)
	if err == nil {
		refusal, err = sl.follow(ctx, c, uri, f)
	}
	if err != nil || refusal.Error != nil {
		sl.leave()
		return nil, refusal, s.explain(err)
	}
	sl.following.Add(1)
	return func() {
		sl.unfollow(uri, f)
		sl.following.Add(-1)
		sl.leave()
	}, wire.Reply{}, nil
}

func (sl *slot) follow(ctx context.Context, c *conn, uri string, f *follower) (wire.Reply, error) {
	sl.subscribing.Lock()
	defer sl.subscribing.Unlock()
	sub := sl.subscriptions[uri]
	if sub == nil {
		stop, refusal, err := c.subscribe(ctx, uri)
		if stop == nil {
			return refusal, err
		}
		sub = &subscription{followers: map[*follower]struct{}{}, on: c, stop: stop}
	} else {
		sub.renew(ctx, c, uri) // if this fails, resubscribe is still at it
	}
	sl.mu.Lock()
	defer sl.mu.Unlock()
	sl.subscriptions[uri], sub.followers[f] = sub, struct{}{}
	return wire.Reply{}, nil
}

func (sl *slot) unfollow(uri string, f *follower) {
	sl.subscribing.Lock()
	defer sl.subscribing.Unlock()
	sl.mu.Lock()
	sub := sl.subscriptions[uri]
	delete(sub.followers, f)
	last := len(sub.followers) == 0
	if last {
		delete(sl.subscriptions, uri)
	}
	sl.mu.Unlock()
	if last {
		sub.stop()
	}
}

// resubscribe carries the subscriptions over to a new connection, and keeps trying those that it does not take.
func (sl *slot) resubscribe(c *conn) {
	for failures := 0; ; failures++ {
		sl.mu.Lock()
		uris := slices.Collect(maps.Keys(sl.subscriptions))
		sl.mu.Unlock()
		failed := slices.DeleteFunc(uris, func(uri string) bool {
			sl.subscribing.Lock()
			defer sl.subscribing.Unlock()
			sub := sl.subscriptions[uri]
			return sub == nil || sub.renew(c.ctx, c, uri)
		})
		if len(failed) == 0 || !c.alive() {
			return
		} else if failures == 0 {
			for _, uri := range failed {
				c.log.add(SourceConsole, "The subscription to "+uri+" could not be renewed, and will be tried again.")
			}
		}
		if !sleep(c.ctx, Backoff(failures)) {
			return
		}
	}
}

// renew reports whether the connection has the subscription now. It needs slot.subscribing.
func (sub *subscription) renew(ctx context.Context, c *conn, uri string) bool {
	if sub.on != c && c.alive() {
		if stop, _, _ := c.subscribe(ctx, uri); stop != nil {
			sub.on, sub.stop = c, stop
		}
	}
	return sub.on == c
}

// resourceUpdated tells the followers of a resource, or of one that contains it.
func (sl *slot) resourceUpdated(params wire.Object) {
	uri := params.Text("uri")
	if meta := params.Open("_meta"); meta.Get(mcp.MetaKeySubscriptionID) != nil {
		if params = params.Without("_meta"); len(meta) > 1 {
			params = params.With("_meta", meta.Without(mcp.MetaKeySubscriptionID).Raw())
		}
	}
	var followers []*follower
	sl.mu.Lock()
	for followed, sub := range sl.subscriptions {
		if covers(followed, uri) {
			for f := range sub.followers {
				followers = append(followers, f)
			}
		}
	}
	sl.mu.Unlock()
	for _, f := range followers {
		f.updated(params)
	}
}

func covers(followed, uri string) bool {
	return uri == followed || strings.HasPrefix(uri, strings.TrimSuffix(followed, "/")+"/")
}
