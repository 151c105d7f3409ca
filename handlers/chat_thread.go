package handlers

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// A card shows this much of a result. The rest is behind a link.
const (
	maxCardText   = 8 << 10
	maxCardBlocks = 20
)

// threadCache keeps one stream from drawing and sending a whole conversation
// again for each word of a reply.
type threadCache struct {
	// settled holds the messages that cannot change any more.
	settled map[messageKey]templ.Component
	// whole is drawn anew only when shape changes, such as by a new message.
	shape string
	whole templ.Component
}

// messageKey has the time as well, since Retry puts a new reply in the old one's place.
type messageKey struct {
	id      int
	created int64
}

func (x *Exchange) frozen(part templ.Component) (templ.Component, error) {
	html, err := x.html(part)
	return templ.Raw(html), err
}

// draw returns the thread, and apart from it the messages of the last turn.
func (t *threadCache) draw(x *Exchange, c views.Chat, approvals []gateway.Approval) (whole templ.Component, current []templ.Component, err error) {
	settled, parts, turnStart, key := map[messageKey]templ.Component{}, make([]templ.Component, len(c.Messages)), 0, messageKey{}
	for i, m := range c.Messages {
		key = messageKey{m.ID, m.Created.UnixNano()}
		if parts[i] = t.settled[key]; parts[i] == nil {
			if parts[i], err = x.frozen(views.Message(chatMessage(c.ID, m, approvals))); err != nil {
				return nil, nil, err
			}
		}
		if !m.Open() {
			settled[key] = parts[i]
		}
		if m.Role == chat.User {
			turnStart = i
		}
	}
	t.settled = settled
	if shape := fmt.Sprint(key, c.Busy); shape != t.shape || len(parts) == 0 {
		t.shape = shape
		t.whole, err = x.frozen(views.Thread(c, parts))
	}
	return t.whole, parts[turnStart:], err
}

func chatMessage(chatID string, m chat.Message, approvals []gateway.Approval) views.ChatMessage {
	shown := views.ChatMessage{Message: m, ChatID: chatID}
	if m.Role != chat.Tool {
		return shown
	}
	shown.Arguments = plain.Revealed(plain.Cut(indent(wire.Raw(m.Call.Arguments)), maxCardText))
	if at := slices.IndexFunc(approvals, func(a gateway.Approval) bool { return a.ID == m.Call.Approval }); at >= 0 {
		shown.Approval = &approvals[at]
	}
	for _, q := range m.Call.Questions {
		shown.Forms = append(shown.Forms, questionArguments(q))
	}
	if m.Call.Result == nil && m.Call.Error == nil {
		return shown
	}
	shown.Result = readResult(m.Call.Reply(), time.Duration(m.Call.TookUs)*time.Microsecond)
	shown.Result.Blocks = shown.Result.Blocks[:min(len(shown.Result.Blocks), maxCardBlocks)]
	for i := range shown.Result.Blocks {
		block, address := &shown.Result.Blocks[i], shown.ResultURL()+"/"+strconv.Itoa(i)
		if block.Text = plain.Cut(block.Text, maxCardText); block.Image != "" {
			block.Image = address
		} else if block.Audio != "" {
			block.Audio = address
		}
	}
	return shown
}

var errNoResult = fault.New(fault.NotFound, "The conversation has no such result.")

func (h *Handlers) chatCall(x *Exchange) (chat.Call, error) {
	id, _ := strconv.Atoi(x.r.PathValue("message"))
	c, err := h.Chat.Read(x.ctx, x.user, x.chatID(), max(id, 1), 1)
	if err != nil {
		return chat.Call{}, err
	} else if len(c.Messages) == 0 || c.Messages[0].ID != id || c.Messages[0].Role != chat.Tool {
		return chat.Call{}, errNoResult
	}
	return c.Messages[0].Call, nil
}

// sendUntrusted answers with a server's bytes, in a sandbox as an SVG can hold script.
func (x *Exchange) sendUntrusted(contentType string, body []byte) error {
	x.w.Header().Set("Content-Type", contentType)
	x.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, err := x.w.Write(body)
	return gone(err)
}

// ChatResult answers with all of a call's result.
func (h *Handlers) ChatResult(x *Exchange) error {
	call, err := h.chatCall(x)
	if err != nil {
		return err
	}
	return x.sendUntrusted("text/plain; charset=utf-8", slices.Concat(call.Result, call.Error))
}

// ChatMedia answers with a picture or a sound of a call's result.
func (h *Handlers) ChatMedia(x *Exchange) error {
	call, err := h.chatCall(x)
	if err != nil {
		return err
	}
	blocks := call.Content()
	at, err := strconv.Atoi(x.r.PathValue("block"))
	if err != nil || at < 0 || at >= len(blocks) {
		return errNoResult
	}
	media, encoded := blocks[at], blocks[at].Text("data")
	if resource := media.Open("resource"); resource != nil {
		media, encoded = resource, resource.Text("blob")
	}
	kind := mediaType.FindString(media.Text("mimeType"))
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || kind == "" {
		return errNoResult
	}
	return x.sendUntrusted(kind, data)
}
