package gateway

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/yosida95/uritemplate/v3"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
)

// qualifiedScheme starts a URI that names its server. Only a URI that two
// servers share is listed so, but any may be read so.
const qualifiedScheme = "mcp-console://server/"

func (s *server) qualify(uri string) string {
	return qualifiedScheme + url.QueryEscape(s.Key()) + "/" + uri
}

func templateMatcher(template string) func(uri string) bool {
	pattern := sync.OnceValue(func() *regexp.Regexp {
		if parsed, err := uritemplate.New(template); err == nil {
			return parsed.Regexp()
		}
		return nil
	})
	return func(uri string) bool { return pattern() != nil && pattern().MatchString(uri) }
}

// owners returns the servers that a URI may belong to, by the best evidence there is.
func (v *view) owners(s *Session, uri string) []*offer {
	for _, t := range []*table{&v.resources, &v.templates} {
		if it := t.byName[uri]; it != nil {
			return []*offer{it.offer}
		}
	}
	if o := v.offerOf[s.links.server(uri)]; o != nil {
		return []*offer{o}
	}
	scheme, _, _ := strings.Cut(uri, ":")
	listed := slices.Concat(v.resources.items, v.templates.items)
	var owners []*offer
	for _, evidence := range []func(*item) bool{
		func(it *item) bool { return it.key == uri },
		func(it *item) bool { return it.definition.Get("uriTemplate") != nil && it.matches(uri) },
		func(it *item) bool { return strings.HasPrefix(it.key, scheme+":") },
	} {
		for _, it := range listed {
			if evidence(it) && !slices.Contains(owners, it.offer) {
				owners = append(owners, it.offer)
			}
		}
		if len(owners) > 0 {
			return owners
		}
	}
	// With nothing to go by, the URI is sent only if there is just one server to send it to.
	owners = slices.DeleteFunc(slices.Clone(v.offers), func(o *offer) bool { return !o.catalog.HasResources || !v.readsFrom(o) })
	if len(owners) > 1 {
		return nil
	}
	return owners
}

func (v *view) readsFrom(o *offer) bool { return v.permits(o.utility[resourcesRead]) }

func (v *view) routeResource(s *Session, method string, params wire.Object) route {
	uri := params.Text("uri")
	r := route{method: method, params: params, tool: utilityNamed(resourcesRead)}
	if rest, qualified := strings.CutPrefix(uri, qualifiedScheme); qualified {
		escaped, own, _ := strings.Cut(rest, "/")
		key, _ := url.QueryUnescape(escaped)
		if r.offer = v.offerOf[key]; r.offer != nil {
			r.params, r.finish = params.With("uri", wire.Quote(own)), renameContents(own, uri)
		}
	} else if owners := v.owners(s, uri); len(owners) > 0 {
		r.offer = owners[0]
		if owners = slices.DeleteFunc(owners, func(o *offer) bool { return !v.readsFrom(o) }); len(owners) == 1 {
			r.offer = owners[0]
		} else if len(owners) > 1 {
			return route{refusal: wire.Fail(jsonrpc.CodeInvalidParams, "More than one server may have this resource. Ask for one by name, such as %s or %s",
				plain.Line(owners[0].qualify(uri), maxQuotedName), plain.Line(owners[1].qualify(uri), maxQuotedName))}
		}
	}
	if r.offer == nil || uri == "" {
		return route{unknown: true, refusal: wire.Fail(wire.CodeLegacyResourceNotFound, "Resource not found").WithData(map[string]string{"uri": uri})}
	}
	r.gate = r.offer.utility[resourcesRead]
	return r
}

// renameContents gives a resource back under the URI that it was asked for by.
func renameContents(own, asked string) func(wire.Reply) wire.Reply {
	return func(reply wire.Reply) wire.Reply {
		contents := wire.Elements(reply.Fields.Get("contents"))
		if len(contents) == 0 {
			return reply
		}
		for i, raw := range contents {
			if content := wire.Open(raw); content.Text("uri") == own {
				contents[i] = content.With("uri", wire.Quote(asked)).Raw()
			}
		}
		return wire.Result(reply.Fields.With("contents", wire.Array(contents)))
	}
}
