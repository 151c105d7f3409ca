package upstream

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/wire"
)

// httpLink speaks Streamable HTTP.
type httpLink struct {
	conn    *conn
	http    *httpClient
	session atomic.Pointer[string]
}

var errSessionLost = failf(ActionReconnect, remedyReconnect, "The server no longer knows its session with the console").as(kindStale)

func (l *httpLink) request(ctx context.Context, method, version string, body []byte) *http.Request {
	request := l.http.request(ctx, method, l.http.url, body)
	if version != "" {
		request.Header[wire.VersionHeader] = []string{version}
	}
	if session := l.session.Load(); session != nil {
		request.Header[wire.SessionHeader] = []string{*session}
	}
	return request
}

func (l *httpLink) post(ctx context.Context, m *outgoing) (*http.Response, error) {
	request := l.request(ctx, http.MethodPost, m.version, m.data)
	if m.version >= wire.Modern && m.method != "" {
		wire.SetModernHeaders(request.Header, m.method, m.params, m.mirror)
	}
	return l.http.do(request)
}

func (l *httpLink) send(ctx context.Context, m *outgoing) error {
	// The request outlives its caller by a moment once it is answered, so that
	// its stream is read to the end and the TCP connection can be used again.
	requestCtx, abort := context.WithCancel(l.conn.ctx)
	detach := context.AfterFunc(ctx, abort)
	finish := func() { detach(); abort() }
	response, err := l.post(requestCtx, m)
	if err != nil {
		finish()
		return err
	}
	if session := response.Header.Get(wire.SessionHeader); session != "" && m.method == wire.Initialize {
		l.session.Store(&session)
	}
	if m.exchange != nil && isEventStream(response) {
		l.conn.spawn(func() {
			defer finish()
			l.readAnswer(requestCtx, response, m.exchange, func() {
				detach()
				time.AfterFunc(time.Second, abort)
			})
		})
		return nil
	}
	defer finish()
	defer response.Body.Close()
	return l.readBody(requestCtx, response, m)
}

func (l *httpLink) readBody(ctx context.Context, response *http.Response, m *outgoing) error {
	code := response.StatusCode
	if code >= http.StatusMultipleChoices {
		return l.refused(ctx, response, m)
	}
	if m.exchange == nil || code == http.StatusAccepted {
		return nil // after a 202 the answer may yet come on the GET stream
	}
	body, err := wire.ReadAll(response.Body, response.ContentLength, l.conn.maxMessage())
	if err != nil {
		return readFailure(err, l.http.url.Host)
	}
	if understood := l.conn.receive(body, m.exchange) || l.conn.malformed(body, m.exchange); !understood || !l.conn.answered(m.exchange) {
		return statusFailure(response, body, l.conn.spec)
	}
	return nil
}

// refused handles an HTTP error, which may still carry a JSON-RPC error to relay.
func (l *httpLink) refused(ctx context.Context, response *http.Response, m *outgoing) error {
	body := excerpt(response)
	if l.sessionLost(ctx, response, m) {
		return errSessionLost
	}
	f := statusFailure(response, body, l.conn.spec)
	if message, err := wire.Parse(body); err == nil && message.Code() != 0 && m.exchange != nil && f.State == Unreachable {
		if l.conn.protocol() != "" || !wire.IsNull(message.ID) || message.Code() == mcp.CodeUnsupportedProtocolVersion {
			if l.conn.deliver(m.exchange, message); response.StatusCode >= http.StatusInternalServerError && m.exchange.caller != nil {
				l.conn.suspect()
			}
			return nil
		}
	}
	return f
}

// sessionLost recognises the 404 of the specification, and the 400 or 410 that
// many servers send in its place. A call that ran can end in those too, so it counts
// only if a request that is known to work now gets the same.
func (l *httpLink) sessionLost(ctx context.Context, response *http.Response, m *outgoing) bool {
	status, proven := response.StatusCode, l.conn.proven.Load()
	if response.Request.Header[wire.SessionHeader] == nil || proven == nil ||
		status != http.StatusNotFound && status != http.StatusBadRequest && status != http.StatusGone {
		return false
	} else if m.method == *proven {
		return true
	}
	check, err := l.post(ctx, &outgoing{data: wire.Request(wire.Quote("session-check"), *proven, wire.Object{}), version: m.version})
	if err != nil {
		return false
	}
	defer check.Body.Close()
	return check.StatusCode == status
}

// ready gives the GET stream a moment to open. Some servers put a call's
// questions there, and drop those that they ask before it is open.
func (l *httpLink) ready() {
	if l.conn.modern() {
		return
	}
	opening, tried := context.WithTimeout(l.conn.ctx, time.Second)
	defer tried()
	l.conn.spawn(func() { l.listen(tried) })
	<-opening.Done()
}

func (l *httpLink) close() {
	defer l.http.transport.CloseIdleConnections()
	if l.session.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if response, err := l.http.do(l.request(ctx, http.MethodDelete, l.conn.protocol(), nil)); err == nil {
		_ = response.Body.Close()
	}
}
