package gateway

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/node"
	"mcpconsole/store"
)

const nodeTokenKind = "mccnode"

// NodeInfo is a node as it is now.
type NodeInfo struct {
	store.Node
	Connected bool   `json:"connected"`
	Version   string `json:"version,omitempty"`
	// Problem says what is wrong with its file, or why its link was last refused.
	Problem string       `json:"problem,omitempty"`
	Servers []NodeServer `json:"servers"`
}

// NodeServer is one of a connected node's servers.
type NodeServer struct {
	Name  string `json:"name"`
	State State  `json:"status"`
}

// Standing is the node's state in a word or two.
func (n NodeInfo) Standing() string {
	switch {
	case n.Connected:
		return "connected"
	case n.Seen.IsZero():
		return "never connected"
	}
	return "offline"
}

// NewNode holds a node's token, which is shown only this once.
type NewNode struct {
	Name  string `json:"name"`
	Token string `json:"token"`
	URL   string `json:"url"`
	// Command starts the node, and Caveat says why it may not reach this console from another machine.
	Command string `json:"command"`
	Caveat  string `json:"caveat,omitempty"`
}

// Nodes lists the nodes by name.
func (g *Gateway) Nodes(ctx context.Context, actor auth.User) ([]NodeInfo, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	return g.describeNodes(ctx)
}

func (g *Gateway) describeNodes(ctx context.Context) ([]NodeInfo, error) {
	rows, err := g.store.Nodes(ctx)
	all := make([]NodeInfo, len(rows))
	for i, row := range rows {
		link, refusal := g.nodes.of(row)
		all[i] = NodeInfo{Node: row, Connected: link != nil, Problem: refusal, Servers: []NodeServer{}}
		if link == nil {
			all[i].Servers = append(all[i].Servers, g.serversElsewhere(row.Name)...)
			all[i].Connected = len(all[i].Servers) > 0
			continue
		}
		roster := link.Roster()
		all[i].Seen, all[i].Version, all[i].Problem = time.Now(), roster.Version, strings.TrimSpace(roster.Problem+" "+refusal)
		for _, s := range roster.Servers {
			all[i].Servers = append(all[i].Servers, NodeServer{s.Live.Name, s.Live.Status().State})
		}
	}
	return all, err
}

// serversElsewhere returns a node's servers as another replica has them.
func (g *Gateway) serversElsewhere(name string) (servers []NodeServer) {
	for _, report := range g.others.all() {
		for _, key := range slices.Sorted(maps.Keys(report.Servers)) {
			if owner, _ := config.NodeOf(key); owner == name {
				servers = append(servers, NodeServer{key, report.Servers[key].State})
			}
		}
		if servers != nil {
			break
		}
	}
	return servers
}

// CreateNode makes a node and its token.
func (g *Gateway) CreateNode(ctx context.Context, actor auth.User, name string) (created NewNode, err error) {
	name = strings.ToLower(strings.TrimSpace(name))
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		if err := config.ValidNodeName(name); err != nil {
			return "", err
		}
		rows, err := g.store.Nodes(ctx)
		if err != nil {
			return "", err
		} else if slices.ContainsFunc(rows, func(n store.Node) bool { return n.Name == name }) {
			return "", &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already a node named " + name + "."}
		}
		// It must not inherit what an earlier node of this name was given.
		if err := g.forgetNode(ctx, actor, name); err != nil {
			return "", err
		}
		token, hash := auth.NewToken(nodeTokenKind)
		created = describeNewNode(name, token, g.BaseURL())
		return "Created the node " + name, g.store.AddNode(ctx, name, hash)
	})
	return created, err
}

// RotateNodeToken gives a node a new token, and cuts the link of the old one. Its grants stay.
func (g *Gateway) RotateNodeToken(ctx context.Context, actor auth.User, name string) (rotated NewNode, err error) {
	name = strings.ToLower(name)
	err = g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		token, hash := auth.NewToken(nodeTokenKind)
		if err := g.cutNode(ctx, name, g.store.SetNodeToken(ctx, name, hash)); err != nil {
			return "", err
		}
		rotated = describeNewNode(name, token, g.BaseURL())
		return sentence("Replaced the token of the node %s", name)
	})
	return rotated, err
}

// cutNode follows up the write that took a node's token away.
func (g *Gateway) cutNode(ctx context.Context, name string, written error) error {
	if errors.Is(written, store.ErrNotFound) {
		return fault.New(fault.NotFound, "There is no node named %q.", name)
	} else if written != nil {
		return written
	}
	return g.cutRevokedNodes(ctx)
}

func describeNewNode(name, token, url string) NewNode {
	created := NewNode{Name: name, Token: token, URL: url, Command: "CONSOLE_NODE_TOKEN=" + token + " console node run --url " + url}
	if node.InClear(url) {
		created.Caveat = "This address is not encrypted, so a node refuses it unless you add --allow-http. Put the console behind https if you can."
	} else if strings.HasPrefix(url, "http:") {
		created.Caveat = "Only this machine reaches that address. For another one, start the console with --public-url, and give the node that URL."
	}
	return created
}

// RevokeNode deletes a node with its token, its grants and its saved approvals, and cuts its link.
func (g *Gateway) RevokeNode(ctx context.Context, actor auth.User, name string) error {
	name = strings.ToLower(name)
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		if err := g.cutNode(ctx, name, g.store.DeleteNode(ctx, name)); err != nil {
			return "", err
		}
		// The node is out even if the document cannot be written. CreateNode tries again.
		g.report("forget the node's grants", g.forgetNode(ctx, actor, name))
		return sentence("Revoked the node %s", name)
	})
}

// nodeName is empty unless a node runs the server.
func (s *server) nodeName() string {
	if s.hosted == nil {
		return ""
	}
	name, _ := config.NodeOf(s.Name)
	return name
}

// guest reports whether the server is from outside the document.
func (s *server) guest() bool { return s.file != "" || s.hosted != nil }

func (s *server) errOnNode() error {
	name, own := config.NodeOf(s.Name)
	return fault.New(fault.Conflict, "%s is configured on the node %s. Change %s in that machine's console.json, and it applies at once.", s.Name, name, own)
}
