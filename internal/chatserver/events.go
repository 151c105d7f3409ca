package chatserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
)

type cursor struct {
	After      int64  `json:"after_cursor,omitempty" jsonschema:"the last next_cursor; by default, when this server started"`
	SessionKey string `json:"session_key,omitempty" jsonschema:"only this conversation's events"`
}

func (s *server) events(ctx context.Context, from cursor, limit, waitMs int) (any, error) {
	route := fmt.Sprintf("/chat-events?after=%d&session=%s&limit=%d&waitMs=%d", cmp.Or(from.After, s.start), url.QueryEscape(from.SessionKey), limit, waitMs)
	return s.api(ctx, http.MethodGet, route, nil)
}

type pollArguments struct {
	cursor
	Limit int `json:"limit,omitempty" jsonschema:"20 by default, 200 at most"`
}

func (s *server) poll(ctx context.Context, in pollArguments) (any, error) {
	limit, err := bounded("limit", in.Limit, 20, 200)
	if err != nil {
		return nil, err
	}
	return s.events(ctx, in.cursor, limit, 0)
}

type waitArguments struct {
	cursor
	TimeoutMs int `json:"timeout_ms,omitempty" jsonschema:"30000 by default, 300000 at most"`
}

func (s *server) wait(ctx context.Context, in waitArguments) (any, error) {
	timeout, err := bounded("timeout_ms", in.TimeoutMs, 30_000, 300_000)
	if err != nil {
		return nil, err
	}
	return s.events(ctx, in.cursor, 20, timeout)
}
