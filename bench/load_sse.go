package main

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"mcpconsole/internal/wire"
)

// events is the stream on which a gateway that speaks only the old HTTP+SSE transport replies.
type events struct {
	*wire.Reader
	io.Closer
}

// openEvents returns the stream, and where requests are to be posted.
func openEvents(s *side, address *url.URL) (*events, *url.URL, error) {
	request, err := http.NewRequest(http.MethodGet, s.url, nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := (&http.Client{Timeout: longestRound}).Do(request)
	if err != nil {
		return nil, nil, err
	}
	e := &events{wire.NewEventReader(response.Body, 64<<10, 1<<30), response.Body}
	_, named, err := e.Event()
	endpoint, parseErr := address.Parse(string(named))
	return e, endpoint, errors.Join(err, parseErr)
}

// reply skips notifications.
func (e *events) reply() ([]byte, error) {
	for {
		_, data, err := e.Event()
		if m, _ := wire.Parse(data); err != nil || m.IsReply() {
			return data, err
		}
	}
}
