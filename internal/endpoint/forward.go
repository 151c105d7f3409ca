package endpoint

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/cluster"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

// newHandle names something that only this replica can hold: a parked call, or a stream of the old SSE transport.
func (h *Handler) newHandle() string { return h.gateway.Cluster().ID() + "." + rand.Text() }

// forwarded is a POST on its way to the replica that its handle names.
type forwarded struct {
	From, Key, Session string
	Header             http.Header
	Stream             string
	Body               []byte
}

// responsePart is what that replica has written since its last flush. The first part has the status.
type responsePart struct {
	Key    string
	Status int
	Header http.Header
	Body   []byte
}

// forward has another replica answer, if the handle is of one that is still there.
func (in inbound) forward(ctx context.Context, handle string, post forwarded) bool {
	c := in.handler.gateway.Cluster()
	holder, _, _ := strings.Cut(handle, ".")
	if !slices.ContainsFunc(c.Peers(), func(p cluster.Peer) bool { return p.ID == holder }) {
		return false
	}
	post.From, post.Key, post.Session, post.Header = c.ID(), rand.Text(), in.session.ID, in.header.Clone()
	post.Header.Del("Authorization")
	in.handler.others.awaiting.Store(post.Key, in.out)
	defer in.handler.others.awaiting.Delete(post.Key)
	if _, err := in.handler.others.forward.Ask(ctx, holder, post); err != nil {
		in.out.reply(wire.Open(post.Body).Get("id"), wire.Fail(jsonrpc.CodeInternalError,
			"%s If the request had reached a server, its outcome is unknown.", fault.From(err).Message), http.StatusOK)
	}
	in.out.end()
	return true
}

func (h *Handler) takePart(_ context.Context, part responsePart) (struct{}, error) {
	if out, waiting := h.others.awaiting.Load(part.Key); waiting {
		out.(*outlet).pass(part)
	}
	return struct{}{}, nil
}

// pass writes a part of another replica's response.
func (o *outlet) pass(part responsePart) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished {
		return
	}
	if part.Status != 0 {
		for name, values := range part.Header {
			o.w.Header()[name] = values
		}
		o.w.WriteHeader(part.Status)
		o.streaming = part.Header.Get("Content-Type") == streamType
	}
	o.flush(part.Body)
	o.finished = !o.streaming
}

func (h *Handler) serveForwarded(ctx context.Context, post forwarded) (struct{}, error) {
	w := &farResponse{part: responsePart{Key: post.Key, Status: http.StatusOK, Header: http.Header{}}}
	w.send = func(part responsePart) error {
		_, err := h.others.write.Ask(ctx, post.From, part)
		return err
	}
	in := inbound{handler: h, header: post.Header, out: &outlet{w: w, accept: post.Header.Get("Accept")}}
	// That the other replica was current says nothing of this one.
	if err := h.gateway.Cluster().Current(ctx); err != nil {
		in.out.unavailable(err)
	} else if in.session = h.gateway.SessionByID(post.Session); in.session == nil {
		in.out.unauthorized(true)
	} else if post.Stream != "" {
		h.postSSE(ctx, in, post.Stream, post.Body)
	} else {
		in.serve(ctx, post.Body)
	}
	in.out.end()
	return struct{}{}, w.FlushError()
}

// farResponse is the response to a forwarded request. Its outlet orders its use.
type farResponse struct {
	part responsePart
	send func(responsePart) error
	err  error
}

func (w *farResponse) Header() http.Header    { return w.part.Header }
func (w *farResponse) WriteHeader(status int) { w.part.Status = status }

func (w *farResponse) Write(data []byte) (int, error) {
	w.part.Body = append(w.part.Body, data...)
	return len(data), w.err
}

// FlushError is what http.ResponseController calls. After one failure nothing more is sent.
func (w *farResponse) FlushError() error {
	if w.err == nil && (w.part.Status != 0 || len(w.part.Body) > 0) {
		w.err = w.send(w.part)
	}
	w.part.Status, w.part.Body = 0, nil
	return w.err
}
