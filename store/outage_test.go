package store

import (
	"context"
	"sync"
	"testing"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store/storetest"
)

func TestStoreFailsClearlyWhileTheDatabaseIsAwayAndRecovers(t *testing.T) {
	cluster := storetest.NewCluster(t)
	for name, outage := range map[string]struct{ begin, end func(testing.TB) }{
		"stopped": {cluster.Stop, cluster.Start},
		"hanging": {cluster.Freeze, cluster.Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			s, ctx := openForTest(t, Options{Key: storetest.Key, DatabaseURL: cluster.URL(t)}), t.Context()
			uses := []func() error{
				func() error { return s.LogCall(&Call{Name: "tool"}) },
				func() error { return s.Ping(ctx) },
				func() error { return s.AddEvent(ctx, "admin", "did") },
				func() error { return s.SumCalls(ctx) },
				s.CallLogWritable,
			}
			for _, use := range uses {
				check(t, use())
			}
			outage.begin(t)
			const each = 20
			for _, wave := range [][]func() error{uses[:3], uses[3:]} {
				var users sync.WaitGroup
				began := time.Now()
				for i := range each * len(wave) {
					users.Go(func() {
						if err := wave[i%len(wave)](); !fault.Is(err, fault.Unavailable) {
							t.Errorf("use %d: %v", i%len(wave), err)
						}
					})
				}
				users.Wait()
				t.Log("all were refused after", time.Since(began))
			}
			outage.end(t)
			for _, use := range uses {
				// Each connection that the outage broke may fail once more.
				for tries := 0; use() != nil; tries++ {
					if tries == 10 {
						t.Fatal("no recovery:", use())
					}
				}
			}
			mustCount(t, s, each+2)
		})
	}
}

func TestSlowQueryIsNotTakenForAnOutage(t *testing.T) {
	s := openForTest(t, postgresOptions(t))
	_, err := readOne(t.Context(), s, scalar[int], `SELECT 1 FROM pg_sleep($1)`, (probeAfter + probeLimit + time.Second).Seconds())
	check(t, err)
}

func TestLockedTableIsAnOutage(t *testing.T) {
	a, b := twoReplicas(t)
	tx, err := b.db.BeginTx(context.Background(), nil)
	check(t, err, execAll(t.Context(), tx, stmt(`LOCK TABLE calls`)))
	if err := a.LogCall(&Call{Name: "tool"}); !fault.Is(err, fault.Unavailable) {
		t.Error(err)
	}
	check(t, tx.Rollback(), a.CallLogWritable())
	mustCount(t, a, 1)
}
