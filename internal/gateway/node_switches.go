package gateway

import (
	"cmp"
	"context"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
)

// switchOnNode sets or unsets one of the console's switches for a node's server. The node learns nothing of it.
func (g *Gateway) switchOnNode(ctx context.Context, actor auth.User, key config.NodeSwitch, name string, set bool) error {
	return g.editDocument(ctx, actor, func(e *edit) (note string, err error) {
		// A switch that is set here needs no link to be unset.
		if !e.doc.Lists(key, name) {
			s, err := e.server(name)
			if err != nil {
				return "", err
			} else if !set && (key == config.PinnedOnNodes && s.Entry.Pin || key == config.DisabledOnNodes && !s.Entry.IsEnabled()) {
				return "", s.errOnNode()
			}
			name = s.Name
		}
		if note = "Switched the server " + name + " " + onOff(!set); key == config.PinnedOnNodes {
			note = "Switched pin " + onOff(set) + " for the server " + name
		}
		e.text, err = e.doc.SwitchOnNode(e.text, key, name, set)
		return note, cmp.Or(err, g.overridden("mcp", string(key)))
	})
}

// withSwitches returns the entry that a node has declared, as the document tightens it.
func withSwitches(doc *config.Document, name string, entry config.Entry) config.Entry {
	if doc.Lists(config.DisabledOnNodes, name) {
		entry.Enabled = new(false)
	}
	entry.Pin = entry.Pin || doc.Lists(config.PinnedOnNodes, name)
	return entry
}
