package main

import (
	"cmp"
	"fmt"
	"time"
)

var small = work{clients: 32}

// compare runs the sides in turn, after a round each to warm up, and prints their medians.
func (l *lab) compare(name string, w work, ours, theirs *side) error {
	var cpu, latency [2][]time.Duration
	var rate [2][]float64
	var beside [2][]time.Duration
	for round := range l.rounds + 1 {
		for i, s := range []*side{ours, theirs} {
			got, err := load(s, w, l.length)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			} else if round > 0 {
				cpu[i], latency[i], rate[i] = append(cpu[i], got.cpu), append(latency[i], got.latency), append(rate[i], got.perSecond)
				beside[i] = append(beside[i], got.besideCPU)
			}
		}
	}
	micros := func(values []time.Duration) float64 { return float64(median(values)) / 1e3 }
	fmt.Printf("%-32s CPU %8.1f µs, %s %8.1f µs, %5.2fx | per second %6.0f, %6.0f | latency %8.0f µs, %8.0f µs\n",
		name, micros(cpu[0]), theirs.name, micros(cpu[1]), micros(cpu[1])/micros(cpu[0]), median(rate[0]), median(rate[1]), micros(latency[0]), micros(latency[1]))
	for i, s := range []*side{ours, theirs} {
		if s.beside.pid != 0 {
			fmt.Printf("%-32s CPU %8.1f µs in %s of %s\n", name, micros(beside[i]), s.beside.name, s.name)
		}
	}
	return nil
}

// each runs a measurement in a lab of its own, if it was asked for.
func (s *settings) each(name string, measure func(l *lab) error) error {
	if !s.only.MatchString(name) {
		return nil
	}
	l := &lab{settings: s}
	defer l.close()
	return measure(l)
}

func compareCalls(s *settings) error {
	for _, c := range []struct {
		name     string
		overHTTP bool
		work
	}{
		{"small call, stdio", false, small},
		{"small call, stdio, modern client", false, work{clients: 32, modern: true}},
		{"small call, HTTP", true, small},
		{"small call, one client", false, work{clients: 1}},
		{"1 MB result", false, work{clients: 1, bytes: 1 << 20}},
		{"10 MB result", false, work{clients: 1, bytes: 10 << 20}},
		{"list of 1,000 tools", false, work{clients: 1, tools: 1000}},
	} {
		err := s.each(c.name, func(l *lab) error {
			entry, err := l.upstreamEntry(c.overHTTP, max(c.tools, 2))
			if err != nil {
				return err
			}
			ours, err := l.startConsole(withServers(object{"up": entry}))
			if err != nil {
				return err
			}
			theirs, err := l.startOther(entry)
			if err != nil {
				return err
			}
			return l.compareWithMemory(c.name, c.work, &ours.side, &theirs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) compareWithMemory(name string, w work, ours, theirs *side) error {
	idle, err := megabytes(ours.pid, "VmRSS")
	if err != nil || w.bytes == 0 {
		return cmp.Or(err, l.compare(name, w, ours, theirs))
	}
	_, err = load(ours, w, time.Nanosecond)
	once, onceErr := megabytes(ours.pid, "VmHWM")
	if err := cmp.Or(err, onceErr, l.compare(name, w, ours, theirs)); err != nil {
		return err
	}
	peak, err := megabytes(ours.pid, "VmHWM")
	fmt.Printf("%-32s peak memory above idle: %.1f MB for one, %.1f MB for one after another\n", name, once-idle, peak-idle)
	return err
}

// compareScale sets a console that has much of everything beside one that has little.
func compareScale(s *settings) error {
	const name = "small call, large set-up"
	return s.each(name, func(l *lab) error {
		document, err := l.document(largeSetUp)
		if err != nil {
			return err
		}
		large, err := l.startConsole(document)
		if err == nil {
			err = large.repeat(10000, `POST /sessions {"name":"session {n}"}`)
		}
		if err != nil {
			return err
		}
		entry, _ := l.upstreamEntry(false, 2)
		plain, err := l.startConsole(withServers(object{"up": entry}))
		if err != nil {
			return err
		}
		plain.name = "small set-up"
		return l.compare(name, small, &large.side, &plain.side)
	})
}
