// Package endpoint serves /mcp to clients of every MCP revision. It reads only
// the envelope of a request, and leaves every decision to the gateway.
package endpoint

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/bearer"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// Handler is safe for concurrent use.
type Handler struct {
	gateway *gateway.Gateway
	clients clientTable
	parked  sync.Map
	others  others
	// busy counts the requests being answered, streams aside.
	busy atomic.Int64

	// open ends when the console begins to stop, and life when it has drained.
	open, life    context.Context
	drain, finish context.CancelFunc
	workers       sync.WaitGroup
}

// New returns the handler for /mcp. Close it before the gateway.
func New(g *gateway.Gateway) *Handler {
	h := &Handler{gateway: g}
	h.life, h.finish = context.WithCancel(context.Background())
	h.open, h.drain = context.WithCancel(h.life)
	h.joinReplicas(g.Cluster())
	h.workers.Go(func() { h.clients.expire(h.life) })
	return h
}

// Close refuses new requests, and ends the streams and the calls that wait for a
// client's answer. Other calls get until ctx ends to finish.
func (h *Handler) Close(ctx context.Context) {
	h.drain()
	for h.busy.Load() > 0 && ctx.Err() == nil {
		time.Sleep(drainPoll)
	}
	h.finish()
	h.workers.Wait()
}

const drainPoll = 10 * time.Millisecond

func (h *Handler) draining() bool { return h.open.Err() != nil }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := newOutlet(w, r)
	if err := h.gateway.Cluster().Current(r.Context()); err != nil {
		out.unavailable(err)
		return
	}
	token := bearer.Token(r.Header)
	var session *gateway.Session
	if token != "" {
		session = h.gateway.Authenticate(token)
	}
	switch {
	case session == nil:
		out.unauthorized(token != "")
	case r.Method == http.MethodPost:
		h.post(out, r, session)
	case r.Method != http.MethodGet && r.Method != http.MethodDelete || r.Header.Get(wire.VersionHeader) >= wire.Modern:
		w.Header().Set("Allow", "POST")
		out.refuse(http.StatusMethodNotAllowed, "Send MCP messages by POST.")
	case r.Header.Get(wire.VersionHeader) != "" && !slices.Contains(revisions, r.Header.Get(wire.VersionHeader)):
		out.reply(nil, unsupported(r.Header.Get(wire.VersionHeader)), http.StatusBadRequest)
	case r.Method == http.MethodGet && r.Header.Get(wire.SessionHeader) == "":
		h.serveSSE(out, r, session)
	default:
		h.serveSession(out, r, session)
	}
}

func (h *Handler) post(out *outlet, r *http.Request, session *gateway.Session) {
	if contentType := r.Header.Get("Content-Type"); contentType != jsonType {
		if kind, _, _ := mime.ParseMediaType(contentType); kind != jsonType {
			out.refuse(http.StatusUnsupportedMediaType, "The Content-Type must be application/json.")
			return
		}
	}
	body, err := wire.ReadAll(r.Body, r.ContentLength, h.gateway.Limits().MessageBytes)
	if _, tooLong := errors.AsType[*wire.TooLongError](err); tooLong {
		out.refuse(http.StatusRequestEntityTooLarge, "Nothing was sent on: "+err.Error())
		return
	} else if err != nil {
		out.refuse(http.StatusBadRequest, "The request could not be read.")
		return
	}
	in := inbound{handler: h, session: session, header: r.Header, out: out, clientID: r.Header.Get(wire.SessionHeader)}
	if r.URL.RawQuery != "" && r.URL.Query().Has(streamParam) {
		h.postSSE(r.Context(), in, r.URL.Query().Get(streamParam), body)
		return
	}
	in.serve(r.Context(), body)
	out.end()
}

// inbound is one POST, with where its answers go.
type inbound struct {
	handler *Handler
	session *gateway.Session
	header  http.Header
	out     *outlet
	// clientID is the Mcp-Session-Id, and client is set beforehand on the old SSE transport.
	clientID string
	client   *client
}

func (in inbound) serve(ctx context.Context, body []byte) {
	if wire.Raw(body).Kind() != '[' {
		in.serveMessage(ctx, body)
		return
	}
	batch := wire.Elements(body)
	if len(batch) == 0 || len(batch) > wire.MaxBatch || in.header.Get(wire.VersionHeader) > wire.LastBatching {
		in.out.refuse(http.StatusBadRequest, "A batch needs MCP 2025-03-26 or older, and from 1 to 100 valid messages.")
		return
	}
	in.out.collect()
	var messages sync.WaitGroup
	for _, message := range batch {
		messages.Go(func() { in.serveMessage(ctx, message) })
	}
	messages.Wait()
}

func (in inbound) serveMessage(ctx context.Context, data []byte) {
	m, err := wire.ParseStrict(data)
	switch {
	case errors.Is(err, wire.ErrEnvelope):
		in.out.reply(m.ID, wire.Fail(jsonrpc.CodeInvalidRequest, "Invalid request: %v", err), http.StatusBadRequest)
		return
	case err != nil:
		in.out.reply(nil, wire.Fail(jsonrpc.CodeParseError, "Parse error: %v", err), http.StatusBadRequest)
		return
	}
	r := &request{inbound: in, Message: m, meta: m.Params.Open("_meta")}
	if refusal, status := r.admit(); refusal.Error != nil {
		in.out.reply(m.ID, refusal, status)
	} else if m.ID == nil || m.IsReply() {
		r.hear(ctx)
	} else {
		r.answer(ctx)
	}
}
