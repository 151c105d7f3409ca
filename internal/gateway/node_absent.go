package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/node"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/upstream"
)

// rememberRoster keeps a node's servers, so that a call can be told why it fails while the node is offline.
func (g *Gateway) rememberRoster(ctx context.Context, name string, roster *node.Roster) error {
	memos := map[string]string{}
	for _, s := range roster.Servers {
		memos[strings.ToLower(s.Live.Name)] = s.Live.Memo()
	}
	return g.store.SaveCatalogs(ctx, config.NodeServerName(name, ""), memos)
}

// absentView is the session's view as it would be if the nodes that are offline were
// back. Nothing is listed from it, and it is asked only about names that are not known.
func (g *Gateway) absentView(ctx context.Context, s *Session) *view {
	ix := g.currentIndex()
	full := ix.absent.Load()
	if full == nil {
		var err error
		if full, err = g.withAbsent(ctx, ix); err != nil {
			g.report("recall the servers of offline nodes", err)
			return g.viewOf(s)
		}
		ix.absent.Store(full)
	}
	return full.viewFor(&s.settings.Load().subject)
}

func (g *Gateway) withAbsent(ctx context.Context, ix *index) (*index, error) {
	catalogs, err := g.recallAbsent(ctx, ix.state)
	if err != nil || len(catalogs) == 0 {
		return ix, err
	}
	st := *ix.state
	st.servers = slices.Clone(st.servers)
	var named []*policy.Server
	for _, s := range st.servers {
		named = append(named, new(s.Server)) // the state in force keeps its prefixes
	}
	for s := range catalogs {
		st.servers, named = append(st.servers, s), append(named, &s.Server)
	}
	policy.AssignPrefixes(named)
	return buildIndex(&st, func(s *server) (*upstream.Catalog, baseline) {
		if s.absent {
			return catalogs[s], g.definitions.of(s.Key())
		}
		return s.live.Catalog(), g.definitions.of(s.Key())
	}), nil
}

// recallAbsent returns the servers that nodes last declared and that are not laid out, with their catalogs.
func (g *Gateway) recallAbsent(ctx context.Context, st *state) (map[*server]*upstream.Catalog, error) {
	rows, err := g.store.Nodes(ctx)
	catalogs := map[*server]*upstream.Catalog{}
	for _, row := range rows {
		if slices.ContainsFunc(st.servers, func(s *server) bool { return s.nodeName() == row.Name }) {
			continue
		}
		memos, err := g.store.Catalogs(ctx, config.NodeServerName(row.Name, ""))
		if err != nil {
			return nil, err
		}
		for _, memo := range memos {
			name, entry, catalog, err := upstream.ReadMemo(memo)
			if err != nil {
				return nil, err
			} else if s := nodeServer(st.doc, name, entry); st.byKey[s.Key()] == nil {
				s.absent, catalogs[s] = true, catalog
			}
		}
	}
	return catalogs, err
}

// routeAbsent routes a request that only a server of an offline node could answer.
func (g *Gateway) routeAbsent(ctx context.Context, s *Session, req Request) (v *view, r route, found bool) {
	v = g.absentView(ctx, s)
	if r = v.route(s, req.Method, req.Params); r.gate != nil {
		return v, r, r.offer.absent
	}
	for _, o := range v.offers {
		if at := o.unlistedAs(req.Params.Text("name")); at != nil && o.absent {
			return v, route{offer: o, gate: at}, true
		}
	}
	return v, r, false
}

// offline says why an absent server cannot be reached, and what to do.
func (s *server) offline() string {
	name, _ := config.NodeOf(s.Name)
	return nodeOffline(name)
}

func nodeOffline(name string) string {
	return fmt.Sprintf("The node %s is offline. Check that `console node run` is running on that machine and can reach the console, "+
		"and it reconnects by itself.", name)
}

// whyNotOnNode names the reason for which there is no such server of a node, and what to do.
func (g *Gateway) whyNotOnNode(server string) error {
	name, own := config.NodeOf(server)
	nodes, err := g.describeNodes(context.Background())
	if err != nil {
		return err
	}
	at := slices.IndexFunc(nodes, func(n NodeInfo) bool { return n.Name == name })
	if at < 0 {
		return fault.New(fault.NotFound, "There is no node named %q. `console node list` shows the nodes, and `console node create` adds one.", name)
	}
	n := nodes[at]
	var why string
	switch link, _ := g.nodes.of(n.Node); {
	case !n.Connected && n.Seen.IsZero():
		why = "The node " + name + " has never connected. Start `console node run` on that machine, with the node's token."
	case !n.Connected:
		why = nodeOffline(name)
	case !slices.ContainsFunc(n.Servers, func(s NodeServer) bool { return strings.EqualFold(s.Name, server) }):
		why = fmt.Sprintf("The node %s has no server named %q. Add it to that machine's console.json, or find its name with `console node list`.", name, own)
	case link == nil:
		why = "The node " + name + " is connected to another replica, but not to this one. If that lasts, have the load balancer spread the node's connections."
	default:
		why = "The node " + name + " has only just declared that server. Try again."
	}
	return fault.New(fault.NotFound, "%s", strings.TrimSpace(why+" "+n.Problem))
}
