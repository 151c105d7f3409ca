package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mcpconsole/internal/oauth"
	"mcpconsole/internal/wire"
)

// sseLink speaks the HTTP+SSE transport of 2024-11-05: one stream for all that
// the server says, and an endpoint for all that it is told.
type sseLink struct {
	conn     *conn
	http     *httpClient
	endpoint *url.URL
}

func openSSE(ctx context.Context, c *conn, client *httpClient) (*sseLink, error) {
	defer context.AfterFunc(ctx, func() { c.fail(asFailure(context.Cause(ctx))) })()
	response, err := client.do(client.request(c.ctx, http.MethodGet, client.url, nil))
	if err != nil {
		return nil, err
	}
	l := &sseLink{conn: c, http: client}
	in := wire.NewEventReader(response.Body, streamBuffer, 0).Following(c.maxMessage)
	if !isEventStream(response) {
		err = statusFailure(response, excerpt(response), c.spec)
	} else {
		l.endpoint, err = readEndpoint(in, client.url)
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	c.spawn(func() {
		defer response.Body.Close()
		l.read(in)
	})
	return l, nil
}

func readEndpoint(in *wire.Reader, base *url.URL) (*url.URL, error) {
	for {
		name, data, err := in.Event()
		if err != nil {
			return nil, failf(ActionEdit, remedyURL, "The SSE stream ended before it named its endpoint")
		}
		if name != "endpoint" {
			continue
		}
		endpoint, err := base.Parse(strings.TrimSpace(string(data)))
		if err != nil || !oauth.SameOrigin(endpoint, base) {
			return nil, failf(ActionEdit, remedyURL, "The SSE stream names an endpoint on another origin, where the console sends nothing")
		}
		return endpoint, nil
	}
}

func (l *sseLink) read(in *wire.Reader) {
	for {
		_, data, err := in.Event()
		if tooLong, ok := errors.AsType[*wire.TooLongError](err); ok {
			l.conn.unreadable(tooLong.Edges, err, nil)
		} else if err != nil {
			l.conn.fail(failf(ActionReconnect, remedyReconnect, "The server's SSE stream ended"))
			return
		} else if !l.conn.receive(data, nil) {
			l.conn.malformed(data, nil)
		}
	}
}

func (l *sseLink) send(ctx context.Context, m *outgoing) error {
	request := l.http.request(ctx, http.MethodPost, l.endpoint, m.data)
	if m.version != "" {
		request.Header.Set(wire.VersionHeader, m.version)
	}
	response, err := l.http.do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return errSessionLost
	case response.StatusCode >= http.StatusMultipleChoices:
		return statusFailure(response, excerpt(response), l.conn.spec)
	}
	_, _ = io.CopyN(io.Discard, response.Body, 1<<10) // so that the connection is used again
	return nil
}

func (l *sseLink) ready() {}

func (l *sseLink) close() { l.http.transport.CloseIdleConnections() }
