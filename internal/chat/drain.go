package chat

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Drain is Close, except that a turn whose call is at a server keeps it until ctx ends.
func (s *Service) Drain(ctx context.Context) {
	defer s.Close()
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		turns := slices.Collect(maps.Values(s.turns))
		s.mu.Unlock()
		if len(turns) == 0 {
			return
		}
		for _, t := range turns {
			if !slices.ContainsFunc(t.snapshot(), atServer) {
				t.cancel(nil)
			}
		}
	}
}

func atServer(m Message) bool {
	return m.Role == Tool && m.State == Running && m.Call.Approval == "" && len(m.Call.Questions) == 0
}
