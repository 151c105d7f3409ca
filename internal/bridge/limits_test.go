package bridge

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/internal/wire"
)

type answering struct{}

func (answering) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	_, _ = w.WriteString(`{"jsonrpc":"2.0","id":1,"result":{}}`)
	return w.Result(), nil
}

func TestLimitOfTheWaitForAConsole(t *testing.T) {
	for away, arrives := range map[time.Duration]bool{20*time.Second - time.Millisecond: true, 20*time.Second + time.Millisecond: false} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			c := newConsole(Options{Locate: func() string {
				return map[bool]string{true: "http://console.invalid"}[time.Since(began) >= away]
			}})
			c.http.Transport = answering{}
			reply, err := c.post(t.Context(), wire.Message{ID: wire.Raw("1"), Method: wire.Ping}, nil, nil)
			if (reply.Result != nil) != arrives || !arrives && !strings.Contains(err.Error(), "nothing was sent") || time.Since(began) != 20*time.Second {
				t.Errorf("away for %s: %v after %s", away, err, time.Since(began))
			}
		})
	}
}

type refusing struct{ requests *int }

func (r refusing) RoundTrip(*http.Request) (*http.Response, error) {
	*r.requests++
	return &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}, nil
}

func TestARefusedTokenIsTriedTwiceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		b := &bridge{console: newConsole(Options{Locate: func() string { return "http://console.invalid" }})}
		b.console.http.Transport = refusing{&requests}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute-time.Second)
		defer cancel()
		if b.holdStream(ctx); requests != 2 {
			t.Errorf("%d requests", requests)
		}
	})
}
