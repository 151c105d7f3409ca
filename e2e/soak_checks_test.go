//go:build linux

package e2e

import (
	"encoding/csv"
	"fmt"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// footprint is what one process holds while at rest. The node has no /metrics, and so no goroutines or heap.
type footprint struct{ Goroutines, Descriptors, Children, HeapKB, ResidentKB int }

// exceeds allows for pools of database connections and for caches, which fill to a bound.
func (f footprint) exceeds(before footprint) bool {
	return f.Goroutines > before.Goroutines+6 || f.Descriptors > before.Descriptors+8 || f.Children > before.Children ||
		f.HeapKB > before.HeapKB+2<<10 || f.ResidentKB > before.ResidentKB+32<<10
}

// rest removes what the actors made, brings every server up, and measures the consoles and then the node.
// Given earlier figures, it waits until none is exceeded.
func (s *soak) rest(before []footprint) (now []footprint) {
	s.retireEdits(0)
	s.retireSessions(0)
	s.retireChats(0)
	// A chat whose making was never acknowledged is in no queue.
	for _, chat := range fromJSON[struct{ Chats []struct{ ID string } }](s.t, s.front.api("GET", "/chats", nil)).Chats {
		s.insist("DELETE", "/chats/"+chat.ID)
	}
	for _, b := range s.bridges {
		b.close()
	}
	for _, c := range s.consoles {
		c.await("held", "connected")
		for _, server := range soakServers {
			eventually(s.t, func() error { return lacks(s.clients[0].at(c).call(server+"__echo", nil), `"arguments"`) })
		}
		// Each lasting session has a process of its own, which a fault may have ended.
		for _, token := range []string{s.clients[1].token, s.clients[2].token, s.clients[3].token, s.bridges[0].token, s.bridges[1].token} {
			eventually(s.t, func() error { return lacks(c.connect(token, modern).call("own__echo", nil), `"arguments"`) })
		}
	}
	eventually(s.t, func() (err error) {
		time.Sleep(3 * time.Second) // the mocks close idle connections meanwhile
		now = nil
		for _, c := range s.consoles {
			now = append(now, s.measure(c))
		}
		now = append(now, footprintOf(s.node.process.Process.Pid))
		for i := range before {
			if now[i].exceeds(before[i]) {
				err = fmt.Errorf("not at rest:\nbefore %+v\nnow    %+v", before, now)
			}
		}
		return err
	})
	// Per console: three plain servers, one for each of six sessions and the one that reports. And the node's.
	if running, want := len(s.mocks()), 10*len(s.consoles)+1; running != want {
		s.t.Errorf("%d servers are running, want %d", running, want)
	}
	s.t.Logf("at rest: %+v", now)
	return now
}

// measure scrapes until the garbage of scraping has caused three collections, and takes the smallest figures.
func (s *soak) measure(c *console) footprint {
	http.DefaultClient.CloseIdleConnections()
	f := footprintOf(c.process.Process.Pid)
	f.HeapKB, f.Goroutines = math.MaxInt, math.MaxInt
	for collections := map[int]bool{}; len(collections) <= 3; {
		_, text := c.scrape(s.scraper)
		collections[figure(text, "go_gc_duration_seconds_count")] = true
		f.HeapKB, f.Goroutines = min(f.HeapKB, figure(text, "go_memstats_heap_alloc_bytes")>>10), min(f.Goroutines, figure(text, "go_goroutines"))
	}
	return f
}

func footprintOf(pid int) footprint {
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	children := processesWith("status", func(text string) bool { return figure(text, "PPid:") == pid })
	return footprint{Descriptors: len(descriptors), Children: len(children), ResidentKB: statusOf(pid, "VmRSS:")}
}

func statusOf(pid int, name string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return figure(string(status), name)
}

// figure returns the number after the name that starts a line.
func figure(text, name string) int {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == name {
			value, _ := strconv.ParseFloat(fields[1], 64)
			return int(value)
		}
	}
	return 0
}

// checkCalls compares what the clients were told with what the servers saw and with the call log.
func (s *soak) checkCalls() {
	ran := map[string]int{}
	for line := range strings.Lines(s.journal.String()) {
		// A modern server that asks something gets the call again, with the answer.
		if id := callID.FindString(line); id != "" && strings.Contains(line, "inputResponses") {
			ran[id+" resumed"]++
		} else if id != "" {
			ran[id]++
		}
	}
	for id, times := range ran {
		if times > 1 {
			s.t.Errorf("%s ran %d times", id, times)
		}
	}
	for _, id := range s.denied {
		if ran[id] > 0 {
			s.t.Errorf("%s was refused, and ran", id)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(s.front.api("GET", "/calls.csv", nil))).ReadAll()
	must(s.t, err)
	logged := map[string]bool{}
	for _, row := range rows {
		if row[slices.Index(rows[0], "outcome")] == "ok" {
			logged[callID.FindString(row[slices.Index(rows[0], "arguments")])] = true
		}
	}
	for _, id := range s.answered {
		if ran[id] != 1 || !logged[id] {
			s.t.Errorf("%s was answered; it ran %d times, and has a row: %t", id, ran[id], logged[id])
		}
	}
	s.t.Logf("%d calls and resumptions reached a server, %d were answered, %d were refused, and the log has %d rows", len(ran), len(s.answered), len(s.denied), len(rows)-1)
}
