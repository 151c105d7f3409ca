package gateway

import (
	"strings"

	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

// The tools that bring resources and prompts to clients that only use tools.
const (
	resourcesList = "resources_list"
	resourcesRead = "resources_read"
	promptsList   = "prompts_list"
	promptsGet    = "prompts_get"
)

var utilityTools = []*upstream.Tool{
	utilityTool(resourcesList, "List this server's resources and resource templates.", `{"type":"object","properties":{}}`),
	utilityTool(resourcesRead, "Read one of this server's resources.",
		`{"type":"object","properties":{"uri":{"type":"string","description":"The resource's URI."}},"required":["uri"]}`),
	utilityTool(promptsList, "List this server's prompts.", `{"type":"object","properties":{}}`),
	utilityTool(promptsGet, "Get one of this server's prompts.",
		`{"type":"object","properties":{"name":{"type":"string","description":"The prompt's name."},`+
			`"arguments":{"type":"object","description":"The prompt's arguments.","additionalProperties":{"type":"string"}}},"required":["name"]}`),
}

func utilityTool(name, description, schema string) *upstream.Tool {
	return upstream.NewTool(wire.Object{
		{Name: "name", Value: wire.Quote(name)},
		{Name: "description", Value: wire.Quote(description)},
		{Name: "inputSchema", Value: wire.Raw(schema)},
		{Name: "annotations", Value: wire.Raw(`{"readOnlyHint":true}`)},
	})
}

func isResourceTool(name string) bool { return strings.HasPrefix(name, "resources_") }

// routeUtility turns a call of a utility tool into the request that it stands for.
func (v *view) routeUtility(it *item, params wire.Object) route {
	o, arguments := it.offer, params.Open("arguments")
	// Whatever else the call carries, such as its progress token, goes along.
	rest := params.Without("name", "arguments")
	var r route
	switch it.key {
	case resourcesList:
		r = route{gate: it.gate, answer: wire.Object{
			{Name: "resources", Value: v.list(&v.resources, o, true)},
			{Name: "resourceTemplates", Value: v.list(&v.templates, o, true)},
		}}
	case promptsList:
		r = route{gate: it.gate, answer: wire.Object{{Name: "prompts", Value: v.list(&v.prompts, o, true)}}}
	case resourcesRead:
		uri := strings.TrimPrefix(arguments.Text("uri"), o.qualify(""))
		if uri == "" {
			return route{offer: o, refusal: wire.ToolText("Give the resource's uri.", true)}
		}
		r = route{gate: it.gate, method: wire.ReadResource, params: rest.With("uri", wire.Quote(uri))}
	case promptsGet:
		prompt := v.promptOf(o, arguments.Text("name"))
		if prompt == nil {
			return route{offer: o, refusal: wire.ToolText("This server has no such prompt. "+promptsList+" gives their names.", true)}
		}
		if given := arguments.Get("arguments"); !wire.IsNull(given) {
			rest = rest.With("arguments", given)
		}
		r = route{gate: prompt.gate, method: wire.GetPrompt, params: rest.With("name", wire.Quote(prompt.key))}
	}
	r.offer, r.tool, r.finish = o, it.tool, asToolResult
	return r
}

// promptOf finds a server's prompt by its exposed or its own name.
func (ix *index) promptOf(o *offer, name string) *item {
	for _, it := range ix.prompts.items {
		if it.offer == o && (it.exposed == name || it.key == name) {
			return it
		}
	}
	return nil
}

// asToolResult presents the reply to a resource or prompt request as a tool's.
func asToolResult(reply wire.Reply) wire.Reply {
	switch {
	case reply.Error != nil:
		return wire.ToolText(reply.ErrorMessage(), true)
	case reply.NeedsInput():
		return reply
	case reply.Fields.Get("contents") == nil:
		return wire.ToolText(string(reply.Fields.Without("_meta", "resultType", "ttlMs", "cacheScope").Raw()), false)
	}
	var content []wire.Raw
	for _, resource := range wire.Elements(reply.Fields.Get("contents")) {
		content = append(content, wire.Object{{Name: "type", Value: wire.Quote("resource")}, {Name: "resource", Value: resource}}.Raw())
	}
	return wire.Result(wire.Object{{Name: "content", Value: wire.Array(content)}})
}
