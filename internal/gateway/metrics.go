package gateway

import (
	"io"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/metrics"
	"mcpconsole/internal/version"
	"mcpconsole/store"
)

func (ix *index) hasServer(key string) bool { return ix.offerOf[key] != nil }

// count adds a call to the metrics. One whose server is not in the document counts under none.
func (g *Gateway) count(call *store.Call) {
	took := time.Duration(call.DurationUs) * time.Microsecond
	if g.metrics.Count(call.Server, call.Outcome, took) {
		return
	}
	if ix := g.currentIndex(); ix.hasServer(call.Server) {
		g.metrics.Keep(ix.hasServer, call.Server)
	}
	if !g.metrics.Count(call.Server, call.Outcome, took) {
		g.metrics.Count("", call.Outcome, took)
	}
}

// WriteMetrics writes this process's figures in Prometheus' text format.
func (g *Gateway) WriteMetrics(w io.Writer, actor auth.User) error {
	if err := requireAdmin(actor); err != nil {
		return err
	}
	ix := g.currentIndex()
	state := metrics.State{
		Version: version.Number, InFlight: g.InFlight(), Approvals: g.approvals.count(),
		Processes: g.manager.Processes(), DocumentBroken: ix.broken != nil,
	}
	var keys []string
	for key, o := range ix.offerOf {
		keys = append(keys, key)
		state.Servers = append(state.Servers, metrics.Server{
			Name: key, State: string(o.live.Status().State), Tools: o.summary().Tools, Connections: o.live.Connections(),
		})
	}
	g.metrics.Keep(ix.hasServer, keys...)
	return g.metrics.Write(w, state)
}

func (b *inbox) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting)
}
