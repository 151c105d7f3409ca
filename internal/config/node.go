package config

import (
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// nodeMark starts the name of every node's server, and of no other. It stands
// first so that no pattern written for another server can match one.
const nodeMark = "node:"

// A node's name has no underscore, which ends it in a prefix, and outlasts the shortening of one.
var nodeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,19}$`)

// ValidNodeName reports why a name cannot be given to a node.
func ValidNodeName(name string) error {
	if !nodeName.MatchString(name) {
		return fault.Field("name", "A node's name has up to 20 lower-case letters, digits and hyphens, and starts with a letter.")
	}
	return nil
}

// NodeServerName is the name in the console of one of a node's servers.
func NodeServerName(node, server string) string { return nodeMark + node + "/" + server }

// NodeOf undoes NodeServerName. node is empty for any other name.
func NodeOf(name string) (node, server string) {
	if !hasNodeMark(name) {
		return "", name
	}
	node, server, _ = strings.Cut(name[len(nodeMark):], "/")
	return strings.ToLower(node), server
}

// NodePrefix starts the prefix of each of a node's servers.
func NodePrefix(node string) string { return node + "_" }

func hasNodeMark(name string) bool {
	return len(name) >= len(nodeMark) && strings.EqualFold(name[:len(nodeMark)], nodeMark)
}

// NodeSwitch is a key under mcp that lists nodes' servers, whose entries the console does not have.
type NodeSwitch string

// The console's switches. Each can only tighten what the node has set.
const (
	DisabledOnNodes NodeSwitch = "disabledOnNodes"
	PinnedOnNodes   NodeSwitch = "pinnedOnNodes"
)

var nodeSwitches = []NodeSwitch{DisabledOnNodes, PinnedOnNodes}

func (r *reader) nodeSwitch(n *json5.Node, path string, d *Document) {
	var names []string
	r.read(n, path, &names)
	for _, item := range n.Children {
		if node, server := NodeOf(item.Text); ValidNodeName(node) != nil || server == "" || strings.Contains(server, "*") {
			r.fail(item, path, "%s takes whole names of nodes' servers, such as node:laptop/files", path)
		}
	}
	if d.onNodes == nil {
		d.onNodes = map[NodeSwitch][]string{}
	}
	d.onNodes[NodeSwitch(n.Key)] = names
}

// Lists reports whether a switch is set for a node's server.
func (d *Document) Lists(key NodeSwitch, name string) bool {
	return slices.ContainsFunc(d.onNodes[key], func(listed string) bool { return strings.EqualFold(listed, name) })
}

// SwitchOnNode returns the document's text with a switch set or unset for a node's server.
func (d *Document) SwitchOnNode(text []byte, key NodeSwitch, name string, set bool) ([]byte, error) {
	if d.Lists(key, name) == set {
		return text, nil
	}
	names := slices.DeleteFunc(slices.Clone(d.onNodes[key]), func(listed string) bool { return strings.EqualFold(listed, name) })
	if set {
		names = append(names, name)
	} else if len(names) == 0 {
		return edit(text, func(root *json5.Node) error {
			prune(root.Get("mcp"), func(n *json5.Node) bool { return n.Key == string(key) })
			return nil
		})
	}
	return json5.Set(text, []string{"mcp", string(key)}, names)
}

// RemoveNode deletes what the document says about a node's servers by name, and
// the keys of toolOverrides that itsOwn picks, as for RemoveServer.
func RemoveNode(text []byte, node string, itsOwn func(key string, mode Mode) bool) ([]byte, error) {
	its := func(name string) bool {
		owner, _ := NodeOf(name)
		return owner == node
	}
	return edit(text, func(root *json5.Node) error {
		for _, key := range nodeSwitches {
			prune(root.Get("mcp", string(key)), func(n *json5.Node) bool { return its(n.Text) })
		}
		for _, owner := range slices.Concat(children(root.Get("audiences")), children(root.Get("agents"))) {
			prune(owner.Get("servers"), func(n *json5.Node) bool { return its(n.Text) })
			for _, byServer := range []string{"grants", "serverDefaults", "toolOverrides"} {
				prune(owner.Get(byServer), func(n *json5.Node) bool { return its(n.Key) })
			}
			pruneModes(owner, itsOwn)
		}
		return nil
	})
}
