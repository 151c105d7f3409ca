package chat

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpconsole/internal/wire"
)

// Content returns the blocks of a tool's result.
func (c Call) Content() (blocks []wire.Object) {
	for _, raw := range wire.Elements(wire.Open(c.Result).Get("content")) {
		blocks = append(blocks, wire.Open(raw))
	}
	return blocks
}

// ResultText is the whole answer as the model reads it.
func (c Call) ResultText() string {
	if c.Error != nil {
		return c.Reply().ErrorMessage()
	}
	var parts []string
	hasText := false
	for _, block := range c.Content() {
		parts, hasText = append(parts, blockText(block)), hasText || block.Text("type") == "text"
	}
	if structured := wire.Open(c.Result).Get("structuredContent"); structured != nil && !hasText {
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n")
}

func blockText(block wire.Object) string {
	switch resource := block.Open("resource"); block.Text("type") {
	case "text":
		return block.Text("text")
	case "image", "audio":
		return fmt.Sprintf("[%s, shown to the user]", block.Text("mimeType"))
	case "resource":
		if resource.Get("blob") != nil {
			return fmt.Sprintf("[binary resource %s]", resource.Text("uri"))
		}
		return resource.Text("uri") + "\n" + resource.Text("text")
	}
	return string(block.Raw())
}

var readOnTool = newTool("mcp__read_result", "Read on in a tool result that was cut.",
	wire.Raw(`{"type":"object","properties":{"result":{"type":"integer"},"offset":{"type":"integer"}},"required":["result","offset"]}`))

// excerpt returns about room bytes of a result from offset on, and says how to get the rest.
func excerpt(m Message, offset, room int) string {
	text := m.Call.ResultText()
	// Cuts move forward to the next whole character, so the pieces join up.
	align := func(at int) int {
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
		return min(at, len(text))
	}
	start := align(offset)
	end := align(start + room)
	if end == len(text) {
		return text[start:]
	}
	return fmt.Sprintf("%s\n\n[Cut at byte %d of %d. To read on, call %s with {\"result\":%d,\"offset\":%d}.]",
		text[start:end], end, len(text), readOnTool.Function.Name, m.ID, end)
}

// readOn serves readOnTool from the conversation itself, so no server is called again.
func readOn(messages []Message, arguments wire.Object, room int) wire.Reply {
	id, _ := strconv.Atoi(string(arguments.Get("result")))
	offset, err := strconv.Atoi(string(arguments.Get("offset")))
	if id < 1 || id > len(messages) || messages[id-1].Call.Shown == 0 || err != nil || offset < 0 {
		return wire.ToolText("Give result and offset as the note at the end of a cut result has them.", true)
	}
	return wire.ToolText(excerpt(messages[id-1], offset, room), false)
}
