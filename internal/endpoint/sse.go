package endpoint

import (
	"context"
	"net/http"
	"time"

	"mcpconsole/internal/gateway"
)

// streamParam names the stream that a POST's answers go to, on the HTTP+SSE
// transport of 2024-11-05.
const streamParam = "stream"

// serveSSE opens that transport, which a GET with no Mcp-Session-Id asks for.
func (h *Handler) serveSSE(out *outlet, r *http.Request, session *gateway.Session) {
	c := h.newClient(session, h.newHandle(), &hello{})
	defer c.end()
	c.sse = out
	h.clients.add(c)
	defer h.clients.remove(c) // its id is of no use without this stream
	h.streamTo(r.Context(), out, c, func() bool { return out.event("endpoint", []byte(r.URL.Path+"?"+streamParam+"="+c.id)) })
	// The answers to the calls in flight have no other way out.
	for h.draining() && !c.idle() {
		time.Sleep(drainPoll)
	}
	out.end()
}

func (h *Handler) postSSE(ctx context.Context, in inbound, stream string, body []byte) {
	if in.forward(ctx, stream, forwarded{Stream: stream, Body: body}) {
		return
	}
	c := h.clients.get(in.session, stream)
	if c == nil || c.sse == nil || c.life.Err() != nil {
		in.out.refuse(http.StatusNotFound, "That stream has ended. Open a new one.")
		return
	}
	accepted := in.out
	in.client, in.out, in.header = c, c.sse, in.header.Clone()
	go in.serve(c.life, body)
	accepted.end()
}
