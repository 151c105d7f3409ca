package gateway

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/wire"
)

// Draft is an entry to probe or to save. It may hold secrets in the clear, and
// masks that stand for the saved entry's values.
type Draft struct {
	Name  string       `json:"name"`
	Entry config.Entry `json:"entry"`
	// Written is Entry as a client wrote it, if one did. Its unknown keys are saved too.
	Written wire.Raw `json:"-"`
	// Plain lists the fields, such as "env.REGION", to keep out of the secret store.
	Plain []string `json:"plain,omitempty"`
	// Version is ServerDetail's when editing, and empty when adding.
	Version string `json:"version,omitempty"`
	// Again lets an add replace an entry of that name, which keeps its enabled
	// state and whatever restrictions the draft does not set.
	Again bool `json:"again,omitzero"`
	// Patch, if set, takes the place of Entry: it changes some keys of the saved one.
	Patch *config.Patch `json:"patch,omitzero"`
	// GrantAll opens a new server to every audience.
	GrantAll bool `json:"grantAll,omitzero"`
}

// versionOf is keyed, as the value may hold a guessable secret.
func (g *Gateway) versionOf(value any) string {
	mac := hmac.New(sha256.New, g.store.DeriveKey("entry versions"))
	mac.Write(wire.Encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// complete checks a draft against the document, and fills in what its masks stand for.
func (g *Gateway) complete(st *state, draft Draft) (name string, entry config.Entry, err error) {
	st, name = st.asWritten(), strings.TrimSpace(draft.Name)
	var previous config.Entry
	switch saved, missing := st.server(name); {
	case missing != nil && draft.Patch != nil:
		return "", entry, missing
	case missing != nil && draft.Version != "":
		return "", entry, fault.New(fault.Conflict, "%s was removed while you were editing it.", name)
	case missing != nil:
		if err := config.ValidName(name); err != nil {
			return "", entry, fault.Field("name", "%w", err)
		}
	case saved.guest(), saved.variable != "":
		_, err := st.ownServer(name)
		return "", entry, err
	case draft.Patch != nil:
		entry, err = draft.Patch.Apply(*saved.Entry)
		return saved.Name, entry, err
	case draft.Version == "" && !draft.Again:
		return "", entry, &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already a server named " + saved.Name + "."}
	case draft.Version != "" && draft.Version != g.versionOf(saved.Entry):
		return "", entry, fault.New(fault.Conflict, "%s was changed while you were editing it. Load it again, so that neither change is lost.", saved.Name)
	default:
		name, previous = saved.Name, *saved.Entry
	}
	if entry, err = draft.Entry.Unmasked(previous); err != nil {
		return "", entry, err
	}
	if draft.Again {
		keepRestrictions(&entry, &previous)
	}
	return name, entry, entry.Validate()
}

// keepRestrictions makes sure that adding a server again never opens it wider by omission.
func keepRestrictions(entry, previous *config.Entry) {
	if entry.Enabled == nil {
		entry.Enabled = previous.Enabled
	}
	if entry.Prefix == nil {
		entry.Prefix = previous.Prefix
	}
	if entry.Approval == "" {
		entry.Approval = previous.Approval
	}
	if entry.Scope == "" {
		entry.Scope = previous.Scope
	}
	if len(entry.ToolFilter.Include) == 0 {
		entry.ToolFilter.Include = previous.ToolFilter.Include
	}
	if len(entry.ToolFilter.Exclude) == 0 {
		entry.ToolFilter.Exclude = previous.ToolFilter.Exclude
	}
	if entry.Parallel == nil {
		entry.Parallel = previous.Parallel
	}
	if entry.Sharing == "" {
		entry.Sharing = previous.Sharing
	}
	entry.Pin = entry.Pin || previous.Pin
}

// SaveServer adds or changes a server, moving its secrets to the store. It does
// not probe. The warnings are for the admin to see now.
func (g *Gateway) SaveServer(ctx context.Context, actor auth.User, draft Draft) (warnings []string, err error) {
	err = g.editDocument(ctx, actor, func(e *edit) (string, error) {
		name, entry, err := g.complete(e.state, draft)
		if err != nil {
			return "", err
		}
		if warnings = entry.Warnings(); draft.Patch != nil {
			draft.Plain = e.doc.Server(name).Entry.ValueFields() // what is in the file by choice stays there
		}
		if err = e.putServer(name, entry, draft.Plain); err == nil && draft.Written != nil {
			e.text, err = config.PutUnknown(e.text, name, draft.Written, draft.Version != "")
		}
		if err != nil {
			return "", asInvalid(err)
		}
		switch {
		case e.doc.Server(name) != nil:
			if draft.GrantAll {
				warnings = append(warnings, name+" was added before, so its grants are kept as they were")
			}
			return sentence("Edited the server %s", name)
		case draft.GrantAll:
			e.text, err = grantAll(e.text, e.doc.Policy.Clone(), name)
			return "Added the server " + name + " for every audience", err
		}
		return sentence("Added the server %s", name)
	})
	return warnings, err
}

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
		return g.switchOnNode(ctx, actor, name, on)
	}
	return g.editEntry(ctx, actor, name, func(s *server, entry *config.Entry) (string, error) {
		if entry.IsEnabled() != on {
			entry.Enabled = &on
		}
		path := []string{"mcp", "servers", s.Name}
		return "Switched the server " + s.Name + " " + onOff(on), cmp.Or(g.overridden(append(path, "enabled")...), g.overridden(append(path, "disabled")...))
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

// RemoveServer deletes an entry with its secrets, logins, grants and switches.
func (g *Gateway) RemoveServer(ctx context.Context, actor auth.User, name string) error {
	revoke := func() {}
	defer func() { revoke() }() // a slow provider must not hold up other changes
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		before := g.state.Load()
		note, err := g.rewrite(ctx, actor, func(e *edit) (string, error) {
			s, err := e.ownServer(name)
			if err != nil {
				return "", err
			}
			e.text, err = config.RemoveServer(e.text, s.Name)
			return "Removed the server " + s.Name, cmp.Or(err, g.overridden("mcp", "servers", s.Name))
		})
		if err != nil {
			return "", err
		}
		revoke = g.dropLogins(ctx, actor, before.byKey[strings.ToLower(name)])
		return note, g.forget(ctx, strings.ToLower(name))
	})
}

// forget deletes what is stored for a server that is no longer in the document.
func (g *Gateway) forget(ctx context.Context, key string) error {
	st := g.state.Load()
	if st.byKey[key] != nil {
		return nil
	}
	g.definitions.load(key, "")
	if err := g.store.ForgetServer(ctx, key, config.SecretNames(st.doc.Text)); err != nil {
		return err
	}
	return errors.Join(g.loadSecrets(ctx), g.loadSessions(ctx), g.loadGrants(ctx), g.logins.Load(ctx))
}

// forgetMissing forgets the servers that left the document before a time.
func (g *Gateway) forgetMissing(ctx context.Context, before time.Time) error {
	return g.alone(ctx, func() error {
		known, err := g.store.Servers(ctx)
		for _, row := range known {
			if !row.Missing.IsZero() && row.Missing.Before(before) {
				err = errors.Join(err, g.forget(ctx, row.Name))
			}
		}
		return err
	})
}
