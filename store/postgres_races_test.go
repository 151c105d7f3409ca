package store

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store/storetest"
)

func twoReplicas(t *testing.T) (a, b *Store) {
	o := postgresOptions(t)
	return openForTest(t, o), openForTest(t, o)
}

// mustCount asks by each way of counting.
func mustCount(t *testing.T, s *Store, want int) {
	t.Helper()
	rows, err := readOne(t.Context(), s, scalar[int], `SELECT count(*) FROM calls`)
	byTotals, totalsErr := s.CountCalls(t.Context(), CallFilter{})
	byNames, namesErr := s.CountCalls(t.Context(), CallFilter{Search: "tool"})
	if check(t, err, totalsErr, namesErr); rows != want || byTotals != want || byNames != want {
		t.Fatalf("%d rows, %d by the totals and %d by names, want %d", rows, byTotals, byNames, want)
	}
}

func TestReplicasThatDrawTheSameIDsLoseNothing(t *testing.T) {
	a, b := twoReplicas(t)
	ahead := micros(time.Now().Add(time.Hour)) // from here both count up by one
	var callers sync.WaitGroup
	for _, s := range []*Store{a, b} {
		s.ids.skipTo(ahead)
		for range 8 {
			callers.Go(func() {
				for range 25 {
					if err := s.LogCall(&Call{Name: "tool"}); err != nil {
						t.Error(err)
					}
				}
				if err := s.AddEvent(t.Context(), "admin", "did"); err != nil {
					t.Error(err)
				}
			})
		}
	}
	callers.Wait()
	mustCount(t, a, 400)
}

func TestRowWhoseCommitWentUnheardIsLoggedOnce(t *testing.T) {
	a, b := twoReplicas(t)
	unheard := Call{Name: "tool", DurationUs: 1}
	check(t, a.LogCall(&unheard))
	foreign := Call{ID: unheard.ID + 1, Name: "tool", DurationUs: 2}
	check(t, b.submitCalls(&foreign))
	a.calls.owed = []*Call{&unheard, {ID: foreign.ID, Name: "tool", DurationUs: 3}}
	a.calls.broken.Store(true)
	check(t, a.CallLogWritable())
	mustCount(t, a, 3)
}

func TestTotalsMissNoLateRowAndCountNoneTwice(t *testing.T) {
	a, b := twoReplicas(t)
	const rounds, perRound = 8, 1100
	start := micros(time.Now().Add(-50 * time.Hour))
	for round := range int64(rounds) {
		var calls []*Call
		for i := range int64(perRound) {
			calls = append(calls, &Call{ID: start + (round*perRound+i)*1e7, Name: "tool"})
		}
		check(t, a.submitCalls(calls...))
		var work sync.WaitGroup
		errs := make([]error, 3)
		work.Go(func() { errs[0] = a.SumCalls(t.Context()) })
		work.Go(func() { errs[1] = b.SumCalls(t.Context()) })
		work.Go(func() {
			for i := 0; i < 20 && errs[2] == nil; i++ {
				errs[2] = b.submitCalls(&Call{ID: calls[500+i].ID + 1, Name: "late tool"})
			}
		})
		work.Wait()
		check(t, errs...)
	}
	mustCount(t, b, rounds*(perRound+20))
	if mark, err := readOne(t.Context(), a, scalar[int64], selectMark); mark < start {
		t.Fatal("nothing was summed:", err)
	}
}

func TestReplicasLoseNoRevisionOfAValue(t *testing.T) {
	a, b := twoReplicas(t)
	check(t, a.PutSealed(t.Context(), Sealed{Kind: KindLogin, Name: "n"}))
	var writers sync.WaitGroup
	for i := range 40 {
		writers.Go(func() {
			s := []*Store{a, b}[i%2]
			if err := s.ReviseSealed(t.Context(), KindLogin, "n", func(old []byte) ([]byte, error) { return append(old, 'x'), nil }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := b.Sealed(t.Context(), KindLogin, "n"); len(got.Value) != 40 {
		t.Fatal(len(got.Value), err)
	}
}

func TestKeyIsRotatedWhileReplicasWrite(t *testing.T) {
	o, ctx, newKey := postgresOptions(t), t.Context(), strings.Repeat("ab", 32)
	forgotten := openForTest(t, o)
	if err := forgotten.RotateKey(ctx, newKey); !fault.Is(err, fault.Invalid) {
		t.Fatal("a key that the replicas were not given:", err)
	}
	o.Key = newKey + "," + storetest.Key
	a, b := openForTest(t, o), openForTest(t, o)
	var writers sync.WaitGroup
	for i := range 40 {
		writers.Go(func() {
			if err := b.PutSealed(ctx, Sealed{Kind: KindSecret, Name: strconv.Itoa(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	check(t, a.RotateKey(ctx, newKey))
	writers.Wait()
	check(t, b.PutSealed(ctx, Sealed{Kind: KindSecret, Name: "after"}))
	if err := forgotten.PutSealed(ctx, Sealed{Kind: KindSecret, Name: "unreadable"}); !fault.Is(err, fault.Unavailable) {
		t.Fatal("a replica wrote with the old key:", err)
	}
	o.Key = newKey
	if all, err := openForTest(t, o).AllSealed(ctx, KindSecret); err != nil || len(all) != 41 {
		t.Fatal(len(all), err)
	}
}
