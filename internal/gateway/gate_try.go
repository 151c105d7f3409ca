package gateway

import (
	"cmp"
	"context"
	"slices"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// TryTool calls a server's tool, by its upstream or else its exposed name, as the admin. It passes
// the gate and is logged like any call, so it may wait for an approval.
// arguments is a JSON object, or empty.
func (g *Gateway) TryTool(ctx context.Context, actor auth.User, server, tool string, arguments wire.Raw) (wire.Reply, error) {
	return g.try(ctx, actor, server, wire.CallTool, arguments, func(ix *index, o *offer) wire.Member {
		if it := cmp.Or(o.tool(tool), ix.tools.byName[tool]); it != nil && it.offer == o {
			return wire.Member{Name: "name", Value: wire.Quote(it.exposed)}
		}
		return wire.Member{Name: "name", Value: wire.Quote(o.Expose(tool))}
	})
}

// TryPrompt is TryTool for a prompt.
func (g *Gateway) TryPrompt(ctx context.Context, actor auth.User, server, prompt string, arguments wire.Raw) (wire.Reply, error) {
	return g.try(ctx, actor, server, wire.GetPrompt, arguments, func(ix *index, o *offer) wire.Member {
		if it := ix.promptOf(o, prompt); it != nil {
			return wire.Member{Name: "name", Value: wire.Quote(it.exposed)}
		}
		return wire.Member{Name: "name", Value: wire.Quote(o.Expose(prompt))}
	})
}

// TryResource is TryTool for reading a resource, by the server's own URI.
func (g *Gateway) TryResource(ctx context.Context, actor auth.User, server, uri string) (wire.Reply, error) {
	reply, err := g.try(ctx, actor, server, wire.ReadResource, nil, func(_ *index, o *offer) wire.Member {
		return wire.Member{Name: "uri", Value: wire.Quote(o.qualify(uri))}
	})
	if s, missing := g.state.Load().server(server); missing == nil {
		reply = renameContents(s.qualify(uri), uri)(reply)
	}
	return reply, err
}

func (g *Gateway) try(ctx context.Context, actor auth.User, server, method string, arguments wire.Raw, subject func(*index, *offer) wire.Member) (wire.Reply, error) {
	ix, o, err := g.offerFor(actor, server)
	if err != nil {
		return wire.Reply{}, err
	}
	params := wire.Object{subject(ix, o)}
	if len(arguments) > 0 {
		if !arguments.IsValid() || arguments.Kind() != '{' {
			return wire.Reply{}, fault.Field("arguments", "The arguments must be one JSON object.")
		}
		params = params.With("arguments", arguments)
	}
	s := passingSession(actor, append(slices.Clip(o.Agents), config.DefaultAgent)[0])
	defer s.revoke()
	return g.Relay(ctx, s, Request{Method: method, Params: params, Caller: &Caller{Session: s.ID}}), nil
}

func (o *offer) tool(name string) *item {
	for _, it := range o.tools {
		if it.key == name {
			return it
		}
	}
	return nil
}

func passingSessionID(user auth.User) string { return "try_" + user.ID }

// passingSession is outside any stored session, with the user's own reach.
func passingSession(actor auth.User, agent string) *Session {
	return newSession(store.Session{
		ID: passingSessionID(actor), Kind: kindTry, Name: "Try in the console", OwnerID: actor.ID,
		Agent: agent, Audience: string(config.Personal), Posture: string(policy.Full),
	}, actor)
}
