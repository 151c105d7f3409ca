//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mcpconsole/e2e/mock"
	"mcpconsole/e2e/mock/provider"
)

func TestLimitsOfABody(t *testing.T) {
	t.Parallel()
	c, cl := atLimit(t, nil)
	call := func(size int) object {
		return fromJSON[object](t, padded(`{"arguments":{"bytes":3,"more":"%s"},"tool":"big"}`, size))
	}
	mustHold(t, c.api("POST", "/servers/m/call", call(16<<20)), `"xxx"`)
	c.mustRefusePost("/servers/m/call", call(16<<20+1), "limit of 16 MB")

	for megabytes, v := range map[int]visitor{4: c.visitBy(c.invite("ada", "member").link), 24: c.visit()} {
		for over, want := range []string{"not your current password", fmt.Sprintf("limit of %d MB", megabytes)} {
			mustHold(t, v.read(t, "/account/password", url.Values{"more": {padded("%s", megabytes<<20-len("more=")+over)}}), want)
		}
	}

	old := c.client("2025-03-26")
	for count, want := range map[int]string{100: `"id":99,"result"`, 101: "from 1 to 100"} {
		_, text := old.post("["+strings.Join(numbered(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, count), ",")+"]", nil)
		mustHold(t, text, want)
	}
	for count, want := range map[int]string{64: "more62", 65: "limit of 64"} {
		_, text := cl.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"m__echo",`+strings.Join(numbered(`"more%d":1`, count-1), ",")+`}}`, nil)
		mustHold(t, text, want)
	}
}

func TestLimitOfAClientsCapabilities(t *testing.T) {
	t.Parallel()
	c, _ := atLimit(t, object{"modern": stdioMock(t, mock.Options{Modern: true})})
	c.await("modern", "connected")
	for over := range 2 {
		cl := c.client(legacy)
		capabilities := fromJSON[object](t, padded(`{"experimental":{"own":{"more":"%s"}},"sampling":{}}`, 1<<10+over))
		cl.result("initialize", object{"protocolVersion": legacy, "capabilities": capabilities, "clientInfo": object{"name": "e2e", "version": "1"}})
		told := cl.call("modern__echo", nil)
		mustHold(t, told, `"sampling"`)
		mustCount(t, told, `"experimental"`, 1-over)
	}
}

func TestLimitsOfWhatPeopleType(t *testing.T) {
	t.Parallel()
	c, _ := atLimit(t, nil)
	for route, most := range map[string]int{"/users": 64, "/sessions": 100, "/tokens": 100} {
		name := strings.Repeat("é", most)
		mustHold(t, c.api("POST", route, object{"name": name}), name)
		c.mustRefusePost(route, object{"name": name + "n"}, fmt.Sprint("up to ", most))
		c.mustRefusePost(route, object{"name": strings.Repeat("n", most) + "…"}, fmt.Sprint("up to ", most))
	}

	v, current := c.visit(), browserPassword
	for _, step := range [][2]string{{strings.Repeat("é", 7), "at least 8"}, {strings.Repeat("é", 36) + "x", "at most 72"}, {strings.Repeat("é", 8), ""}, {strings.Repeat("é", 36), ""}} {
		mustHold(t, v.read(t, "/account/password", url.Values{"current": {current}, "password": {step[0]}}), step[1])
		if step[1] == "" {
			current = step[0]
		}
		mustHold(t, c.tryPassword("admin", current), "HTTP 200")
	}

	for days, want := range map[int]string{0: "from 1 to 36500", 1: `"ok":true`, 36500: `"ok":true`, 36501: "from 1 to 36500"} {
		_, text := c.apiAs(c.adminToken(), "PUT", "/calls/retention", object{"days": days})
		mustHold(t, text, want)
	}

	c.api("POST", "/servers", object{"name": "digits", "entry": stdioMock(t, mock.Options{Stderr: "got $FIVE and $SIX.\n"}, object{"env": object{"FIVE": "12345", "SIX": "654321"}})})
	mustHold(t, c.document(), `"12345"`, "${secret:digits.SIX}")
	c.api("POST", "/servers", object{"name": "short", "entry": stdioMock(t, mock.Options{Stderr: "got $A_TOKEN and $B_TOKEN.\n"}, object{"env": object{"A_TOKEN": "q7Z-x", "B_TOKEN": "k9W-yz"}})})
	eventually(t, func() error { return lacks(c.api("GET", "/servers/short/log", nil), "got q7Z-x and [redacted].") })
}

func TestLimitsOfExposedNames(t *testing.T) {
	t.Parallel()
	whole, cut, tool := strings.Repeat("a", 30), strings.Repeat("b", 30), strings.Repeat("t", 32)
	c, cl := atLimit(t, object{whole: stdioMock(t, mock.Options{Tools: []string{mock.Tool(tool), mock.Tool(tool + "u")}}), cut + "c": stdioMock(t, mock.Options{})})
	c.await(whole, "connected")
	c.await(cut+"c", "connected")
	mustHold(t, cl.call(cut+"__echo", nil), "arguments")
	long := slices.DeleteFunc(cl.toolNames(), func(name string) bool { return !strings.Contains(name, "tttt") })
	if slices.Sort(long); len(long) != 2 || long[1] != whole+"__"+tool || len(long[0]) > 64 || cl.call(long[0], nil) != tool+"u" {
		t.Fatalf("the long names are %q", long)
	}
}

// redirecting sends a request for a path with ?hops=N on N times before it is served.
func redirecting(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hops, _ := strconv.Atoi(r.URL.Query().Get("hops")); hops > 0 {
			http.Redirect(w, r, fmt.Sprint(r.URL.Path, "?hops=", hops-1), http.StatusTemporaryRedirect)
			return
		}
		server.ServeHTTP(w, r)
	})
}

func TestLimitsOfWhatAServerDoes(t *testing.T) {
	t.Parallel()
	remote := serveHTTP(t, redirecting(mock.NewHTTP(mock.Options{}))) + "/mcp?hops="
	var questions atomic.Int32
	modernMock := mock.NewHTTP(mock.Options{Modern: true})
	asking := object{"url": serveHTTP(t, dealing(modernMock, func(w http.ResponseWriter, _ *http.Request, body string) bool {
		if !strings.Contains(body, `"tools/call"`) || questions.Add(-1) < 0 {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"input_required","inputRequests":{"q":{"method":"roots/list"}}}}`, fromJSON[mock.Message](t, body).ID)
		return true
	})) + "/mcp"}
	c, cl := atLimit(t, object{
		"five": object{"url": remote + "5"}, "six": object{"url": remote + "6"}, "asking": asking,
		"wordy": stdioMock(t, mock.Options{Library: "wordy", Stderr: padded("<%s>", 8<<10) + "\n" + padded("{%s}", 16<<10) + "\n"}),
	})
	c.await("five", "connected")
	mustHold(t, c.await("six", "unreachable").Reason, "more than 5 redirects")

	c.await("asking", "connected")
	cl.answer = func(string) string { return `{"roots":[]}` }
	for count, want := range map[int32]string{31: `"name":"echo"`, 32: "after 32 rounds"} {
		questions.Store(count)
		mustHold(t, cl.call("asking__echo", nil), want)
	}

	eventually(t, func() error { return lacks(c.api("GET", "/servers/wordy/log", nil), padded("<%s>", 8<<10), "x}") })
	mustNotHold(t, c.api("GET", "/servers/wordy/log", nil), padded("%s", 8<<10+1))

	c.await("wordy", "connected")
	link := func(uris ...string) {
		var links []object
		for _, uri := range uris {
			links = append(links, object{"type": "resource_link", "name": "n", "uri": uri})
		}
		cl.call("wordy__raw", object{"result": toJSON(object{"content": links})})
	}
	link(numbered("linked://%d", 4096)...)
	mustHold(t, cl.result("resources/read", object{"uri": "linked://0"}), "wordy has")
	link("linked://more")
	cl.refusal("resources/read", object{"uri": "linked://0"})
	mustHold(t, cl.result("resources/read", object{"uri": "linked://more"}), "wordy has")
}

