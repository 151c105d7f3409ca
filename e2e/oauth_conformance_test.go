package e2e

import (
	"context"
	"os/exec"
	"testing"
	"time"
)

// The suite runs all its scenarios at once, and some of them time the client,
// so this test does not share the machine with the parallel ones.
func TestClientConformance(t *testing.T) {
	client := build(t, "mcpconsole/e2e/conformanceclient")
	for revision, want := range map[string]int{legacy: 18, modern: 32} {
		t.Run(revision, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, npmBin(t, "conformance"), "client", "--command", client, "--requirements", revision, "--timeout", "120000")
			command.Env, command.Dir = environment(), t.TempDir()
			report, err := command.CombinedOutput()
			scenarios, passed := scoredScenarios(report), 0
			for scenario, ok := range scenarios {
				if ok {
					passed++
				} else {
					t.Errorf("%s failed", scenario)
				}
			}
			if err != nil || passed != want {
				t.Fatalf("%d of %d passed (%v):\n%s", passed, want, err, report[max(0, len(report)-8000):])
			}
		})
	}
}
