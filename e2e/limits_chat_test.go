//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

func chatAtLimit(t *testing.T, servers object) (*console, *scriptedModel) {
	model := newModel(t)
	c, _ := atLimit(t, merged(object{"open": stdioMock(t, mock.Options{}, object{"approval": "allow"})}, servers), model.section())
	c.await("open", "connected")
	return c, model
}

func TestLimitsOfATurn(t *testing.T) {
	t.Parallel()
	c, model := chatAtLimit(t, nil)
	echo := []string{"open__echo", "{}"}
	model.will(slices.Repeat([]cue{callsTools(echo...)}, 24)...)
	model.will(says("the last step"))
	mustHold(t, c.talk().say("Go"), "the last step")
	model.will(slices.Repeat([]cue{callsTools(echo...)}, 25)...)
	mustHold(t, c.talk().say("Go"), "limit of 25 steps")

	model.will(callsTools(slices.Repeat(echo, 128)...), says("all ran"), callsTools(slices.Repeat(echo, 129)...))
	mustHold(t, c.talk().say("Go"), "all ran")
	mustHold(t, c.talk().say("Go"), "128 calls")

	for over, want := range []string{`x"`, "Cut at byte 20000 of 20001"} {
		model.will(callsTools("open__big", toJSON(object{"bytes": 20000 + over})), says("read"))
		c.talk().say("Go")
		mustHold(t, model.lastRequest(), padded("%s", 20000), want)
		mustCount(t, model.lastRequest(), "Cut at byte", over)
	}

	for over, want := range []string{"thought through", "reasoning passed the limit of 8 MB"} {
		model.will(func(w http.ResponseWriter, r *http.Request) {
			for _, size := range append(slices.Repeat([]int{1 << 20}, 8), over) {
				streamChunk(w, object{"reasoning_content": padded("%s", size)}, nil)
			}
			says("thought through")(w, r)
		})
		mustHold(t, c.talk().say("Go"), want)
	}

	resume := make(chan struct{})
	var running []talk
	for range 16 {
		model.will(pauses("begun", resume, ""))
		running = append(running, c.talk())
		running[len(running)-1].send("Go")
	}
	another := c.talk()
	c.mustRefusePost(another.route("/messages"), object{"text": "Go"}, "limit of 16 replies")
	close(resume)
	running[0].await("begun", `"busy":false`)
	model.will(says("room again"))
	another.send("Go")
}

func TestHeavyLimitOfAModelsStream(t *testing.T) {
	soakTime(t)
	c, model := chatAtLimit(t, nil)
	const last = `data: {"choices":[{"delta":{"content":"the end"},"finish_reason":"stop"}]}` + "\n\n"
	for over, want := range []string{"the end", "stream passed the limit of 128 MB"} {
		model.will(func(w http.ResponseWriter, _ *http.Request) {
			for _, size := range append(slices.Repeat([]int{1 << 20}, 127), 1<<20-len(last)+over) {
				fmt.Fprint(w, padded(`data: {"more":"%s"}`+"\n\n", size))
			}
			fmt.Fprint(w, last)
		})
		mustHold(t, c.talk().say("Go"), want)
	}
}

func TestLimitsOfAConversationsPage(t *testing.T) {
	t.Parallel()
	tools := func(count int) object {
		return stdioMock(t, mock.Options{Generated: count - len(mock.ToolNames)}, object{"approval": "allow"})
	}
	c, _ := chatAtLimit(t, object{"below": tools(200), "above": tools(201)})
	c.await("below", "connected")
	c.await("above", "connected")
	v := c.visit()
	pageAfter := func(text string) string {
		k := c.talk()
		k.say(text)
		return v.read(t, "/chat/"+k.id, nil)
	}
	mustNotHold(t, pageAfter("/mcp tools below"), "These are the first")
	mustHold(t, pageAfter("/mcp tools above"), "201 tools. These are the first 200")

	chats := c.mcpServe()
	for over, mark := range []string{"x", "x…"} {
		mustHold(t, pageAfter(fmt.Sprintf(`/tool open__big {"bytes":%d}`, 8<<10+over)), ">"+padded("%s"+mark[:1], 8<<10)+mark[1:]+"<")
		page := pageAfter("/tool open__raw " + toJSON(object{"result": `{"content":[` + strings.Join(numbered(`{"type":"text","text":"block %d."}`, 20+over), ",") + `]}`}))
		mustHold(t, page, ">block 19.<")
		mustNotHold(t, page, ">block 20.<")

		k := c.talk()
		k.say(fmt.Sprintf(`/tool open__big {"bytes":%d}`, 4000+over))
		mustHold(t, chats.call("messages_read", object{"session_key": k.id}), `"`+padded("%s", 3999)+mark+`"`)
	}
}

// Each command adds two messages, and so two events.
func TestLimitsOfWhatAChatLists(t *testing.T) {
	t.Parallel()
	c, _ := chatAtLimit(t, nil)
	v, chats, k := c.visit(), c.mcpServe(), c.talk()
	start := fromJSON[struct {
		Next int64 `json:"next_cursor"`
	}](t, c.api("GET", "/chat-events", nil)).Next
	for range 50 {
		k.send("/mcp status")
	}
	mustNotHold(t, v.read(t, "/chat/"+k.id, nil), "?last=")
	k.send("/mcp status")
	mustHold(t, v.read(t, "/chat/"+k.id, nil), "?last=")
	mustCount(t, chats.call("messages_read", object{"session_key": k.id}), `"role"`, 20)
	mustCount(t, chats.call("events_poll", nil), `"cursor"`, 20)

	// The console's own wait is tried on the clock, so this need only ask for the right one.
	asked := &output{}
	watched := serveHTTP(t, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		fmt.Fprintln(asked, r.In.URL.Query().Get("waitMs"))
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(c.url, "http://")})
	}})
	c.mcpServe("--url", watched, "--token", c.adminToken()).call("events_wait", nil)
	mustHold(t, asked.String(), "30000\n")

	for range 199 {
		c.talk().send("/mcp status")
	}
	mustNotHold(t, v.read(t, "/chat/"+k.id, nil), "Search to find")
	c.talk().send("/mcp status")
	mustHold(t, v.read(t, "/chat/"+k.id, nil), "Search to find 1 older")
	mustCount(t, chats.call("conversations_list", nil), `"session_key"`, 50)

	for range 500 - 251 {
		k.send("/mcp status")
	}
	all := c.api("GET", fmt.Sprint("/chat-events?after=", start), nil)
	mustCount(t, all, `"cursor"`, 1000)
	mustNotHold(t, all, `"gap"`)
	k.send("/mcp status")
	mustHold(t, c.api("GET", fmt.Sprint("/chat-events?after=", start+1), nil), `"gap":true`)
	mustNotHold(t, c.api("GET", fmt.Sprint("/chat-events?after=", start+2), nil), `"gap"`)
}