func TestLimitsOfWhatAProviderDoes(t *testing.T) {
	t.Parallel()
	p := provider.New(provider.Quirks{}, mock.Options{})
	type change struct {
		path       string
		size, hops int
	}
	var now atomic.Pointer[change]
	now.Store(&change{})
	address := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch asked := now.Load(); {
		case asked.path != r.URL.Path:
			p.ServeHTTP(w, r)
		case asked.hops > 0:
			if r.URL.RawQuery == "" {
				r.URL.RawQuery = fmt.Sprint("hops=", asked.hops)
			}
			redirecting(p).ServeHTTP(w, r)
		default:
			answer := httptest.NewRecorder()
			p.ServeHTTP(answer, r)
			body := strings.TrimSpace(answer.Body.String())
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(answer.Code)
			fmt.Fprint(w, strings.Repeat(" ", asked.size-len(body)), body)
		}
	}))
	c, _ := atLimit(t, object{"guarded": object{"url": address + "/mcp", "auth": "oauth"}})
	signIn := func(with change) string {
		now.Store(&with)
		c.api("POST", "/servers/guarded/logout", object{"reset": true})
		status, text := c.apiAs(c.adminToken(), "POST", "/servers/guarded/login", nil)
		if status != http.StatusOK {
			return text
		}
		return browseTo(t, fromJSON[struct{ URL string }](t, text).URL)
	}
	const metadata = "/.well-known/oauth-authorization-server"
	for _, path := range []string{metadata, "/register", "/token"} {
		mustHold(t, signIn(change{path: path, size: 1 << 20}), "The probe succeeded")
		mustHold(t, signIn(change{path: path, size: 1<<20 + 1}), "limit of 1 MB")
	}
	mustHold(t, signIn(change{path: metadata, hops: 5}), "The probe succeeded")
	mustHold(t, signIn(change{path: metadata, hops: 6}), "more than 5 redirects")
}

