package gateway

import (
	"context"
	"sync"
	"time"
)

const (
	// A node that was connected within nodeRecency of a start is expected for as long again.
	nodeRecency = 2 * time.Minute
	// nodePatience bounds the wait for expected nodes, from the first request that needs them.
	nodePatience = 5 * time.Second
)

// expectedNodes are those that have yet to find a console that has just started.
// Requests wait for them, and /readyz must not: a balancer would then keep the nodes away too.
type expectedNodes struct {
	names    map[string]bool // guarded by nodeLinks.mu
	deadline func() time.Time
}

func (g *Gateway) expectNodes(ctx context.Context) error {
	rows, err := g.store.Nodes(ctx)
	started, names := time.Now(), map[string]bool{}
	for _, row := range rows {
		if started.Sub(row.Seen) < nodeRecency {
			names[row.Name] = true
		}
	}
	if len(names) > 0 {
		g.nodes.expected.Store(&expectedNodes{names, sync.OnceValue(func() time.Time {
			return time.Now().Add(min(nodePatience, nodeRecency-time.Since(started)))
		})})
	}
	return err
}

// arrived notes that a node's servers are laid out.
func (n *nodeLinks) arrived(name string) {
	if expected := n.expected.Load(); expected != nil {
		n.change(func() {
			if delete(expected.names, name); len(expected.names) == 0 {
				n.expected.Store(nil)
			}
		})
	}
}

// await returns once every expected node has arrived or been given up.
func (n *nodeLinks) await(ctx context.Context) {
	for expected := n.expected.Load(); expected != nil && ctx.Err() == nil; expected = n.expected.Load() {
		if time.Now().After(expected.deadline()) {
			n.expected.Store(nil)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
