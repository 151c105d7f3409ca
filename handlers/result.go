package handlers

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// A page shows this much of one text, and of one picture or sound in base64.
const (
	maxShownText  = 256 << 10
	maxShownMedia = 16 << 20
)

var mediaType = regexp.MustCompile(`^(image|audio)/[\w.+-]+`)

// try makes one request of a server and shows the answer.
func (x *Exchange) try(request func() (wire.Reply, error)) error {
	// The last result must not pass for this one's.
	if err := x.patch(views.NoResult()); err != nil {
		return err
	}
	began := time.Now()
	reply, err := request()
	if err != nil {
		return err
	}
	return x.reveal("result", views.ResultPanel(readResult(reply, time.Since(began))))
}

// readResult reads the answer to a call, a read or a prompt.
func readResult(reply wire.Reply, took time.Duration) views.Result {
	if reply.Error != nil {
		block := views.Block{Label: fmt.Sprintf("Code %d", reply.Code()), Text: cut(reply.ErrorMessage())}
		return views.Result{Failure: "Error", Took: took, Blocks: []views.Block{block}, Raw: indent(reply.Error)}
	}
	result, fields := views.Result{Took: took, Raw: indent(reply.Result)}, wire.Open(reply.Result)
	if wire.IsTrue(fields.Get("isError")) {
		result.Failure = "Tool error"
	}
	for _, content := range wire.Elements(fields.Get("content")) {
		result.Blocks = append(result.Blocks, contentBlock(content))
	}
	for _, resource := range wire.Elements(fields.Get("contents")) {
		result.Blocks = append(result.Blocks, resourceBlock(wire.Open(resource)))
	}
	for _, raw := range wire.Elements(fields.Get("messages")) {
		message := wire.Open(raw)
		block := contentBlock(message.Get("content"))
		block.Label = message.Text("role") + " · " + block.Label
		result.Blocks = append(result.Blocks, block)
	}
	if structured := fields.Get("structuredContent"); structured != nil {
		result.Blocks = append(result.Blocks, views.Block{Label: "Structured content", Text: indent(structured)})
	}
	return result
}

func contentBlock(raw wire.Raw) views.Block {
	switch content := wire.Open(raw); content.Text("type") {
	case "text":
		return views.Block{Label: "Text", Text: cut(content.Text("text"))}
	case "image", "audio":
		return mediaBlock(content.Text("mimeType"), content.Text("mimeType"), content.Text("data"))
	case "resource":
		return resourceBlock(content.Open("resource"))
	case "resource_link":
		return views.Block{Label: "Link to " + cmp.Or(content.Text("name"), "a resource"), Text: cut(content.Text("uri"))}
	default:
		return views.Block{Label: "Content of another type", Text: indent(raw)}
	}
}

func resourceBlock(resource wire.Object) views.Block {
	if resource.Get("blob") != nil {
		return mediaBlock(resource.Text("uri"), resource.Text("mimeType"), resource.Text("blob"))
	}
	return views.Block{Label: resource.Text("uri"), Text: cut(resource.Text("text"))}
}

func mediaBlock(label, mimeType, base64 string) views.Block {
	kind := mediaType.FindString(mimeType)
	switch {
	case kind == "" || len(base64) > maxShownMedia:
		return views.Block{Label: fmt.Sprintf("%s · %d bytes of binary data, not shown", label, len(strings.TrimRight(base64, "="))*3/4)}
	case strings.HasPrefix(kind, "image"):
		return views.Block{Label: label, Image: "data:" + kind + ";base64," + base64}
	}
	return views.Block{Label: label, Audio: "data:" + kind + ";base64," + base64}
}

// indent lays JSON out without reading its numbers, so large ones keep their digits.
func indent(raw wire.Raw) string {
	laidOut := raw.Clone()
	if len(raw) > maxShownText || laidOut.Indent(jsontext.WithIndent("  ")) != nil {
		return cut(string(raw))
	}
	return cut(string(laidOut))
}

func cut(text string) string {
	if len(text) <= maxShownText {
		return text
	}
	return fmt.Sprintf("%s\n… %d more bytes are not shown.", strings.ToValidUTF8(text[:maxShownText], ""), len(text)-maxShownText)
}
