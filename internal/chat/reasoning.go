package chat

import (
	"strings"

	"mcpconsole/internal/wire"
)

// Reasoning is what a model thought before its calls. Some endpoints refuse
// the calls' results unless it comes back as they sent it.
type Reasoning struct {
	Text string `json:"reasoning_content,omitempty"`
	// Details are OpenRouter's blocks, which may be signed.
	Details []wire.Raw `json:"reasoning_details,omitempty"`
}

// thought is Reasoning as it builds up from a stream.
type thought struct {
	text   strings.Builder
	blocks []*block
	size   int
}

// block is one of the details. Its words come in pieces, and its signature, which is of them all, at the end.
type block struct {
	members wire.Object
	words   strings.Builder
}

// wordsKey names the member that comes in pieces, by type of block.
var wordsKey = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

func (t *thought) add(piece Reasoning) {
	t.text.WriteString(piece.Text)
	t.size += len(piece.Text)
	for _, raw := range piece.Details {
		t.size += len(raw)
		detail := wire.Open(raw)
		if len(t.blocks) == 0 || !t.blocks[len(t.blocks)-1].goesOnWith(detail) {
			t.blocks = append(t.blocks, &block{})
		}
		b := t.blocks[len(t.blocks)-1]
		b.words.WriteString(detail.Text(wordsKey[detail.Text("type")]))
		for _, member := range detail {
			if b.members.Get(member.Name) == nil || !wire.IsNull(member.Value) && string(member.Value) != `""` {
				b.members = b.members.With(member.Name, member.Value)
			}
		}
	}
}

func (b *block) goesOnWith(detail wire.Object) bool {
	kind := detail.Text("type")
	return wordsKey[kind] != "" && kind == b.members.Text("type") && string(detail.Get("index")) == string(b.members.Get("index"))
}

func (t *thought) whole() Reasoning {
	all := Reasoning{Text: t.text.String()}
	for _, b := range t.blocks {
		if key := wordsKey[b.members.Text("type")]; key != "" {
			b.members = b.members.With(key, wire.Quote(b.words.String()))
		}
		all.Details = append(all.Details, b.members.Raw())
	}
	return all
}
