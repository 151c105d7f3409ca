package gateway

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"time"
)

// ReplicaView is what one replica observes of a server.
type ReplicaView struct {
	Replica string `json:"replica"`
	Status
	Tools int `json:"tools"`
}

// replicaReport is what a replica holds only in memory, and the others' pages show.
type replicaReport struct {
	ID, Digest string
	BaseURL    string
	Approvals  []Approval
	// Servers are by key.
	Servers map[string]ReplicaView
}

// Disagreeing returns the views of the replicas in which the server is in another state than here.
func (s ServerInfo) Disagreeing() []ReplicaView {
	return slices.DeleteFunc(slices.Clone(s.Replicas), func(v ReplicaView) bool { return v.State == s.State })
}

func (g *Gateway) ownView(o *offer) ReplicaView {
	return ReplicaView{Replica: g.cluster.Name(), Status: o.live.Status(), Tools: o.summary().Tools}
}

func (g *Gateway) replicaViews(o *offer) (views []ReplicaView) {
	for _, report := range g.others.all() {
		if view, known := report.Servers[o.Key()]; known {
			views = append(views, view)
		}
	}
	if len(views) == 0 || g.options.Passive {
		return views
	}
	return slices.Insert(views, 0, g.ownView(o))
}

// observed is a server's state here. A console that is opened for one command observes nothing, and takes a replica's word.
func (g *Gateway) observed(s *server) Status {
	if g.options.Passive {
		for _, report := range g.others.all() {
			if view, known := report.Servers[s.Key()]; known {
				return view.Status
			}
		}
	}
	return s.live.Status()
}

func (g *Gateway) ownReport() replicaReport {
	report := replicaReport{ID: g.cluster.ID(), BaseURL: g.options.BaseURL, Approvals: g.approvals.list(), Servers: map[string]ReplicaView{}}
	var digest maphash.Hash
	digest.SetSeed(hashSeed)
	for _, a := range report.Approvals {
		fmt.Fprintln(&digest, a.ID)
	}
	for _, o := range g.currentIndex().offers {
		report.Servers[o.Key()] = g.ownView(o)
		fmt.Fprintln(&digest, o.Key(), report.Servers[o.Key()])
	}
	report.Digest = fmt.Sprint(digest.Sum64())
	return report
}

// giveReport leaves out the arguments, which may be large, of the approvals that the asker has.
func (g *Gateway) giveReport(_ context.Context, known []string) (replicaReport, error) {
	report := g.ownReport()
	for i, a := range report.Approvals {
		if slices.Contains(known, a.ID) {
			report.Approvals[i] = Approval{ID: a.ID}
		}
	}
	return report, nil
}

// watchReplicas advertises this replica's report, and fetches those of the others when they do.
func (g *Gateway) watchReplicas(ctx context.Context) {
	changed, stop := g.Watch()
	defer stop()
	for {
		g.cluster.Advertise(g.ownReport().Digest)
		var again <-chan time.Time
		if !g.readReplicas(ctx, false) {
			again = time.After(replicaPatience)
		}
		time.Sleep(20 * time.Millisecond) // a burst of changes shares one report
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-again:
		}
	}
}

// readReplicas fetches the reports that are new, or all of them, and says whether it could.
func (g *Gateway) readReplicas(ctx context.Context, all bool) (complete bool) {
	g.others.reading.Lock()
	defer g.others.reading.Unlock()
	before, now, complete := g.others.all(), []replicaReport{}, true
	for _, peer := range g.cluster.Peers() {
		report := replicaReport{ID: peer.ID}
		if at := slices.IndexFunc(before, func(r replicaReport) bool { return r.ID == peer.ID }); at >= 0 {
			report = before[at]
		}
		if all || report.Digest != peer.Digest {
			var err error
			report, err = g.fetchReport(ctx, report)
			complete = complete && err == nil
		}
		now = append(now, report)
	}
	g.others.reports.Store(&now)
	if !slices.EqualFunc(before, now, func(a, b replicaReport) bool { return a.ID == b.ID && a.Digest == b.Digest }) {
		g.changed()
	}
	return complete
}

// fetchReport returns a replica's next report, or with an error the last one.
func (g *Gateway) fetchReport(ctx context.Context, last replicaReport) (replicaReport, error) {
	ids, known := []string{}, map[string]Approval{}
	for _, a := range last.Approvals {
		ids, known[a.ID] = append(ids, a.ID), a
	}
	report, err := g.others.report.Ask(ctx, last.ID, ids)
	if err != nil {
		return last, err
	}
	for i, a := range report.Approvals {
		if had, ok := known[a.ID]; ok {
			report.Approvals[i] = had
		}
	}
	return report, nil
}
