package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// callGroup is what both kinds of sum are kept by.
type callGroup struct{ user, session, server, outcome string }

type totalKey struct {
	span, start int64
	callGroup
}

type total struct{ calls, durationUs int64 }

type nameKey struct {
	name string
	callGroup
}

// nameCount is one row of call_names. Its calls lie between first and last, which pruning does not narrow.
type nameCount struct{ calls, first, last int64 }

// callSums is what a stretch of the log adds to call_totals and call_names. Its rows come about
// in the order of their keys, so that each statement changes few pages.
type callSums struct {
	totals map[totalKey]*total
	names  map[nameKey]*nameCount
}

// sumRows reads the calls that follow one id, up to another, once. GROUP BY would have SQLite sort them for each kind of sum.
func sumRows(ctx context.Context, from querier, after, upTo int64) (*callSums, error) {
	rows, err := from.QueryContext(ctx, `
		SELECT id, duration_us, name, user_id, session_id, server, outcome FROM calls WHERE id > $1 AND id <= $2 ORDER BY id`, after, upTo)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	sums := &callSums{map[totalKey]*total{}, map[nameKey]*nameCount{}}
	// The minutes of older calls would be deleted unread, so those go only by the hour.
	recent := micros(time.Now().Add(-MinutesKept).Truncate(time.Hour))
	var id, durationUs cell[int64]
	var call nameKey
	columns := []any{&id, &durationUs, &call.name, &call.user, &call.session, &call.server, &call.outcome}
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return nil, err
		}
		for _, span := range []int64{hourMicros, time.Minute.Microseconds()} {
			if span == hourMicros || id.V >= recent {
				t := entryOf(sums.totals, totalKey{span, id.V - id.V%span, call.callGroup})
				t.calls, t.durationUs = t.calls+1, t.durationUs+durationUs.V
			}
		}
		n := entryOf(sums.names, call)
		if n.calls, n.last = n.calls+1, id.V; n.calls == 1 {
			n.first = id.V
		}
	}
	return sums, rows.Err()
}

func entryOf[K comparable, V any](all map[K]*V, key K) *V {
	entry := all[key]
	if entry == nil {
		entry = new(V)
		all[key] = entry
	}
	return entry
}

func (sums *callSums) totalRows() (rows [][]any) {
	for _, k := range slices.SortedFunc(maps.Keys(sums.totals), func(a, b totalKey) int { return cmp.Or(cmp.Compare(a.span, b.span), cmp.Compare(a.start, b.start)) }) {
		t := sums.totals[k]
		rows = append(rows, []any{k.span, k.start, k.user, k.session, k.server, k.outcome, t.calls, t.durationUs})
	}
	return rows
}

func (sums *callSums) nameRows(sign int64) (rows [][]any) {
	for _, k := range slices.SortedFunc(maps.Keys(sums.names), func(a, b nameKey) int { return cmp.Compare(a.name, b.name) }) {
		n := sums.names[k]
		rows = append(rows, []any{k.name, k.user, k.session, k.server, k.outcome, sign * n.calls, n.first, n.last})
	}
	return rows
}
