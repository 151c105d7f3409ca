//go:build linux

package e2e

import (
	"net/url"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func TestLimitsOfAChat(t *testing.T) {
	t.Parallel()
	model := newModel(t)
	c, _ := atLimit(t, nil, model.section())
	k, chats := c.talk(), c.mcpServe()
	c.mustRefusePost(k.route("/messages"), object{"text": padded("%s", 1<<20+1)}, "limit of 1 MB")
	model.will(says(padded("%s end", 1<<20)), says(padded("%s", 1<<20+1)))
	mustNotHold(t, k.say(padded("%s", 1<<20)), "limit")
	mustHold(t, k.say("more"), "limit of 1 MB")

	for _, bound := range []struct {
		tool, argument string
		most           int
	}{{"conversations_list", "limit", 500}, {"messages_read", "limit", 200}, {"events_poll", "limit", 200}, {"events_wait", "timeout_ms", 300_000}} {
		arguments := map[string]object{"messages_read": {"session_key": k.id}}[bound.tool]
		mustNotHold(t, chats.call(bound.tool, merged(object{bound.argument: bound.most}, arguments)), "error: ")
		mustHold(t, chats.call(bound.tool, merged(object{bound.argument: bound.most + 1}, arguments)), "error: ", bound.argument, toJSON(bound.most))
	}
}

func TestLimitsOfPages(t *testing.T) {
	t.Parallel()
	picture := func(size int) object {
		result := toJSON(object{"content": []object{{"type": "image", "mimeType": "image/png", "data": strings.Repeat("AAAA", size/3)}}})
		return transports["streamable-http"](t, mock.Options{Results: map[string]string{"tools/call": result}})
	}
	c, cl := atLimit(t, object{"below": picture(12 << 20), "above": picture(12<<20 + 3), "held": stdioMock(t, mock.Options{}, object{"approval": "prompt"})})
	v := c.visit()
	try := func(server, tool string, arguments object) string {
		c.await(server, "connected")
		return v.read(t, "/settings/mcp/server/tool?name="+server+"&item="+tool, url.Values{"mode": {"json"}, "json": {toJSON(arguments)}})
	}
	mustHold(t, try("m", "big", object{"bytes": 256 << 10}), padded("%s", 256<<10))
	mustNotHold(t, try("m", "big", object{"bytes": 256<<10 + 1}), padded("%s", 256<<10+1))
	mustHold(t, try("below", "echo", object{}), "data:image/png")
	mustHold(t, try("above", "echo", object{}), "not shown")

	c.await("held", "connected")
	cl.begin(t.Context(), "held__echo", object{"a": padded("%s", 16<<10-len(`{"a":""}`))})
	c.waiting(1)
	mustNotHold(t, v.read(t, "/approvals", nil), "Only the start")
	cl.begin(t.Context(), "held__echo", object{"a": padded("%s", 16<<10)})
	c.waiting(2)
	mustHold(t, v.read(t, "/approvals", nil), "Only the start")

	const file = `{"mcpServers":{"newcomer":{"command":"x"}},"history":"%s"}`
	for size, want := range map[int]string{10 << 20: "newcomer", 10<<20 + 1: "10 M"} {
		mustHold(t, v.read(t, "/settings/mcp/import/preview", url.Values{"text": {padded(file, size)}}), want)
	}
}
