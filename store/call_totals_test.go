package store

import (
	"reflect"
	"strconv"
	"testing"
	"time"
)

func TestSummingChangesNoAnswer(t *testing.T) {
	s := openForTest(t, chosenOptions(t))
	now := time.Now()
	answers := func() (all [][]CallBucket) {
		for _, step := range []time.Duration{time.Minute, 3 * time.Hour} {
			for _, f := range []CallFilter{{}, {UserID: "1"}, {Server: "2", Outcome: Errored}} {
				f.Since = now.Add(-16 * step).Truncate(step)
				buckets, err := s.CallBuckets(t.Context(), f, step)
				if err != nil || len(buckets) == 0 {
					t.Fatalf("%+v by %s: %v, %d buckets", f, step, err, len(buckets))
				}
				all = append(all, buckets)
			}
		}
		return all
	}
	var calls []*Call
	for i := range 6000 {
		calls = append(calls, &Call{
			ID: micros(now) - int64(i)*37e6, DurationUs: int64(i), UserID: strconv.Itoa(i % 2), Server: strconv.Itoa(i % 3), Outcome: Outcomes[i%len(Outcomes)],
		})
	}
	if err := s.submitCalls(calls...); err != nil {
		t.Fatal(err)
	}
	s.ids.next()
	want := answers()
	for range 2 {
		if err := s.SumCalls(t.Context()); err != nil || !reflect.DeepEqual(answers(), want) {
			t.Fatalf("the answers differ after summing: %v", err)
		}
	}
	if summed, _ := readOne(t.Context(), s, scalar[int], `SELECT sum(calls) FROM call_totals WHERE span = 3600000000`); summed < 5999 {
		t.Errorf("only %d calls were summed", summed)
	}
}
