//go:build linux

package e2e

import (
	"testing"

	"mcpconsole/e2e/mock"
)

func TestHeavyLimitOfADetachedProcessesTimeToEnd(t *testing.T) {
	soakTime(t)
	for ending, end := range map[string]func(*console){
		"stop": (*console).stop, "kill -9": (*console).kill, "remove": func(c *console) { c.run("mcp", "unset", "m") },
	} {
		for name, helper := range map[string]struct {
			options  mock.Options
			finishes int
		}{
			"below":           {mock.Options{CleanUpMs: 600}, 1},
			"above":           {mock.Options{CleanUpMs: 4000}, 0},
			"ignores SIGTERM": {mock.Options{Stubborn: true}, 0},
		} {
			t.Run(ending+"/"+name, func(t *testing.T) {
				log := newJournal(t)
				helper.options.Journal = string(log)
				c := startConsole(t, withServers(object{"m": daemon(t, helper.options)}))
				log.awaitRunning(t, 1)
				end(c)
				log.awaitRunning(t, 0)
				if log.count("cleaned up") != helper.finishes {
					t.Fatalf("it should have finished %d times:\n%s", helper.finishes, log)
				}
			})
		}
	}
}
