package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/node"
	"mcpconsole/store"
)

var errNodeToken = fault.New(fault.Unauthorized, "The node's token is missing, wrong or revoked.")

func (g *Gateway) nodeWith(ctx context.Context, tokenHash string) (store.Node, error) {
	row, err := g.store.Node(ctx, tokenHash)
	if errors.Is(err, store.ErrNotFound) {
		err = errNodeToken
	}
	return row, err
}

// AdmitNode checks a node's token, and returns the function that serves its link to the end.
func (g *Gateway) AdmitNode(ctx context.Context, token string) (func(context.Context, *node.Link), error) {
	row, err := g.nodeWith(ctx, auth.Hash(token))
	return func(ctx context.Context, link *node.Link) { g.serveNode(ctx, row, link) }, err
}

func (g *Gateway) serveNode(ctx context.Context, row store.Node, link *node.Link) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	n, open := &g.nodes, false
	n.change(func() {
		if open = !n.closed; open {
			n.ends[link] = end
			n.serving.Add(1)
		}
	})
	if !open {
		return
	}
	defer n.serving.Done()
	wake, stop := g.Watch()
	defer stop()
	err := link.Serve(ctx, node.Console{
		Manager: g.manager, Limits: g.Limits,
		Join: func() error { return g.joinNode(ctx, row, link) },
		Changed: func() error {
			if err := g.boundNames(ctx, row.Name, link.Roster()); err != nil {
				return err
			}
			defer n.arrived(row.Name)
			g.report("remember the node's servers", g.rememberRoster(ctx, row.Name, link.Roster()))
			return g.layOutNodes(context.WithoutCancel(ctx))
		},
	}, func() node.Hello {
		self, live := g.replicaIDs()
		return node.Hello{Node: row.Name, Replica: self, Replicas: live, Owner: g.state.Load().owner}
	}, wake)

	joined := false
	n.change(func() {
		if delete(n.ends, link); err != nil {
			n.refusals[row.TokenHash] = "A link was refused: " + err.Error() + "."
		}
		if joined = n.byName[row.Name].Link == link; joined {
			delete(n.byName, row.Name)
		}
	})
	if joined {
		g.report("note when the node was seen", g.store.SawNode(context.WithoutCancel(ctx), row.TokenHash))
		g.options.Logger.Info("a node has gone", "node", row.Name)
	}
	// Its tools must go even if the database is away for a while.
	for joined && !n.isClosed() && g.layOutNodes(context.WithoutCancel(ctx)) != nil {
		time.Sleep(time.Second)
	}
	g.changed()
}

// joinNode makes a link the node's own, unless another machine has the token and is still there.
func (g *Gateway) joinNode(ctx context.Context, row store.Node, link *node.Link) error {
	errTaken := errors.New("another machine is connected with this token, and each needs a node of its own")
	old, _ := g.nodes.of(row)
	if old != nil && old.Answers() {
		return errTaken
	}
	// Under g.writing, a revocation either finds this link or is found here.
	g.writing.Lock()
	defer g.writing.Unlock()
	if _, err := g.nodeWith(ctx, row.TokenHash); err != nil {
		return fault.From(err)
	} else if now, _ := g.nodes.of(row); now != nil && now != old {
		return errTaken
	}
	g.nodes.change(func() {
		if replaced := g.nodes.byName[row.Name]; replaced.Link != nil {
			g.nodes.ends[replaced.Link]()
		}
		g.nodes.byName[row.Name] = nodeLink{link, row.TokenHash}
		delete(g.nodes.refusals, row.TokenHash)
	})
	g.options.Logger.Info("a node has connected", "node", row.Name)
	g.report("note when the node was seen", g.store.SawNode(ctx, row.TokenHash))
	return nil
}

// boundNames keeps a node from filling the database, which remembers a server for 30 days after it has gone.
func (g *Gateway) boundNames(ctx context.Context, name string, roster *node.Roster) error {
	known, err := g.store.ServerNames(ctx, config.NodeServerName(name, ""))
	if err != nil {
		return fault.From(err)
	}
	before := len(known)
	for _, s := range roster.Servers {
		known = append(known, strings.ToLower(s.Live.Name))
	}
	slices.Sort(known)
	if count, limit := len(slices.Compact(known)), 2*g.Limits().Servers; count > limit && count > before {
		return fmt.Errorf("it has used more than %d server names in 30 days, which is twice limits.servers", limit)
	}
	return nil
}

// layOutNodes puts the nodes' present servers in force. Its error is fit to tell a node.
func (g *Gateway) layOutNodes(ctx context.Context) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	if err := g.reapply(ctx); err != nil {
		g.report("lay out the nodes' servers", err)
		return fault.From(err)
	}
	return nil
}

// cutRevokedNodes ends the links whose tokens are gone. The caller holds g.writing.
func (g *Gateway) cutRevokedNodes(ctx context.Context) error {
	rows, err := g.store.Nodes(ctx)
	if err != nil {
		return err
	}
	cut := false
	for name, link := range g.nodes.all() {
		if !slices.ContainsFunc(rows, func(row store.Node) bool { return row.TokenHash == link.tokenHash }) {
			g.nodes.change(func() { delete(g.nodes.byName, name) })
			link.Close()
			cut = true
		}
	}
	if !cut && !g.nodes.stale {
		g.currentIndex().absent.Store(nil) // one of its nodes may be gone
		return nil
	}
	err = g.reapply(ctx)
	g.nodes.stale = err != nil
	return err
}

// recordNodes notes that the connected nodes have been seen, in case the console does not get to see them go.
func (g *Gateway) recordNodes(ctx context.Context) (err error) {
	for _, link := range g.nodes.all() {
		err = errors.Join(err, g.store.SawNode(ctx, link.tokenHash))
	}
	return err
}
