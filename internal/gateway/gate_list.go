package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
)

// startGrace is how long after a server starts a listing waits for it. Some
// clients list only once; one server that hangs must not hold up the rest.
const startGrace = 750 * time.Millisecond

// awaitStarts waits a moment for nodes that are expected, and for servers that are just starting.
func (g *Gateway) awaitStarts(ctx context.Context) {
	g.nodes.await(ctx)
	starting := func(s *server) bool { return s.live.Starting(startGrace) }
	for began := time.Now(); slices.ContainsFunc(g.state.Load().servers, starting) && ctx.Err() == nil && time.Since(began) < startGrace; {
		time.Sleep(2 * time.Millisecond)
	}
}

func (g *Gateway) settledView(ctx context.Context, s *Session) *view {
	g.awaitStarts(ctx)
	return g.viewOf(s)
}

// relistedView also waits, within the same moment, for the changes that servers have announced.
func (g *Gateway) relistedView(ctx context.Context, s *Session) *view {
	g.nodes.await(ctx)
	ctx, cancel := context.WithTimeout(ctx, startGrace)
	defer cancel()
	party := s.party(g.settledView(ctx, s))
	for _, each := range g.state.Load().servers {
		each.live.AwaitListing(ctx, party)
	}
	return g.viewOf(s)
}

// List answers one of the four list methods, in one page.
func (g *Gateway) List(ctx context.Context, s *Session, method string, modern bool) wire.Member {
	v := g.relistedView(ctx, s)
	if method == wire.ListTools && v.mode(s) == config.Progressive {
		return wire.Member{Name: "tools", Value: metaTools}
	}
	list := map[string]struct {
		member string
		table  *table
	}{
		wire.ListTools: {"tools", &v.tools}, wire.ListPrompts: {"prompts", &v.prompts},
		wire.ListResources: {"resources", &v.resources}, wire.ListTemplates: {"resourceTemplates", &v.templates},
	}[method]
	return wire.Member{Name: list.member, Value: v.list(list.table, nil, modern)}
}

// Stamps tells a stream whether the session's lists have changed.
func (g *Gateway) Stamps(s *Session) Stamps {
	v := g.viewOf(s)
	stamps := v.stamps()
	if v.mode(s) == config.Progressive {
		stamps.Tools = 1 // the meta-tools never change
	}
	return stamps
}

// WatchOffers wakes when what some session is offered may have changed.
func (g *Gateway) WatchOffers() (changed <-chan struct{}, stop func()) { return g.offered.Watch() }

// Instructions joins those of the session's servers, and names the ones that are down.
func (g *Gateway) Instructions(ctx context.Context, s *Session) string {
	v := g.settledView(ctx, s)
	if v.mode(s) == config.Progressive {
		return v.briefing()
	}
	return v.instructions()
}

func (o *offer) instructions() string {
	return strings.TrimSpace(o.Entry.Instruction + "\n\n" + o.catalog.Instructions)
}

func (v *view) instructions() string {
	var parts []string
	for _, o := range v.offers {
		if !v.reaches(o) {
			continue
		}
		text := o.instructions()
		if status := o.live.Status(); o.downForAll(status) {
			text = strings.TrimSpace(fmt.Sprintf("This server was down (%s) when you connected. A call to it says whether it still is.\n\n%s", status.State, text))
		}
		if text != "" && o.Prefix != "" {
			text = fmt.Sprintf("# Server %s (tools %s%s*)\n\n%s", o.Name, o.Prefix, policy.Separator, text)
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}
