package endpoint

import (
	"crypto/rand"
	"net/http"
	"time"

	"mcpconsole/internal/gateway"
)

// streamParam names the stream that a POST's answers go to, on the HTTP+SSE
// transport of 2024-11-05.
const streamParam = "stream"

// serveSSE opens that transport, which a GET with no Mcp-Session-Id asks for.
func (h *Handler) serveSSE(out *outlet, r *http.Request, session *gateway.Session) {
	c, id := newClient(h.life, session, &hello{}), rand.Text()
	defer c.end()
	c.sse = out
	h.clients.add(id, c)
	if !out.event("endpoint", []byte(r.URL.Path+"?"+streamParam+"="+id)) {
		out.refuse(http.StatusNotAcceptable, "A GET must accept text/event-stream.")
		return
	}
	h.streamTo(r.Context(), out, c)
	// The answers to the calls in flight have no other way out.
	for h.draining() && !c.idle() {
		time.Sleep(drainPoll)
	}
	out.end()
}

func (h *Handler) postSSE(in inbound, stream string, body []byte) {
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
