package cluster

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/store"
)

func TestLimitsOfALease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Options{})
		c.channel = &store.Channel{} // on which nothing is ever heard again
		c.current.Store(int64(c.now()))
		time.Sleep(time.Second - time.Millisecond)
		if !c.IsCurrent() {
			t.Fatal("the lease ended early")
		}
		time.Sleep(time.Millisecond)
		// The first wait ends 3 s after the last sign of the database.
		for _, want := range []time.Duration{2 * time.Second, 250 * time.Millisecond} {
			began := time.Now()
			if err := c.Current(t.Context()); !errors.Is(err, ErrStale) || time.Since(began) != want {
				t.Fatalf("got %v after %s, want %s", err, time.Since(began), want)
			}
		}
	})
}

func TestLimitOfAReplicasSilence(t *testing.T) {
	a, _, _ := pair(t)
	for quiet, stays := range map[time.Duration]bool{5 * time.Second: true, 5*time.Second + time.Millisecond: false} {
		// This one only watches, with a clock that the test sets, for a replica that is still connected.
		c := New(Options{Changed: func() {}})
		c.channel, c.listening = a.channel, true
		c.heard = c.meet(a.id, 0).heard.Add(quiet).Sub(c.began)
		if c.dropSilent(); (len(c.Peers()) == 1) != stays {
			t.Errorf("after %s the peers are %v", quiet, c.Peers())
		}
	}
}
