package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"testing"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

func TestLargeMessagesArriveWholeSideBySide(t *testing.T) {
	a, b, _ := pair(t)
	var asking sync.WaitGroup
	for _, size := range []int{0, 1, 220, 10_000, 40_000} {
		asking.Go(func() {
			text := "\x00\xff" + strings.Repeat(rand.Text(), size)
			if reply, err := a.echo.Ask(t.Context(), b.id, text); err != nil || reply != text {
				t.Errorf("%d bytes came back as %d: %v", len(text), len(reply), err)
			}
		})
	}
	asking.Wait()
}

func TestAWithdrawnRequestEndsItsWork(t *testing.T) {
	a, b, _ := pair(t)
	ctx, withdraw := context.WithCancel(t.Context())
	failed := a.askHang(ctx, t, b)
	withdraw()
	if err := received(t, "the asker", failed); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	received(t, "the work to end", b.ended)
}

func TestARequestFailsOnceWhenEitherSideGoes(t *testing.T) {
	a, b, db := pair(t)
	for _, deaf := range []*replica{a, b} {
		failed := a.askHang(t.Context(), t, b)
		deaf.deafen(t, db)
		if received(t, "the asker", failed) == nil {
			t.Fatal("a request that was cut off succeeded")
		}
		received(t, "the work to end", b.ended)
		eventually(t, "they have met again", func() bool {
			return a.hasHeard(b) && b.hasHeard(a) && a.hearAll(t.Context()) == nil && b.hearAll(t.Context()) == nil && a.hearAll(t.Context()) == nil
		})
	}
	failed := a.askHang(t.Context(), t, b)
	b.Close()
	if err := received(t, "the asker", failed); !fault.Is(err, fault.Unavailable) || len(b.begun) > 0 {
		t.Fatal("a request did not fail as unavailable, or was repeated:", err)
	}
	eventually(t, "the goodbye is heard", func() bool { return len(a.Peers()) == 0 })
	if _, err := a.echo.Ask(t.Context(), b.id, "late"); !errors.Is(err, ErrGone) {
		t.Fatal(err)
	}
}

// byHand has a replica listen, but send no beat and serve nothing unless the test does it.
func byHand(t *testing.T, r *replica) *store.Listener {
	if r.channel == nil {
		r.channel = must(r.options.Store.OpenChannel(t.Context()))
	}
	listener := must(r.connect(t.Context()))
	t.Cleanup(listener.Close)
	return listener
}

func TestARequestFailsIfItsReplicaReconnectsBeforeItsFirstBeat(t *testing.T) {
	database := storetest.URL(t)
	a, b := unstarted(t, database), unstarted(t, database)
	listener := byHand(t, b)
	must(0, a.Start(t.Context()))
	failed := make(chan error, 1)
	go func() {
		_, err := a.echo.Ask(t.Context(), b.id, "lost")
		failed <- err
	}()
	for f := (frame{}); f.Kind != request; {
		f = must(decode[frame](must(listener.Next(t.Context())).Message))
	}
	listener.Close()
	b.deafened()
	byHand(t, b)
	b.workers.Go(b.keepBeating)
	if err := received(t, "the asker", failed); !errors.Is(err, ErrGone) {
		t.Fatal(err)
	}
}

func TestARequestThatOvertakesItsSendersBeatIsServed(t *testing.T) {
	database := storetest.URL(t)
	a, b := unstarted(t, database), unstarted(t, database)
	must(0, b.Start(t.Context()))
	listener := byHand(t, a)
	must(0, a.send(t.Context(), store.Everyone, frame{Kind: beat, Name: "replica", Connection: 1}))
	listener.Close()
	a.deafened()
	byHand(t, a)
	a.askHang(t.Context(), t, b)
	must(0, a.send(t.Context(), store.Everyone, frame{Kind: beat, Name: "replica", Connection: 2}))
	must(0, b.hearAll(t.Context()))
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.serving) != 1 || len(b.ended) > 0 {
		t.Fatal("the beat ended a request of its own connection")
	}
}

// Any role in the database may listen and notify.
func TestAForgedOrReplayedNotificationDoesNothing(t *testing.T) {
	a, b, db := pair(t)
	var address string
	must(0, db.QueryRow(t.Context(), `SELECT 'console_' || left(md5(current_schema()), 8) || '_' || $1`, b.id).Scan(&address))
	must(db.Exec(t.Context(), `LISTEN "`+address+`"`))
	must(a.echo.Ask(t.Context(), b.id, "once"))
	overheard := must(db.WaitForNotification(t.Context())).Payload
	for _, forged := range []string{overheard, overheard[:len(overheard)-8], "", "0 1 AAAA", "-1 -1 ?", "0 9 AAAA"} {
		must(db.Exec(t.Context(), `SELECT pg_notify($1, $2)`, address, forged))
	}
	must(a.echo.Ask(t.Context(), b.id, "next"))
	b.Close()
	if len(b.begun) != 2 {
		t.Fatalf("two requests were served %d times", len(b.begun))
	}
}
