// Package metrics counts calls, and writes the console's state in Prometheus'
// text format. Its only labels are a configured server's name and words from
// fixed lists, so no caller can add a series.
package metrics

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"time"

	vm "github.com/VictoriaMetrics/metrics"
)

const prefix = "mcp_console_"

var bucketSeconds = []float64{0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// Calls counts calls by server and outcome. It is safe for concurrent use.
type Calls[Outcome ~string] struct {
	outcomes []Outcome
	set      *vm.Set
	// series holds a *series by server. changing orders its writers.
	series   sync.Map
	changing sync.Mutex
}

type series struct {
	names    []string
	counts   map[string]*vm.Counter
	duration *vm.PrometheusHistogram
}

// NewCalls returns counters for the server "", which stands for calls that name no server.
func NewCalls[Outcome ~string](outcomes []Outcome) *Calls[Outcome] {
	c := &Calls[Outcome]{outcomes: outcomes, set: vm.NewSet()}
	c.Keep(func(string) bool { return true }, "")
	return c
}

// Count adds a call, and reports whether its server has series.
func (c *Calls[Outcome]) Count(server string, outcome Outcome, took time.Duration) bool {
	found, known := c.series.Load(server)
	if !known {
		return false
	}
	s := found.(*series)
	if count := s.counts[string(outcome)]; count != nil {
		count.Inc()
	}
	s.duration.Update(took.Seconds())
	return true
}

// Keep starts the servers' series at zero if they are new, and drops those of servers that no longer exist.
func (c *Calls[Outcome]) Keep(exists func(server string) bool, servers ...string) {
	c.changing.Lock()
	defer c.changing.Unlock()
	for _, server := range servers {
		if _, known := c.series.Load(server); !known {
			c.series.Store(server, c.register(server))
		}
	}
	for server, s := range c.series.Range {
		if server != "" && !exists(server.(string)) {
			c.series.Delete(server)
			for _, name := range s.(*series).names {
				c.set.UnregisterMetric(name)
			}
		}
	}
}

func (c *Calls[Outcome]) register(server string) *series {
	histogram := name("call_duration_seconds", "server", server)
	s := &series{names: []string{histogram}, counts: map[string]*vm.Counter{}, duration: c.set.NewPrometheusHistogramExt(histogram, bucketSeconds)}
	for _, outcome := range c.outcomes {
		counter := name("calls_total", "server", server, "outcome", string(outcome))
		s.names, s.counts[string(outcome)] = append(s.names, counter), c.set.NewCounter(counter)
	}
	return s
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// name spells a series. labels are names and values.
func name(family string, labels ...string) string {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+labelEscapes.Replace(labels[i+1])+`"`)
	}
	if pairs == nil {
		return prefix + family
	}
	return prefix + family + "{" + strings.Join(pairs, ",") + "}"
}

// State is what is read at each scrape.
type State struct {
	Version                        string
	InFlight, Approvals, Processes int
	DocumentBroken                 bool
	Servers                        []Server
}

// Server is one server's part of State.
type Server struct {
	Name, State        string
	Tools, Connections int
}

// Write writes the calls, the state, and the figures of the process and the Go runtime.
func (c *Calls[Outcome]) Write(w io.Writer, state State) error {
	gauges := vm.NewSet()
	gauge := func(value int, family string, labels ...string) {
		gauges.NewGauge(name(family, labels...), nil).Set(float64(value))
	}
	gauge(1, "build_info", "version", state.Version)
	gauge(state.InFlight, "calls_in_flight")
	gauge(state.Approvals, "approvals_pending")
	gauge(state.Processes, "child_processes")
	gauge(map[bool]int{true: 1}[state.DocumentBroken], "document_broken")
	for _, server := range state.Servers {
		gauge(1, "server_state", "server", server.Name, "state", server.State)
		gauge(server.Tools, "server_tools", "server", server.Name)
		gauge(server.Connections, "server_connections", "server", server.Name)
	}
	var text bytes.Buffer
	vm.ExposeMetadata(true)
	c.set.WritePrometheus(&text)
	gauges.WritePrometheus(&text)
	vm.WriteGoMetrics(&text)
	vm.WriteProcMetrics(&text)
	vm.WriteFDMetrics(&text)
	_, err := io.WriteString(w, described(text.String()))
	return err
}
