package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcpconsole/store/storetest"
)

func TestChangesTakeTurnsAndBindEveryReplica(t *testing.T) {
	a, b, _ := pair(t)
	const changes = 12
	var changing sync.WaitGroup
	for i := range changes {
		here, there := a, b
		if i%2 == 1 {
			here, there = b, a
		}
		changing.Go(func() {
			// The name comes from memory, so a change that began on an old count would repeat one.
			var count int64
			if err := here.Change(t.Context(), func(context.Context) error {
				count = here.nodes.Add(1)
				return here.options.Store.AddNode(t.Context(), fmt.Sprint("node-", count), fmt.Sprint("hash-", count))
			}); err != nil {
				t.Error(err)
			} else if there.IsCurrent() && there.nodes.Load() < count {
				t.Errorf("change %d was acknowledged, and the other replica decides without it", count)
			}
		})
	}
	changing.Wait()
	if stored := len(must(a.options.Store.Nodes(t.Context()))); stored != changes {
		t.Fatalf("%d of %d changes are stored", stored, changes)
	}
}

func TestWhatChangedWhileAReplicaWasDeafIsRead(t *testing.T) {
	r := unstarted(t, storetest.URL(t))
	byHand(t, r).Close()
	r.deafened()
	// A refresh that was about to begin when the connection was lost comes too early for what follows.
	must(0, r.refresh(t.Context()))
	must(0, r.options.Store.AddNode(t.Context(), "unheard", "hash"))
	listener := must(r.connect(t.Context()))
	r.workers.Go(func() { r.listen(listener) })
	r.workers.Go(r.keepBeating)
	r.workers.Go(r.keepCurrent)
	eventually(t, "it is current", r.IsCurrent)
	if r.nodes.Load() != 1 {
		t.Fatal("the replica decides without a change that it did not hear of")
	}
}

func TestAChangeOutwaitsAReplicaThatWasCutOffUnawares(t *testing.T) {
	database := storetest.URL(t)
	cutOff, r := unstarted(t, database), unstarted(t, database)
	byHand(t, cutOff).Close()
	eventually(t, "the database has let it go", func() bool { return len(must(cutOff.channel.Listeners(t.Context()))) == 0 })
	cutOff.current.Store(int64(cutOff.now()))
	must(0, r.Start(t.Context()))
	must(0, r.Change(t.Context(), func(ctx context.Context) error { return r.options.Store.AddNode(ctx, "unheard", "hash") }))
	if cutOff.IsCurrent() {
		t.Fatal("the change was acknowledged, and the other replica decides without it")
	}
}

func TestAStartThatHearsNothingPointsToThePooler(t *testing.T) {
	database := storetest.URL(t) + "&search_path=public,pg_catalog"
	must(connectTo(t, database).Exec(t.Context(), `CREATE FUNCTION pg_notify(text, text) RETURNS int LANGUAGE sql AS 'SELECT 1'`))
	if err := unstarted(t, database).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "session mode") {
		t.Fatal(err)
	}
}
