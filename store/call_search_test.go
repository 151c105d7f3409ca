package store

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestTotalsChangeNoPageAndNoCount(t *testing.T) {
	s, ctx, random := openForTest(t, chosenOptions(t)), t.Context(), rand.New(rand.NewPCG(1, 2))
	start := time.Now().Add(-300 * time.Hour)
	var all []Call
	log := func(count int) {
		for range count {
			id := start.Add(time.Duration(len(all)) * 11 * time.Minute).UnixMicro()
			all = append(all, Call{ID: id, Server: []string{"a", "b", "b", "c"}[random.IntN(4)], Outcome: []Outcome{OK, Denied}[random.IntN(40)/39]})
			all[len(all)-1].Name = []string{"Read", "write", "era_" + strconv.Itoa(len(all)/100), "each_" + strconv.Itoa(len(all))}[random.IntN(4)]
			s.ids.last.Store(id)
			if err := s.submitCalls(new(all[len(all)-1])); err != nil {
				t.Fatal(err)
			}
		}
	}
	log(1500)
	cut := time.UnixMicro(all[103].ID)
	if err := errors.Join(s.SumCalls(ctx), s.PruneCalls(ctx, cut)); err != nil {
		t.Fatal(err)
	}
	if mark, err := readOne(ctx, s, scalar[int64], `SELECT id FROM call_totals_mark`); mark != all[1499].ID {
		t.Fatal("the calls were not summed:", err)
	}
	log(50)
	for _, f := range []CallFilter{
		{}, {Server: "a"}, {Server: "none"}, {Outcome: Denied}, {Server: "b", Limit: 10000}, {Server: "c", Before: all[400].ID},
		{Server: "b", Since: time.UnixMicro(all[1201].ID + 1), Limit: 500}, {Since: time.UnixMicro(all[1530].ID)}, {Since: time.Now()},
		{Search: "rEAD"}, {Search: "absent"}, {Search: "era_1", Limit: 500}, {Search: "era_0"}, {Search: "each_", Limit: 10000}, {Search: "_", Server: "b"},
		{Search: "each_7", Before: all[770].ID}, {Search: "write", Since: time.UnixMicro(all[900].ID)}, {Search: "era_9", Since: time.UnixMicro(all[800].ID)},
		{Search: "e", Since: time.UnixMicro(all[1530].ID)},
	} {
		var want, got []int64
		total := 0
		for _, c := range slices.Backward(all[103:]) {
			if (f.Server == "" || c.Server == f.Server) && (f.Outcome == "" || c.Outcome == f.Outcome) && c.ID >= micros(f.Since) &&
				strings.Contains(strings.ToLower(c.Name), strings.ToLower(f.Search)) {
				if total++; (f.Before == 0 || c.ID < f.Before) && len(want) < pageSize(f.Limit) {
					want = append(want, c.ID)
				}
			}
		}
		page, err := s.Calls(ctx, f)
		count, countErr := s.CountCalls(ctx, f)
		for _, c := range page {
			got = append(got, c.ID)
		}
		if err := errors.Join(err, countErr); err != nil || count != total || !slices.Equal(got, want) {
			t.Errorf("%+v: %d of %d, want %d of %d; %v", f, len(got), count, len(want), total, err)
		}
	}
}
