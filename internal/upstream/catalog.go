package upstream

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/wire"
)

// Catalog is what a server offers. It is immutable.
type Catalog struct {
	Listing
	Tools                         []*Tool
	Prompts, Resources, Templates []Item
	// Notes say what was left out of the lists, and why.
	Notes []string
	// encoded is the listing as it is cached, and as catalogs are compared.
	encoded    string
	impersonal func() *Catalog
}

// Listing is a server's own account of itself.
type Listing struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Protocol     string `json:"protocol"`
	Instructions string `json:"instructions,omitempty"`
	// The capabilities that the console relays.
	HasPrompts     bool `json:"hasPrompts,omitzero"`
	HasResources   bool `json:"hasResources,omitzero"`
	HasSubscribe   bool `json:"hasSubscribe,omitzero"`
	HasCompletions bool `json:"hasCompletions,omitzero"`
	HasLogging     bool `json:"hasLogging,omitzero"`
	// Lists holds every page's items, by the name of the result's member.
	Lists map[string][]wire.Raw `json:"lists"`
}

// Item is a prompt, a resource or a resource template.
type Item struct {
	// Key is its name, URI or URI template.
	Key        string
	Definition wire.Object
}

func newCatalog(listing Listing) *Catalog {
	c := &Catalog{Listing: listing, encoded: string(wire.Encode(listing))}
	c.impersonal = sync.OnceValue(c.withoutResources)
	for _, item := range c.items("tools", "name") {
		c.Tools = append(c.Tools, NewTool(item.Definition))
	}
	c.Prompts, c.Resources, c.Templates = c.items("prompts", "name"), c.items("resources", "uri"), c.items("resourceTemplates", "uriTemplate")
	return c
}

func (c *Catalog) items(list, keyName string) (items []Item) {
	seen := map[string]bool{}
	for _, raw := range c.Lists[list] {
		definition := conform(wire.Open(raw), definitionRules)
		switch key := definition.Text(keyName); {
		case key == "":
			c.Notes = append(c.Notes, fmt.Sprintf("One of the %s has no %s, and is left out.", list, keyName))
		case seen[key]:
			c.Notes = append(c.Notes, fmt.Sprintf("%q is in the %s twice. The first is used.", key, list))
		default:
			if seen[key] = true; definition.Get("name") == nil {
				definition = definition.With("name", wire.Quote(key))
			}
			items = append(items, Item{key, definition})
		}
	}
	return items
}

// list reads all that the server offers. Only its tools are vital: if another
// list fails, what came of it or the previous one stands.
func (c *conn) list(ctx context.Context, previous *Catalog, limit int) (*Catalog, error) {
	caps := c.hello.Capabilities
	listing := Listing{
		Name: c.hello.ServerInfo.Name, Version: c.hello.ServerInfo.Version, Protocol: c.protocol(), Instructions: c.hello.Instructions,
		HasPrompts: caps.Prompts != nil, HasResources: caps.Resources != nil, HasSubscribe: caps.Resources != nil && caps.Resources.Subscribe,
		HasCompletions: caps.Completions != nil, HasLogging: caps.Logging != nil, Lists: map[string][]wire.Raw{},
	}
	for _, list := range []struct {
		method, member string
		offered        bool
	}{
		// A server that declares nothing at all usually has tools.
		{wire.ListTools, "tools", caps.Tools != nil || !listing.HasPrompts && !listing.HasResources},
		{wire.ListPrompts, "prompts", listing.HasPrompts},
		{wire.ListTemplates, "resourceTemplates", listing.HasResources},
		{wire.ListResources, "resources", listing.HasResources},
	} {
		if !list.offered {
			continue
		}
		timeout := c.spec.ConnectTimeout
		if list.method != wire.ListTools && previous == nil {
			timeout = min(timeout, sideListTimeout)
		}
		items, err := c.pages(ctx, list.method, list.member, limit, timeout)
		if err != nil && (list.method == wire.ListTools || !c.alive() || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			if c.log.add(SourceConsole, err.Error()); previous == nil && kindOf(err) == kindTimeout {
				c.announce() // to be listed again with more patience, once the tools are on offer
			} else if previous != nil && len(items) < len(previous.Lists[list.member]) {
				items = previous.Lists[list.member]
			}
		}
		listing.Lists[list.member] = items
	}
	return newCatalog(listing), nil
}

// pages reads one list within a time. With an error it returns what it got.
func (c *conn) pages(ctx context.Context, method, member string, limit int, timeout time.Duration) (items []wire.Raw, err error) {
	params, seen := wire.Object{}, map[[2]string]bool{}
	for deadline := time.Now().Add(timeout); ; {
		reply, err := c.call(ctx, Request{Method: method, Params: params}, max(time.Until(deadline), 1))
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case kindOf(err) == kindTimeout:
			return items, failf(ActionLogs, "If the server needs longer, raise its connectionTimeoutMs.", "The server timed out, with no end to %s in %s", method, timeout).as(kindTimeout)
		case err != nil:
			f := *asFailure(err)
			f.Reason += " (" + method + ")"
			return items, &f
		case reply.Code() == jsonrpc.CodeMethodNotFound:
			return nil, nil
		case reply.Error != nil:
			return items, failf(ActionLogs, remedyLogs, "The server refused %s: %s", method, reply.ErrorMessage())
		}
		c.proven.CompareAndSwap(nil, &method)
		page := wire.Elements(reply.Fields.Get(member))
		// A cursor is opaque, and one may stand for many pages. Only if it brings the same page again would the list never end.
		visit := [2]string{params.Text("cursor"), firstKey(page)}
		if seen[visit] {
			return items, nil
		}
		seen[visit] = true
		for _, item := range page {
			if wire.TooDeep(item) {
				c.log.add(SourceConsole, fmt.Sprintf("One of the %s nests deeper than the limit of %d, and is left out.", member, wire.MaxDepth))
			} else {
				items = append(items, bytes.ToValidUTF8(item, []byte("\uFFFD")))
			}
		}
		if len(items) > limit || len(seen) > limit+1 {
			return items[:min(len(items), limit)], failf("", "Raise limits.toolsPerServer.", "The server lists more than the limit of %d %s", limit, member)
		}
		// Only the modern revision says that an empty one goes on.
		cursor := reply.Fields.Get("nextCursor")
		if wire.IsNull(cursor) || string(cursor) == `""` && !c.modern() {
			return items, nil
		}
		params = wire.Object{{Name: "cursor", Value: cursor}}
	}
}

func firstKey(page []wire.Raw) string {
	if len(page) == 0 {
		return ""
	}
	item := wire.Open(page[0])
	return item.Text("name") + " " + item.Text("uri") + item.Text("uriTemplate")
}

// cachedCatalog is a listing with the connection settings that it came from.
type cachedCatalog struct {
	Fingerprint string   `json:"fingerprint"`
	Listing     wire.Raw `json:"listing"`
}

// decodeCatalog returns nil unless the cache is from a server with these settings.
func decodeCatalog(text, fingerprint string) *Catalog {
	var cached cachedCatalog
	var listing Listing
	if json.Unmarshal([]byte(text), &cached, wire.Lenient) != nil || cached.Fingerprint != fingerprint ||
		json.Unmarshal(cached.Listing, &listing, wire.Lenient) != nil {
		return nil
	}
	return newCatalog(listing)
}

func (c *Catalog) cache(fingerprint string) string {
	return string(wire.Encode(cachedCatalog{fingerprint, wire.Raw(c.encoded)}))
}
