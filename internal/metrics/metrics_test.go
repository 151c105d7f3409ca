package metrics

import (
	"strings"
	"testing"
	"time"
)

func always(string) bool { return true }

func TestANameStaysText(t *testing.T) {
	const server, escaped = "a\"} 1\nb{c=\\", `a\"} 1\nb{c=\\`
	calls := NewCalls([]string{"ok"})
	calls.Keep(always, server)
	calls.Count(server, "ok", 2*time.Second)
	var text strings.Builder
	if err := calls.Write(&text, State{Servers: []Server{{Name: server, State: "idle"}}}); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`calls_total{server="` + escaped + `",outcome="ok"} 1`,
		`call_duration_seconds_bucket{server="` + escaped + `",le="1"} 0`,
		`call_duration_seconds_bucket{server="` + escaped + `",le="2.5"} 1`,
		`server_state{server="` + escaped + `",state="idle"} 1`,
	} {
		if !strings.Contains(text.String(), "\n"+prefix+line+"\n") {
			t.Errorf("no %s in:\n%.3000s", line, text.String())
		}
	}
}

func BenchmarkCount(b *testing.B) {
	calls, server := NewCalls([]string{"ok", "error"}), strings.ToLower("Files")
	calls.Keep(always, server)
	for b.Loop() {
		calls.Count(server, "ok", 20*time.Millisecond)
	}
}
