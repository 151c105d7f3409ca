package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"mcpconsole/internal/wire"
)

const (
	streamBuffer = 4 << 10
	// maxResumes bounds the reopenings of a stream that bring nothing new.
	maxResumes = 5
)

// position is where an event stream left off.
type position struct {
	lastID string
	retry  time.Duration
}

// readEvents passes on a stream's messages until it ends. after, if set, runs
// before the reply to origin is delivered.
func (l *httpLink) readEvents(body io.ReadCloser, origin *exchange, at *position, after func()) {
	defer body.Close()
	in := wire.NewEventReader(body, streamBuffer, 0).Following(l.conn.maxMessage)
	if origin != nil {
		l.conn.beforeReply(origin, after)
	}
	for {
		name, data, err := in.Event()
		at.lastID, at.retry = cmp.Or(in.LastID, at.lastID), cmp.Or(in.Retry, at.retry)
		switch tooLong, skipped := errors.AsType[*wire.TooLongError](err); {
		case skipped:
			l.conn.unreadable(tooLong.Edges, err, origin)
		case err != nil:
			return
		case name == "endpoint" && origin != nil:
			l.conn.abort(origin, failf(ActionEdit, "Set its transport to sse.", "The server speaks the older SSE transport"))
			return
		case !l.conn.receive(data, origin):
			l.conn.malformed(data, origin)
		}
	}
}

// readAnswer reads the stream that answers one request. If the stream breaks
// and has event ids, it is resumed; the request itself is never sent again.
func (l *httpLink) readAnswer(ctx context.Context, response *http.Response, ex *exchange, answered func()) {
	var at position
	for idle := 0; idle < maxResumes; idle++ {
		before := at.lastID
		if l.readEvents(response.Body, ex, &at, answered); l.conn.answered(ex) {
			return
		}
		if at.lastID != before {
			idle = 0
		}
		if at.lastID == "" || l.conn.modern() || !sleep(ctx, cmp.Or(at.retry, 250*time.Millisecond)) {
			break
		}
		var err error
		if response, err = l.openStream(ctx, at.lastID); err != nil {
			break
		}
	}
	_ = closeBody(response)
	l.conn.abort(ex, failf(ActionReconnect, remedyReconnect, "The server closed its stream before it answered").sent())
}

func closeBody(response *http.Response) error {
	if response == nil {
		return nil
	}
	return response.Body.Close()
}

var errNoStream = errors.New("the server offers no stream")

func (l *httpLink) openStream(ctx context.Context, lastID string) (*http.Response, error) {
	request := l.request(ctx, http.MethodGet, l.conn.protocol(), nil)
	if lastID != "" {
		request.Header.Set("Last-Event-ID", lastID)
	}
	response, err := l.http.do(request)
	if err != nil || isEventStream(response) {
		return response, err
	}
	_ = response.Body.Close()
	if response.StatusCode == http.StatusMethodNotAllowed {
		return nil, errNoStream
	}
	return nil, statusFailure(response, nil, l.conn.spec)
}

// listen holds the optional GET stream. Trouble here never touches calls: at
// most it prompts a health check. tried is called after each attempt to open it.
func (l *httpLink) listen(tried func()) {
	var at position
	for failures := 0; ; failures++ {
		opened := time.Now()
		response, err := l.openStream(l.conn.ctx, at.lastID)
		tried()
		switch {
		case errors.Is(err, errNoStream):
			return
		case err != nil:
			at.lastID = ""
		default:
			l.readEvents(response.Body, nil, &at, nil)
			l.conn.suspect()
		}
		if time.Since(opened) > stableAfter {
			failures = 0
		}
		if !sleep(l.conn.ctx, max(at.retry, Backoff(failures))) {
			return
		}
	}
}

func readFailure(err error, host string) *Failure {
	if _, tooLong := errors.AsType[*wire.TooLongError](err); tooLong {
		return unreadableReply(err)
	}
	return networkFailure(err, host).sent()
}
