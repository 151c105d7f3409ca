package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
)

// editEntry changes a saved entry. work gets a copy, and returns the note.
func (g *Gateway) editEntry(ctx context.Context, actor auth.User, name string, work func(s *server, entry *config.Entry) (string, error)) error {
	return g.editDocument(ctx, actor, func(e *edit) (string, error) {
		s, err := e.ownServer(name)
		if err != nil {
			return "", err
		}
		entry := s.Entry.Clone()
		note, err := work(s, &entry)
		if err == nil {
			e.text, err = config.PutServer(e.text, s.Name, entry)
		}
		return note, err
	})
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// SetServerEnabled flips a server's own switch.
func (g *Gateway) SetServerEnabled(ctx context.Context, actor auth.User, name string, on bool) error {
	if node, _ := config.NodeOf(name); node != "" {
		return g.switchOnNode(ctx, actor, config.DisabledOnNodes, name, !on)
	}
	return g.editEntry(ctx, actor, name, func(s *server, entry *config.Entry) (string, error) {
		if entry.IsEnabled() != on {
			entry.Enabled = &on
		}
		return "Switched the server " + s.Name + " " + onOff(on), g.overridden("mcp", "servers", s.Name, "enabled")
	})
}

// SetEnabled flips the mcp.enabled master switch.
func (g *Gateway) SetEnabled(ctx context.Context, actor auth.User, on bool) error {
	return g.editDocument(ctx, actor, func(e *edit) (note string, err error) {
		if e.doc.Enabled != on {
			e.text, err = json5.Set(e.text, []string{"mcp", "enabled"}, on)
		}
		return "Switched MCP " + onOff(on), cmp.Or(err, g.overridden("mcp", "enabled"))
	})
}

// SetToolIncluded writes one tool, by upstream name, into or out of toolFilter.
func (g *Gateway) SetToolIncluded(ctx context.Context, actor auth.User, name, tool string, on bool) error {
	return g.editEntry(ctx, actor, name, func(s *server, entry *config.Entry) (string, error) {
		filter := &entry.ToolFilter
		if on {
			filter.Exclude = slices.DeleteFunc(filter.Exclude, func(pattern string) bool { return pattern == tool })
		}
		pattern, excluded := glob.First(filter.Exclude, tool)
		_, included := glob.First(filter.Include, tool)
		switch {
		case strings.Contains(tool, "*"):
			return "", fault.New(fault.Invalid, "%s cannot be switched by itself, as a * in the tool filter is a wildcard. Rules under Settings → Access can name it as %s.", tool, s.Expose(tool))
		case on && excluded:
			// Spelling the pattern out would let in tools that the server adds later.
			return "", fault.New(fault.Conflict, "%s is excluded by the pattern %q. Change that pattern in the server's tool filter.", tool, pattern)
		case on && !included && len(filter.Include) > 0:
			filter.Include = append(filter.Include, tool)
		case !on && !excluded:
			filter.Exclude = append(filter.Exclude, tool)
		}
		return "Switched the tool " + tool + " of " + s.Name + " " + onOff(on), g.overridden("mcp", "servers", s.Name, "toolFilter")
	})
}

// Reconnect reads a server's references again, drops its connections and connects anew.
func (g *Gateway) Reconnect(ctx context.Context, actor auth.User, name string) error {
	err := g.manage(ctx, actor, func(ctx context.Context) (string, error) { return g.reconnect(ctx, name) })
	// A node has one set of connections for all replicas.
	if node, _ := config.NodeOf(name); err == nil && node == "" {
		_, err = g.others.reconnect.AskAll(ctx, name)
	}
	return err
}

// reconnect is this replica's part. The caller holds g.writing.
func (g *Gateway) reconnect(ctx context.Context, name string) (note string, err error) {
	before, err := g.state.Load().server(name)
	if err != nil {
		return "", err
	}
	if err := g.reapply(ctx); err != nil {
		return "", err
	}
	if after, _ := g.state.Load().server(name); after != nil && after.live == before.live {
		after.live.Reconnect()
	}
	return sentence("Reconnected the server %s", before.Name)
}
