package store

import (
	"testing"
	"time"
)

// BenchmarkSearch reads a page and its total, as the API does, from a week's million calls to 7,960 names.
func BenchmarkSearch(b *testing.B) {
	s, ctx := openForTest(b, chosenOptions(b)), b.Context()
	check(b, s.write(unhurried(ctx), stmt(`
		WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		INSERT INTO calls SELECT $1 - (1000001 - i) * 600000, 100, 's_0123456789abcdef', 'laptop', 'u_0123456789abcdef', 'server' || (i / 50 % 199), 'tools/call',
			'server' || (i / 50 % 199) || '__tool_' || (i % 40), CASE WHEN i % 97 = 0 THEN 'error' ELSE 'ok' END, '', '', '' FROM n`, micros(time.Now()))),
		s.SumCalls(ctx))
	for name, f := range map[string]CallFilter{
		"all":          {Search: "tool"},
		"one in 40":    {Search: "tool_39"},
		"one in 8,000": {Search: "server7__tool_39"},
		"none":         {Search: "absent"},
		"the last day": {Search: "tool_39", Since: time.Now().Add(-24 * time.Hour)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := s.Calls(ctx, f)
				_, countErr := s.CountCalls(ctx, f)
				check(b, err, countErr)
			}
		})
	}
}
