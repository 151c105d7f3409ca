package endpoint

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

const keepAliveEvery = 20 * time.Second

type notification struct {
	method string
	params wire.Object
}

// feed holds what a client is to hear between its requests.
type feed struct {
	queue chan notification
	// seen is what the lists held when the client was last told.
	seen *seenLists
}

type seenLists struct {
	sync.Mutex
	stamps *gateway.Stamps
}

func newFeed() feed { return feed{queue: make(chan notification, 256), seen: &seenLists{}} }

// post never blocks: what a client is too slow to take is dropped.
func (f feed) post(method string, params wire.Object) {
	select {
	case f.queue <- notification{method, params}:
	default:
	}
}

// changes returns the list changes that lead to now, once.
func (f feed) changes(now gateway.Stamps) (methods []string) {
	f.seen.Lock()
	defer f.seen.Unlock()
	if before := f.seen.stamps; before != nil {
		for method, changed := range map[string]bool{
			wire.ToolsChanged: before.Tools != now.Tools, wire.PromptsChanged: before.Prompts != now.Prompts,
			wire.ResourcesChanged: before.Resources != now.Resources,
		} {
			if changed {
				methods = append(methods, method)
			}
		}
	}
	f.seen.stamps = &now
	return methods
}

// pump sends a feed, and the session's list changes, until either side ends.
func (h *Handler) pump(ctx context.Context, out *outlet, session *gateway.Session, f feed, send func(notification)) {
	changed, stop := h.gateway.WatchOffers()
	defer stop()
	keepAlive := time.NewTicker(keepAliveEvery)
	defer keepAlive.Stop()
	for {
		for _, method := range f.changes(h.gateway.Stamps(session)) {
			send(notification{method: method})
		}
		select {
		case <-changed:
		case n := <-f.queue:
			send(n)
		case <-keepAlive.C:
			out.keepAlive()
		case <-ctx.Done():
			return
		case <-session.Done():
			return
		case <-h.open.Done():
			return
		}
	}
}

// serveSession serves GET and DELETE for a legacy client.
func (h *Handler) serveSession(out *outlet, r *http.Request, session *gateway.Session) {
	id := r.Header.Get(wire.SessionHeader)
	switch c := h.findClient(session, id); {
	case id == "":
		out.refuse(http.StatusBadRequest, "Give the Mcp-Session-Id to end.")
	case c == nil:
		out.reply(nil, errNoSession, http.StatusNotFound)
	case r.Method == http.MethodDelete:
		if err := h.act(r.Context(), c, clientAct{Method: http.MethodDelete}); err != nil {
			out.unavailable(err)
			return
		}
		out.w.WriteHeader(http.StatusNoContent)
	default:
		c.feed.changesFromNow(h.gateway, session)
		h.streamTo(r.Context(), out, c, func() bool {
			h.gatherSubscriptions(r.Context(), c)
			return out.keepAlive()
		})
	}
}

// changesFromNow starts the comparison of lists, unless it is under way.
func (f feed) changesFromNow(g *gateway.Gateway, session *gateway.Session) {
	now := g.Stamps(session)
	f.seen.Lock()
	defer f.seen.Unlock()
	if f.seen.stamps == nil {
		f.seen.stamps = &now
	}
}

// streamTo serves a legacy client's stream, which begin opens once it counts as here.
func (h *Handler) streamTo(ctx context.Context, out *outlet, c *client, begin func() bool) {
	c.streams.Add(1)
	defer c.streams.Add(-1)
	defer c.touch()
	if !begin() {
		out.refuse(http.StatusNotAcceptable, "A GET must accept text/event-stream.")
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	h.pump(ctx, out, c.session, c.feed, func(n notification) { out.emit(wire.Request(nil, n.method, n.params)) })
}

// listen serves a modern client's subscriptions/listen.
func (r *request) listen(ctx context.Context) {
	var asked mcp.NotificationSubscriptions
	if err := json.Unmarshal(r.Params.Get("notifications"), &asked); err != nil {
		r.send(wire.Fail(jsonrpc.CodeInvalidParams, "notifications must say what to listen for"))
		return
	} else if len(asked.ResourceSubscriptions) > maxSubscriptions {
		r.send(errTooManySubscriptions)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g, f, granted := r.handler.gateway, newFeed(), asked
	granted.ResourceSubscriptions = nil
	for _, uri := range asked.ResourceSubscriptions {
		if g.Subscribe(ctx, ctx, r.session, uri, func(params wire.Object) { f.post(wire.ResourceUpdated, params) }).Error == nil {
			granted.ResourceSubscriptions = append(granted.ResourceSubscriptions, uri)
		}
	}
	tagged := func(params wire.Object) wire.Object {
		return params.With("_meta", params.Open("_meta").With(mcp.MetaKeySubscriptionID, r.ID).Raw())
	}
	f.changesFromNow(g, r.session)
	if !r.out.emit(wire.Request(nil, wire.Acknowledged, tagged(wire.Object{{Name: "notifications", Value: wire.Encode(granted)}}))) {
		r.out.refuse(http.StatusNotAcceptable, "subscriptions/listen must accept text/event-stream.")
		return
	}
	heard := map[string]bool{
		wire.ToolsChanged: asked.ToolsListChanged, wire.PromptsChanged: asked.PromptsListChanged,
		wire.ResourcesChanged: asked.ResourcesListChanged, wire.ResourceUpdated: true,
	}
	r.handler.pump(ctx, r.out, r.session, f, func(n notification) {
		if heard[n.method] {
			r.out.emit(wire.Request(nil, n.method, tagged(n.params)))
		}
	})
	r.out.reply(r.ID, wire.Result(tagged(wire.Object{{Name: "resultType", Value: wire.Quote("complete")}})), http.StatusOK)
}
