package endpoint

import (
	"bytes"
	"slices"

	"mcpconsole/internal/wire"
)

// A client rejects a whole result over one part that its revision lacks, though the call
// has run. So such a part is spelt in that revision's terms. Any other result keeps its bytes.

func forLegacyClient(reply wire.Reply, revision string) wire.Reply {
	if revision <= wire.LastBatching {
		reply = respellEach(reply, "content", func(block wire.Raw) wire.Raw { return knownBlock(block, revision) })
		reply = respellEach(reply, "messages", func(raw wire.Raw) wire.Raw {
			message := wire.Open(raw)
			if block := knownBlock(message.Get("content"), revision); block != nil {
				return message.With("content", block).Raw()
			}
			return nil
		})
	}
	switch structured := reply.Fields.Get("structuredContent"); {
	case structured == nil:
	case structured.Kind() != '{' && reply.Fields.Get("resultType") != nil: // only a modern server may send that
		return wire.Result(withText(reply.Fields.Without("structuredContent"), structured))
	case revision <= wire.LastBatching && len(wire.Elements(reply.Fields.Get("content"))) == 0:
		return wire.Result(withText(reply.Fields, structured))
	}
	return reply
}

// withText makes structured content the text of a result that has none.
func withText(fields wire.Object, structured wire.Raw) wire.Object {
	content := wire.Elements(fields.Get("content"))
	if slices.ContainsFunc(content, func(block wire.Raw) bool { return wire.Open(block).Text("type") == "text" }) {
		return fields
	}
	return fields.With("content", wire.Array(append(content, wire.TextBlock(string(structured)))))
}

// respellEach replaces the items of a list for which respell does not return nil.
func respellEach(reply wire.Reply, member string, respell func(wire.Raw) wire.Raw) wire.Reply {
	list := reply.Fields.Get(member)
	if !bytes.Contains(list, []byte(`"resource_link"`)) && !bytes.Contains(list, []byte(`"audio"`)) {
		return reply
	}
	items, changed := wire.Elements(list), false
	for i, item := range items {
		if respelt := respell(item); respelt != nil {
			items[i], changed = respelt, true
		}
	}
	if !changed {
		return reply
	}
	return wire.Result(reply.Fields.With(member, wire.Array(items)))
}

// knownBlock returns nil for content that a revision before 2025-06-18 has.
func knownBlock(raw wire.Raw, revision string) wire.Raw {
	var known wire.Object
	block := wire.Open(raw)
	switch kind := block.Text("type"); {
	case kind == "resource_link":
		known = wire.Open(wire.TextBlock(string(raw)))
	case kind == "audio" && revision == wire.Oldest:
		resource := wire.Object{{Name: "uri", Value: wire.Quote("mcp-console://audio")}}
		for _, member := range block {
			if name, kept := map[string]string{"data": "blob", "mimeType": "mimeType"}[member.Name]; kept {
				resource = resource.With(name, member.Value)
			}
		}
		known = wire.Object{{Name: "type", Value: wire.Quote("resource")}, {Name: "resource", Value: resource.Raw()}}
	default:
		return nil
	}
	if annotations := block.Get("annotations"); annotations != nil {
		known = known.With("annotations", annotations)
	}
	return known.Raw()
}
