package gateway

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpconsole/internal/cluster"
)

// replicaPatience bounds a wait for another replica where its answer can be done without.
const replicaPatience = time.Second

// others is what this replica can ask of the others, and what it last heard from them.
type others struct {
	answer    cluster.Operation[givenAnswer, answerOutcome]
	links     cluster.Operation[foundLinks, struct{}]
	reconnect cluster.Operation[string, string]
	reapply   cluster.Operation[struct{}, struct{}]
	needKey   cluster.Operation[string, struct{}]
	report    cluster.Operation[[]string, replicaReport]

	// reports is replaced and never changed. reading orders its writers.
	reports atomic.Pointer[[]replicaReport]
	reading sync.Mutex
}

func (o *others) all() []replicaReport {
	if reports := o.reports.Load(); reports != nil {
		return *reports
	}
	return nil
}

// join loads all that is stored, and takes this console's place among its replicas.
func (g *Gateway) join(ctx context.Context) error {
	c := cluster.New(cluster.Options{
		Store: g.store, Logger: g.options.Logger, Name: g.options.ReplicaName, Guest: g.options.Passive, Refresh: g.refresh, Changed: g.changed,
	})
	g.cluster = c
	if err := c.Start(ctx); err != nil {
		return err
	}
	g.others.answer = cluster.Handle(c, "answer approval", g.takeAnswer)
	g.others.report = cluster.Handle(c, "report", g.giveReport)
	g.others.needKey = cluster.Handle(c, "need key", g.needKey)
	g.others.links = cluster.Handle(c, "links", func(_ context.Context, found foundLinks) (struct{}, error) {
		if s := g.sessions.get(found.Session); s != nil {
			s.links.add(found)
		}
		return struct{}{}, nil
	})
	g.others.reconnect = cluster.Handle(c, "reconnect", func(ctx context.Context, name string) (string, error) {
		g.writing.Lock()
		defer g.writing.Unlock()
		return g.reconnect(context.WithoutCancel(ctx), name)
	})
	g.others.reapply = cluster.Handle(c, "reapply", func(ctx context.Context, _ struct{}) (struct{}, error) {
		g.writing.Lock()
		defer g.writing.Unlock()
		return struct{}{}, g.reapply(context.WithoutCancel(ctx))
	})
	g.readReplicas(ctx, true)
	return nil
}

// Cluster lets /mcp and chat pass what belongs to a call or a turn to the replica that holds it.
func (g *Gateway) Cluster() *cluster.Cluster { return g.cluster }

// replicaIDs returns this replica's id, and those of all that are live, oldest first.
func (g *Gateway) replicaIDs() (self string, live []string) {
	live = []string{g.cluster.ID()}
	for _, peer := range g.cluster.Peers() {
		live = append(live, peer.ID)
	}
	slices.Sort(live)
	return g.cluster.ID(), live
}
