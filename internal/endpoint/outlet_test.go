package endpoint

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/internal/wire"
)

func TestALongCallShowsThatItLives(t *testing.T) {
	for accept, beats := range map[string]int{streamType: 3, jsonType: 0} {
		synctest.Test(t, func(t *testing.T) {
			w := httptest.NewRecorder()
			out := &outlet{w: w, accept: accept}
			heartbeat := out.heartbeat(keepAliveEvery)
			time.Sleep(70 * time.Second)
			heartbeat.Stop()
			out.reply(wire.Raw("1"), wire.Result(wire.Object{}), http.StatusOK)
			if body := w.Body.String(); strings.Count(body, ":\n\n") != beats || !strings.Contains(body, `"result":{}`) {
				t.Errorf("a client that accepts %s got %q", accept, body)
			}
		})
	}
}

func BenchmarkHeartbeat(b *testing.B) {
	for out := (&outlet{}); b.Loop(); {
		out.heartbeat(keepAliveEvery).Stop()
	}
}
