//go:build linux

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// soakMustSee keeps a run from passing because some part of its load never worked.
var soakMustSee = []string{
	"answered by stdio", "answered by stdio2", "answered by own", "answered by held", "answered by http", "answered by http2", "answered by sse", "answered by far_m",
	"answered through /mcp " + legacy, "answered through /mcp " + modern, "answered through connect " + legacy, "answered through connect " + modern,
	"elicitation answered", "cancellation not answered", "approval given as deny", "chat turn answered", "edit by API", "edit by text", "switch",
	"found again: servers", "found again: sessions", "found again: chats", "fault: child killed", "fault: upstream streams cut",
	"stream dropped: page", "stream dropped: " + legacy, "stream dropped: " + modern, "restart by SIGTERM", "restart by SIGKILL",
}

func (s *soak) actors() []actor {
	actors := []actor{
		{"edit", time.Second, s.edit}, {"session", time.Second, s.session}, {"chat", time.Second, s.chat},
		{"stream", 100 * time.Millisecond, s.dropStream}, {"fault", 2 * time.Second, s.fault},
	}
	for i, cl := range s.clients {
		actors = append(actors, actor{fmt.Sprint("client", i), 60 * time.Millisecond, func(random *rand.Rand) { s.callDirectly(cl, random) }})
	}
	for _, b := range s.bridges {
		actors = append(actors, actor{b.era, 60 * time.Millisecond, func(random *rand.Rand) { s.callByBridge(b, random) }})
	}
	return actors
}

func (s *soak) fault(random *rand.Rand) {
	switch roll := random.IntN(20); {
	case roll < 9:
		if pids := s.mocks(); len(pids) > 0 && syscall.Kill(oneOf(random, pids...), syscall.SIGKILL) == nil {
			s.count("fault: child killed")
		}
	case roll < 15:
		oneOf(random, s.remotes...).server.CloseClientConnections()
		s.count("fault: upstream streams cut")
	case roll < 18:
		oneOf(random, s.remotes...).Forget()
		s.count("fault: upstream sessions forgotten")
	default:
		s.nodeLink.cut()
		s.count("fault: node's link cut")
	}
}

// restart takes turns: a stop, a crash, and where there is one, the database. Now and then the node crashes too.
func (s *soak) restart(random *rand.Rand) {
	s.mu.Lock()
	turn := s.counts["restarts"]
	s.mu.Unlock()
	s.count("restarts")
	if turn%4 == 3 {
		s.node.kill()
		s.node.dial()
		s.count("restart of the node")
	}
	c := oneOf(random, s.consoles...)
	defer s.keepErrors(c.log)
	switch {
	case turn%3 == 2 && s.database != nil:
		s.database.Stop(s.t)
		s.database.Start(s.t)
		s.count("restart of the database")
	case turn%2 == 0:
		c.restart()
		s.count("restart by SIGTERM")
	default:
		c.kill()
		c.start()
		s.count("restart by SIGKILL")
	}
}

// keepErrors prints what a console logged as an error, since a restart begins a new log.
func (s *soak) keepErrors(log *output) {
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, "level=ERROR") && !strings.Contains(line, "database") {
			s.t.Log(strings.TrimSpace(line))
		}
	}
}

// mocks returns the running servers of this soak, which name its journal in their argument.
func (s *soak) mocks() []int {
	return processesWith("cmdline", func(text string) bool { return strings.Contains(text, string(s.journal)) })
}

// processesWith returns the processes whose file of that name under /proc matches.
func processesWith(file string, matches func(string) bool) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/" + file)
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil && matches(string(text)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
