package main

import (
	"cmp"
	"fmt"
	"time"
)

// settle lets a console that has just started come to rest.
const settle = 2 * time.Second

func measureFootprint(s *settings) error {
	return cmp.Or(s.each("start", measureStart), s.each("memory", measureMemory))
}

func measureStart(l *lab) error {
	entry, _ := l.upstreamEntry(false, 20)
	c, err := l.newConsole(withServers(object{"up": entry}))
	if err != nil {
		return err
	}
	took, err := l.timed(func() error {
		run := &lab{settings: l.settings}
		l.cleanups = append(l.cleanups, run.close)
		if err := c.start(run); err != nil {
			return err
		}
		first, err := dial(&c.side, work{})
		if err != nil {
			return err
		}
		defer first.close()
		return first.request()
	}, func() { l.cleanups[len(l.cleanups)-1]() })
	fmt.Printf("%-32s %s\n", "start to first answered call", took)
	return err
}

// timed returns the median time of an action. after, if set, runs untimed between rounds.
func (l *lab) timed(action func() error, after func()) (time.Duration, error) {
	var times []time.Duration
	for range 2*l.rounds + 1 {
		began := time.Now()
		if err := action(); err != nil {
			return 0, err
		}
		if times = append(times, time.Since(began)); after != nil {
			after()
		}
	}
	return median(times).Round(100 * time.Microsecond), nil
}

func measureMemory(l *lab) error {
	entry, err := l.upstreamEntry(true, 20)
	if err != nil {
		return err
	}
	var resident [2]float64
	for i, count := range []int{1, 201} {
		servers := object{}
		for n := range count {
			servers[fmt.Sprint("server", n)] = entry
		}
		c, err := l.startConsole(withServers(servers))
		if err != nil {
			return err
		}
		time.Sleep(settle)
		if resident[i], err = megabytes(c.pid, "VmRSS"); err != nil {
			return err
		}
	}
	fmt.Printf("%-32s %.1f MB idle, and %.2f MB more for each HTTP server of 20 tools\n", "memory", resident[0], (resident[1]-resident[0])/200)
	return nil
}
