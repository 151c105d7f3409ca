package gateway

import (
	"context"
	"errors"
	"maps"

	"mcpconsole/internal/cluster"
	"mcpconsole/store"
)

// refresh reads into memory what is stored: all of it at the start, and after
// that what any replica has changed.
func (g *Gateway) refresh(ctx context.Context, changed cluster.Changes) (err error) {
	g.writing.Lock()
	defer g.writing.Unlock()
	if g.state.Load() == nil {
		if err := errors.Join(g.logins.Load(ctx), g.loadSecrets(ctx), g.loadSessions(ctx), g.loadGrants(ctx)); err != nil {
			return err
		}
		g.logins.followed = g.logins.Standings()
		return g.openDocument(ctx)
	}
	defer g.activity.Notify()
	defer g.changed()
	// The document comes first, as the other steps may apply it again, and a new secret must not meet an old address.
	if changed.Has(store.TopicDocument, store.KindSecret.Topic(), kindAgentFile.Topic()) {
		err = g.refreshDocument(ctx, changed.Has(kindAgentFile.Topic()))
	}
	if err == nil && changed.Has(store.TopicUsers, store.TopicSessions) {
		err = g.loadUsers(ctx)
	}
	if err == nil && changed.Has(store.TopicNodes) {
		err = g.cutRevokedNodes(ctx)
	}
	if err == nil && changed.Has(store.TopicGrants) {
		err = g.loadGrants(ctx)
	}
	if err == nil && changed.Has(store.KindLogin.Topic()) {
		err = g.followLogins(ctx)
	}
	if err != nil {
		return err
	}
	return g.refreshServers(ctx, changed)
}

func (g *Gateway) refreshDocument(ctx context.Context, anyway bool) (err error) {
	before := g.secrets
	if err = g.loadSecrets(ctx); err != nil {
		return err
	}
	if anyway || !maps.Equal(before, g.secrets) {
		err = g.adopt(ctx, g.state.Load().doc.Text)
	} else {
		err = g.reload(ctx)
	}
	if err != nil {
		g.secrets = before
	}
	return err
}

func (g *Gateway) refreshServers(ctx context.Context, changed cluster.Changes) (err error) {
	read := false
	g.definitions.saving.Lock()
	for key, s := range g.state.Load().byKey {
		if err == nil && changed.Has(store.ServerTopic(key)) {
			var cache string
			cache, err = g.readAccepted(ctx, key)
			s.live.Remember(cache)
			read = true
		}
	}
	if g.definitions.saving.Unlock(); read {
		g.invalidate()
	}
	return err
}
