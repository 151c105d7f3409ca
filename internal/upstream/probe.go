package upstream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// StepState is how far a step of a probe has come.
type StepState string

// The states of a step.
const (
	StepWaiting StepState = "waiting"
	StepRunning StepState = "running"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
)

// Step is one step of a probe.
type Step struct {
	Name  string    `json:"name"`
	State StepState `json:"state"`
	// Found says what the step found, once it is done.
	Found  string `json:"found,omitempty"`
	TookMs int64  `json:"tookMs"`
}

// ProbeResult is the outcome of a probe. Catalog is nil if it failed.
type ProbeResult struct {
	Status  Status
	Steps   []Step
	Catalog *Catalog
}

// ProbeSteps lists the steps for an entry, none of them begun.
func ProbeSteps(entry *config.Entry) []Step {
	steps := []Step{{Name: StepResolve}, {Name: StepDial}, {Name: StepHandshake}, {Name: StepList}}
	if entry.Command != "" {
		steps[1].Name = StepStart
	}
	for i := range steps {
		steps[i].State = StepWaiting
	}
	return steps
}

// Probe connects with the real settings and a user's login, lists, and leaves nothing running.
// progress gets the steps whenever they change, one call at a time.
func (m *Manager) Probe(ctx context.Context, spec *config.Resolved, user string, progress func([]Step)) ProbeResult {
	if result, ok := m.probeRunning(ctx, spec); ok {
		progress(result.Steps)
		return result
	}
	m.options.Redactor.Add(spec.Secrets...)
	p := &prober{log: m.newLog(spec.Name), steps: ProbeSteps(&spec.Entry), progress: progress}
	p.begin(StepResolve, "")
	d := dialer{manager: m, spec: spec, user: user, log: p.log, updated: func(wire.Object) {}, begin: p.begin}
	c, catalog, err := d.connect(ctx)
	if err != nil {
		return ProbeResult{Status: p.log.scrub(asFailure(err).Status), Steps: p.end(StepFailed, "")}
	}
	defer c.close()
	return ProbeResult{Status: Status{State: Connected, Transport: c.transport}, Steps: p.end(StepDone, catalog.summary()), Catalog: catalog}
}

// probeRunning asks the child that already runs with these settings, as a second
// one could fail on a lock or a port that the first holds. It reports false if
// there is no such child, or if it does not answer.
func (m *Manager) probeRunning(ctx context.Context, spec *config.Resolved) (ProbeResult, bool) {
	m.mu.Lock()
	s := m.servers[strings.ToLower(spec.Name)]
	m.mu.Unlock()
	if s == nil || s.fingerprint != m.fingerprint(spec) {
		return ProbeResult{}, false
	}
	sl := s.slot("")
	if sl == nil {
		return ProbeResult{}, false
	}
	c := sl.conn.Load()
	if c == nil || c.transport != config.Stdio {
		return ProbeResult{}, false
	}
	p := &prober{log: s.Log, steps: ProbeSteps(&c.spec.Entry), progress: func([]Step) {}}
	p.begin(StepResolve, "")
	p.begin(StepStart, "")
	p.begin(StepHandshake, "already running as "+c.link.(*stdioLink).describe())
	p.begin(StepList, c.describe())
	catalog, err := c.list(ctx, s.Catalog(), s.manager.limits().ToolsPerServer)
	if err != nil {
		c.suspect()
		return ProbeResult{}, false
	}
	s.publish(sl, catalog)
	return ProbeResult{Status: Status{State: Connected, Transport: c.transport}, Steps: p.end(StepDone, catalog.summary()), Catalog: catalog}, true
}

func (c *conn) describe() string {
	return fmt.Sprintf("%s %s, MCP %s over %s", c.hello.ServerInfo.Name, c.hello.ServerInfo.Version, c.protocol(), c.transport)
}

func (c *Catalog) summary() string {
	return plain.Count(len(c.Tools), "tool") + ", " + plain.Count(len(c.Resources), "resource") + ", " + plain.Count(len(c.Prompts), "prompt")
}

// prober keeps the steps of one probe.
type prober struct {
	log      *Log
	progress func([]Step)

	mu      sync.Mutex
	steps   []Step
	running int
	began   time.Time
}

func (p *prober) begin(name, found string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := slices.IndexFunc(p.steps, func(s Step) bool { return s.Name == name })
	if next > p.running {
		p.finish(StepDone, found)
	}
	if next > p.running || p.began.IsZero() {
		p.running, p.began, p.steps[next].State = next, time.Now(), StepRunning
		p.progress(slices.Clone(p.steps))
	}
}

func (p *prober) end(state StepState, found string) []Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finish(state, found)
	p.progress(slices.Clone(p.steps))
	return p.steps
}

func (p *prober) finish(state StepState, found string) {
	step := &p.steps[p.running]
	step.State, step.Found, step.TookMs = state, plain.Line(p.log.clean(found), 200), time.Since(p.began).Milliseconds()
}
