package endpoint

import (
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// pipedResponse writes straight to a connection.
type pipedResponse struct{ net.Conn }

func (pipedResponse) Header() http.Header { return http.Header{} }
func (pipedResponse) WriteHeader(int)     {}

func TestLimitOfTheTimeToReadAMessage(t *testing.T) {
	for late, arrives := range map[time.Duration]bool{time.Minute - time.Millisecond: true, time.Minute + time.Millisecond: false} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			go func() {
				(&outlet{w: pipedResponse{near}}).flush([]byte("x"))
				_ = near.Close()
			}()
			time.Sleep(late)
			if _, err := far.Read(make([]byte, 1)); (err == nil) != arrives {
				t.Errorf("after %s: %v", late, err)
			}
		})
	}
}

func TestLimitOfWhatASlowStreamIsOwed(t *testing.T) {
	f := newFeed()
	for posted := 1; posted <= 257; posted++ {
		if f.post("notifications/message", nil); len(f.queue) != min(posted, 256) {
			t.Fatalf("%d of %d are kept", len(f.queue), posted)
		}
	}
}