func TestLimitsOfTheMetaTools(t *testing.T) {
	t.Parallel()
	tool := func(name, description string) string {
		return toJSON(object{"name": name, "description": description, "inputSchema": object{"type": "object"}})
	}
	tools := slices.Concat(numbered(tool("a%d", "aardvark"), 10), numbered(tool("b%d", "buffalo"), 11),
		[]string{tool("near", padded("%s zebra", 3999)), tool("far", padded("%s walrus", 4006))}, numbered(tool("long%d", padded("%s", 7900)), 3))
	c, _ := atLimit(t, object{
		"zoo": stdioMock(t, mock.Options{Tools: tools, Instructions: padded("<%s>", 4000)}), "more": stdioMock(t, mock.Options{Generated: 1000, Instructions: padded("<%s>", 4001)}),
	})
	c.await("zoo", "connected")
	c.await("more", "connected")
	cl := c.progressive("searching", legacy)
	for query, want := range map[string]int{"aardvark": 10, "buffalo": 10, "zebra": 1, "walrus": 0, padded("%s zebra", 2000): 1, padded("%s zebra", 2005): 0} {
		if found := cl.search(query); len(found) != want {
			t.Errorf("%.20s, of %d bytes, finds %q", query, len(query), found)
		}
	}
	mustHold(t, cl.describe("zoo__a0"), `x>"`)
	mustHold(t, cl.describe("more__echo"), `x…"`)

	mustNotHold(t, cl.describe("zoo__long0", "zoo__a0"), "askAgainFor")
	mustHold(t, cl.describe("zoo__long0", "zoo__long1"), `"askAgainFor":["zoo__long1"]`)
	mustNotHold(t, cl.call("mcp__list_tools", object{"serverName": "zoo"}), "left out")
	list := cl.call("mcp__list_tools", object{"serverName": "more"})
	if mustHold(t, list, "more are left out"); len(list) < 11_000 || len(list) > 13_000 {
		t.Errorf("a full list has %d bytes", len(list))
	}
}
