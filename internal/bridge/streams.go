package bridge

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/wire"
)

const (
	retryEvery = 200 * time.Millisecond
	// refusedRetryEvery is for a token that is refused, and will work again only if its owner is enabled.
	refusedRetryEvery = 30 * time.Second
)

// listChanges pairs each list change with the member of a listen request that asks for it.
var listChanges = []struct{ method, wanted string }{
	{wire.ToolsChanged, "toolsListChanged"}, {wire.PromptsChanged, "promptsListChanged"}, {wire.ResourcesChanged, "resourcesListChanged"},
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (b *bridge) remember(m wire.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch m.Method {
	case wire.SetLevel, wire.Subscribe:
		b.standing[m.Params.Text("uri")] = m
	case wire.Unsubscribe:
		delete(b.standing, m.Params.Text("uri"))
	}
}

// holdStream keeps a legacy client's GET stream open. After a gap it restores
// the client's settings, and has it list again, since anything may have changed.
func (b *bridge) holdStream(ctx context.Context) {
	for gap, wait := false, retryEvery; !gap || pause(ctx, wait); gap = true {
		refused := b.console.stream(ctx, b.write, func() {
			if !gap {
				return
			}
			b.mu.Lock()
			standing := slices.Collect(maps.Values(b.standing))
			b.mu.Unlock()
			for _, m := range standing {
				_, _ = b.console.exchange(ctx, m, wire.Request(m.ID, m.Method, m.Params), func([]byte) {})
			}
			for _, change := range listChanges {
				b.write(wire.Request(nil, change.method, nil))
			}
		})
		if wait = retryEvery; refused {
			wait = refusedRetryEvery
		}
	}
}

// holdListen does the same for a modern client's subscriptions/listen, which
// the client sees acknowledged once and never broken.
func (b *bridge) holdListen(ctx context.Context, m wire.Message, line []byte) {
	acknowledged := false
	tag := wire.Object{{Name: "_meta", Value: wire.Object{{Name: mcp.MetaKeySubscriptionID, Value: m.ID}}.Raw()}}
	hear := func(message []byte) {
		heard, _ := wire.Parse(message)
		if heard.Method != wire.Acknowledged || !acknowledged {
			acknowledged = true
			b.write(message)
			return
		}
		for _, change := range listChanges {
			if wire.IsTrue(heard.Params.Open("notifications").Get(change.wanted)) {
				b.write(wire.Request(nil, change.method, tag))
			}
		}
	}
	for {
		reply, err := b.console.exchange(ctx, m, line, hear)
		if err != nil && !acknowledged && ctx.Err() == nil {
			reply = wire.Fail(jsonrpc.CodeInternalError, "%v", err)
		}
		// An internal error is also how a console says that it cannot serve just now.
		if reply.Error != nil && (!acknowledged || reply.Code() != jsonrpc.CodeInternalError) {
			b.write(wire.Response(m.ID, reply))
			return
		} else if !pause(ctx, retryEvery) {
			return
		}
	}
}
