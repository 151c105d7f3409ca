package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/glob"
	"mcpconsole/internal/upstream"
)

// RemoveServer deletes an entry with its secrets, logins, grants and switches.
func (g *Gateway) RemoveServer(ctx context.Context, actor auth.User, name string) error {
	owed := revocations{}
	defer g.revokeAll(ctx, actor, owed)
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		var s *server
		note, err := g.rewrite(ctx, actor, func(e *edit) (note string, err error) {
			if s, err = e.ownServer(name); err != nil {
				return "", err
			}
			return "Removed the server " + s.Name, cmp.Or(e.removeServers(s), g.overridden("mcp", "servers", s.Name))
		})
		if err != nil {
			return "", err
		}
		return note, g.discard(ctx, s, owed)
	})
}

// removeServers takes entries out of the text, with the rules that bind no other server.
func (e *edit) removeServers(leaving ...*server) (err error) {
	for _, gone := range leaving {
		e.text, err = config.RemoveServer(e.text, gone.Name, func(key string, mode config.Mode) bool {
			return gone.NamedBy(key) && !slices.ContainsFunc(e.servers, func(other *server) bool {
				return !slices.Contains(leaving, other) && other.boundBy(key, mode)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// boundBy reports whether a key of toolOverrides, with its mode, may apply to one of the server's tools.
func (s *server) boundBy(key string, mode config.Mode) bool {
	if catalog := s.live.Catalog(); s.Prefix == "" && catalog != nil && slices.ContainsFunc(catalog.Tools, func(t *upstream.Tool) bool {
		return glob.Match(strings.ToLower(key), strings.ToLower(t.Name))
	}) {
		return true
	}
	// Only a restriction reaches a namesake in an agent file, and only that may pass to it with the prefix.
	return s.NamedBy(key) && (s.file == "" || mode != config.ModeAllow)
}

// discard signs everyone out of a server that was just removed, and forgets it.
func (g *Gateway) discard(ctx context.Context, s *server, owed revocations) (err error) {
	owed[s.Name], err = g.logins.SignOutAll(ctx, s.Key(), s.spec)
	g.report("sign out of a removed server", err)
	return g.forget(ctx, s.Key())
}

// forget deletes what is stored for a server that is no longer in the document.
func (g *Gateway) forget(ctx context.Context, key string) error {
	st := g.state.Load()
	if st.byKey[key] != nil {
		return nil
	}
	g.definitions.load(key, "")
	if err := g.store.ForgetServer(ctx, key, st.mentionedSecrets()); err != nil {
		return err
	}
	g.invalidate() // the index recalls what an offline node offered
	return errors.Join(g.loadSecrets(ctx), g.loadSessions(ctx), g.loadGrants(ctx), g.logins.Load(ctx))
}

// forgetMissing forgets the servers that left the document before a time.
func (g *Gateway) forgetMissing(ctx context.Context, before time.Time) error {
	return g.alone(ctx, func(ctx context.Context) error {
		known, err := g.store.Servers(ctx)
		for _, row := range known {
			if !row.Missing.IsZero() && row.Missing.Before(before) {
				err = errors.Join(err, g.forget(ctx, row.Name))
			}
		}
		return err
	})
}
