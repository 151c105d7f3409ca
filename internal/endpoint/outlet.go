package endpoint

import (
	"bytes"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/bearer"
	"mcpconsole/internal/wire"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
	// writeTimeout frees a call from a client that has stopped reading its stream.
	writeTimeout = time.Minute
)

var (
	jsonHeader = []string{jsonType}
	closeBrace = []byte("}")
)

// outlet is one HTTP response. It is plain JSON unless something has to go out
// before the reply, which makes it an event stream. It is safe for concurrent use.
type outlet struct {
	w      http.ResponseWriter
	accept string

	mu        sync.Mutex
	streaming bool
	// finished is set once nothing more may be written.
	finished bool
	// batch collects replies, if it is not nil.
	batch []wire.Raw
	// batchStatus is the lowest status of those replies, so that a batch fails as a whole only if all of it does.
	batchStatus int
}

func newOutlet(w http.ResponseWriter, r *http.Request) *outlet {
	return &outlet{w: w, accept: r.Header.Get("Accept")}
}

func (o *outlet) setHeader(name, value string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.streaming && !o.finished {
		o.w.Header().Set(name, value)
	}
}

// collect makes the replies go out together, as the answer to a batch.
func (o *outlet) collect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.batch, o.batchStatus = []wire.Raw{}, math.MaxInt
}

func (o *outlet) refuse(status int, message string) {
	o.reply(nil, wire.Fail(jsonrpc.CodeInvalidRequest, "%s", message), status)
}

func (o *outlet) unauthorized(tokenSent bool) {
	o.setHeader("WWW-Authenticate", bearer.Challenge(tokenSent))
	problem := "Send a session token in the header `Authorization: Bearer mcc_…`."
	if tokenSent {
		problem = "That is not a session token in force: it is mistyped, revoked or of another kind, or its owner is disabled."
	}
	o.refuse(http.StatusUnauthorized, problem+" Make one under Connect a client, or with `console session create NAME`.")
}

// unavailable answers a request that was not acted on, and may be made again.
func (o *outlet) unavailable(err error) {
	o.setHeader("Retry-After", "1")
	o.reply(nil, wire.Fail(jsonrpc.CodeInternalError, "%v", err), http.StatusServiceUnavailable)
}

func (o *outlet) reply(id wire.Raw, reply wire.Reply, status int) {
	head, payload := wire.ResponseHead(make([]byte, 0, 64), id, reply)
	o.send(status, head, payload, closeBrace)
}

// replyWith puts members, each followed by a comma, before those of a result without copying it.
func (o *outlet) replyWith(id wire.Raw, reply wire.Reply, members []byte) {
	head, payload := wire.ResponseHead(make([]byte, 0, 128), id, reply)
	if len(members) > 0 && reply.Fields != nil {
		if len(reply.Fields) == 0 {
			members = members[:len(members)-1]
		}
		head, payload = append(append(head, '{'), members...), payload[1:]
	}
	o.send(http.StatusOK, head, payload, closeBrace)
}

func (o *outlet) send(status int, parts ...[]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.finished:
	case o.streaming:
		o.writeEvent("message", parts...)
	case o.batch != nil:
		o.batch, o.batchStatus = append(o.batch, bytes.Join(parts, nil)), min(o.batchStatus, status)
	default:
		o.writeJSON(status, parts...)
	}
}

func (o *outlet) writeJSON(status int, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	header := o.w.Header()
	header["Content-Type"], header["Content-Length"] = jsonHeader, []string{strconv.Itoa(size)}
	o.w.WriteHeader(status)
	for _, part := range parts {
		_, _ = o.w.Write(part) // a client that has gone cancels the request's context
	}
	o.finished = true
}

// emit sends a message ahead of the reply, and reports whether it could.
func (o *outlet) emit(message []byte) bool { return o.event("message", message) }

func (o *outlet) event(name string, data []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.startStream() {
		return false
	}
	o.writeEvent(name, data)
	return true
}

// keepAlive opens the event stream or shows that it lives, and reports whether the client takes one.
func (o *outlet) keepAlive() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.startStream() {
		return false
	}
	o.flush([]byte(":\n\n"))
	return true
}

// heartbeat keeps a proxy from taking a long call for a dead one. Stop it when the call has ended.
func (o *outlet) heartbeat(every time.Duration) *time.Timer {
	o.mu.Lock()
	defer o.mu.Unlock()
	var timer *time.Timer
	timer = time.AfterFunc(every, func() {
		if o.keepAlive() {
			timer.Reset(every)
		}
	})
	return timer
}

func (o *outlet) startStream() bool {
	if o.streaming || o.finished {
		return !o.finished
	}
	if o.accept != "" && !strings.Contains(o.accept, streamType) && !strings.Contains(o.accept, "*/*") {
		return false
	}
	header := o.w.Header()
	header.Set("Content-Type", streamType)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no")
	o.streaming = true
	for _, reply := range o.batch {
		o.writeEvent("message", reply)
	}
	return true
}

func (o *outlet) writeEvent(name string, parts ...[]byte) {
	frame := [][]byte{[]byte("event: " + name + "\ndata: ")}
	for _, part := range parts {
		if bytes.ContainsAny(part, "\r\n") {
			part = wire.Flatten(bytes.Clone(part))
		}
		frame = append(frame, part)
	}
	o.flush(append(frame, []byte("\n\n"))...)
}

// flush leaves errors aside: a failed write cancels the request's context.
func (o *outlet) flush(parts ...[]byte) {
	control := http.NewResponseController(o.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	for _, part := range parts {
		_, _ = o.w.Write(part)
	}
	_ = control.Flush()
	_ = control.SetWriteDeadline(time.Time{})
}

// end completes the response. With nothing to say, that is 202 Accepted.
func (o *outlet) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.finished || o.streaming:
	case len(o.batch) > 0:
		o.writeJSON(o.batchStatus, wire.Array(o.batch))
	default:
		o.w.WriteHeader(http.StatusAccepted)
	}
	o.finished = true
}
