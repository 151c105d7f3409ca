package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpconsole/e2e/mock"
)

// pairings runs a test for each era of client against each era and transport of server.
func pairings(t *testing.T, options mock.Options, more object, test func(t *testing.T, c *console, era string, j journal)) {
	for _, server := range []struct {
		transport string
		modern    bool
	}{{"stdio", false}, {"stdio", true}, {"streamable-http", false}, {"streamable-http", true}, {"sse", false}} {
		for _, era := range eras {
			t.Run(fmt.Sprintf("%s client, %s server, modern %t", era, server.transport, server.modern), func(t *testing.T) {
				t.Parallel()
				j, options := newJournal(t), options
				options.Journal, options.Modern = string(j), server.modern
				c := startConsole(t, withServers(object{"m": transports[server.transport](t, options, more)}))
				c.await("m", "connected")
				test(t, c, era, j)
			})
		}
	}
}

// jsonText makes JSON as no encoder would: odd numbers, escapes, spacing and repeated names.
func jsonText(depth int) *rapid.Generator[string] {
	scalars := []*rapid.Generator[string]{
		rapid.SampledFrom([]string{"null", "true", "9007199254740993", "-0.0", "1e400", "1.10", `"\ud83d"`, `"\u00e9\/\n"`, `"<&>"`, `"data: x"`}),
		rapid.StringMatching(`-?[1-9][0-9]{0,30}(\.[0-9]{1,25})?([eE][+-]?[0-9]{1,3})?`),
		rapid.Map(rapid.String(), func(s string) string { return toJSON(s) }),
	}
	if depth == 0 {
		return rapid.OneOf(scalars...)
	}
	array := rapid.Map(rapid.SliceOfN(jsonText(depth-1), 0, 4), func(items []string) string { return "[" + strings.Join(items, " ,") + "]" })
	return rapid.OneOf(append(scalars, array, jsonObject(depth-1))...)
}

func jsonObject(depth int) *rapid.Generator[string] {
	names := rapid.SampledFrom([]string{`"content"`, `"structuredContent"`, `"_meta"`, `"isError"`, `"id"`, `"x\u002dy"`, `"未知"`, `""`})
	value := jsonText(depth)
	member := rapid.Custom(func(t *rapid.T) string { return names.Draw(t, "name") + ":\t" + value.Draw(t, "value") })
	return rapid.Map(rapid.SliceOfN(member, 0, 5), func(members []string) string { return "{" + strings.Join(members, ", ") + "}" })
}

func init() {
	if err := flag.Set("rapid.seed", "20260728"); err != nil {
		panic(err)
	}
}

func TestAnyResultComesOutAsItWentIn(t *testing.T) {
	t.Parallel()
	results := jsonObject(3)
	pairings(t, mock.Options{}, nil, func(t *testing.T, c *console, era string, _ journal) {
		cl := c.client(era)
		rapid.Check(t, func(t *rapid.T) {
			sent := results.Draw(t, "result")
			want := sent
			if era == modern {
				want = strings.Replace(`{"resultType":"complete",`+sent[1:], `"complete",}`, `"complete"}`, 1)
			}
			if got := cl.result("tools/call", toolCall("m__raw", object{"result": sent})); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		})
	})
}

func TestDefinitionsArgumentsAndErrorsAreUnchanged(t *testing.T) {
	t.Parallel()
	const rest = `,"x-vendor":{"n":9007199254740993},"inputSchema":{"type":"object","$schema":"http://json-schema.org/draft-07/schema#",` +
		`"properties":{"z":{"$ref":"#/$defs/a"},"a":{"oneOf":[{"const":1.0}]}},"anyOf":[{"required":["z"]}],"$defs":{"a":true}},"annotations":{"title":"T"},"_meta":{"k":1}}`
	pairings(t, mock.Options{Tools: []string{`{"name":"odd"` + rest}}, nil, func(t *testing.T, c *console, era string, _ journal) {
		cl := c.client(era)
		mustHold(t, cl.result("tools/list", nil), `{"name":"m__odd"`+rest)
		const arguments, failure = `{"n":9007199254740993,"z":1.0,"a":[]}`, `{"code":-31000,"message":"no","data":{"n":1e400},"extra":1}`
		mustHold(t, textOf(cl.request("tools/call", object{"name": "m__echo", "arguments": json.RawMessage(arguments), "future": 1, "_meta": object{"trace": "t1"}})),
			`"arguments":`+arguments, `"future":1`, `"trace":"t1"`, `"name":"echo"`)
		if got := cl.refusal("tools/call", toolCall("m__raw", object{"error": failure})); got != failure {
			t.Fatalf("got %s", got)
		}
		// Line breaks between tokens must not end a message or an event.
		body, headers := cl.encode("tools/call", toolCall("m__echo", object{"a": "BREAK"}))
		_, text := cl.post(strings.Replace(body, `"BREAK"`, "[\r\n1,\n2]", 1), headers)
		mustHold(t, strings.NewReplacer(" ", "", `\r`, "", `\n`, "").Replace(text), `[1,2]`)
	})
}

func TestQuestionsReachTheCallerInEveryPairing(t *testing.T) {
	t.Parallel()
	pairings(t, mock.Options{}, nil, func(t *testing.T, c *console, era string, _ journal) {
		cl, bystander := c.client(era), c.client(era)
		bystander.listen()
		for method, answer := range map[string]string{
			"elicitation/create":     `{"action":"accept","content":{"n":9007199254740993}}`,
			"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`,
			"roots/list":             `{"roots":[{"uri":"file:///work"}]}`,
		} {
			cl.answer = func(string) string { return answer }
			if got := cl.call("m__ask", object{"method": method, "params": `{"message":"for-` + method + `"}`}); got != answer {
				t.Fatalf("%s: the server got %s", method, got)
			}
			mustHold(t, cl.heard.String(), `"for-`+method)
		}
		mustNotHold(t, bystander.heard.String(), "for-")
	})
}

func TestQuestionOfUnknownOriginGoesToNobody(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	asker, other := c.client(legacy), c.client(legacy)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	other.begin(ctx, "m__sleep", object{"ms": 60000})
	j.await(t, `"sleep"`, 1)
	mustHold(t, asker.call("m__ask", object{"method": "elicitation/create", "params": `{"message":"private"}`}), "cannot tell which client")
	asker.call("m__notify", object{"method": "notifications/message", "params": `{"level":"error","data":"private"}`})
	mustNotHold(t, asker.heard.String()+other.heard.String(), "private")
}

func TestRequestStateIsBoundToItsCaller(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	cl, call := c.client(modern), toolCall("m__ask", object{"method": "elicitation/create", "params": `{"message":"m"}`})
	retry := merged(object{}, call, object{
		"requestState":   fromJSON[struct{ RequestState string }](t, cl.result("tools/call", call)).RequestState,
		"inputResponses": object{"elicitation": object{"action": "decline"}},
	})
	mustHold(t, c.client(modern).refusal("tools/call", retry), "requestState")
	mustHold(t, cl.refusal("tools/call", merged(object{}, retry, object{"name": "m__echo"})), "requestState")
	mustHold(t, cl.result("tools/call", retry), "decline")
	mustHold(t, cl.refusal("tools/call", retry), "requestState")
	if calls := j.count(`"ask"`); calls != 1 {
		t.Fatalf("the call arrived %d times", calls)
	}
}

func TestProgressExtendsTheTimeoutAndCancellationArrives(t *testing.T) {
	t.Parallel()
	pairings(t, mock.Options{}, object{"requestTimeoutMs": 1500}, func(t *testing.T, c *console, era string, j journal) {
		cl := c.client(era)
		slow := merged(toolCall("m__sleep", object{"ms": 2500, "progressMs": 100}), object{"_meta": object{"progressToken": "mine"}})
		mustHold(t, textOf(cl.request("tools/call", slow)), "slept")
		mustHold(t, cl.heard.String(), `{"progressToken":"mine","progress":1}`, `"progress":2}`)
		mustNotHold(t, j.String(), `"mine"`)

		mustHold(t, cl.call("m__sleep", object{"ms": 60000}), "error: ", "timed out", "outcome unknown")
		j.await(t, "gave up", 1)

		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		go func() {
			_, _ = cl.round(ctx, "tools/call", merged(object{}, slow, toolCall("m__sleep", object{"ms": 60000, "progressMs": 100})))
		}()
		j.await(t, `"sleep"`, 3)
		if era == modern {
			hangUp()
		} else {
			cl.post(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, cl.ids.Load()), nil)
		}
		j.await(t, "gave up", 2)
		eventually(t, func() error { return lacks(c.api("GET", "/calls?outcome=cancelled", nil), `"total":1`) })
	})
}

func TestEndlessProgressMeetsACap(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{}, object{"requestTimeoutMs": 200})}))
	endless := merged(toolCall("m__sleep", object{"ms": 600000, "progressMs": 20}), object{"_meta": object{"progressToken": 1}})
	mustHold(t, textOf(c.client(legacy).request("tools/call", endless)), "timed out")
}

func TestLogMessagesFollowTheClientsLevel(t *testing.T) {
	t.Parallel()
	pairings(t, mock.Options{}, nil, func(t *testing.T, c *console, era string, _ journal) {
		cl, meta := c.client(era), object{"io.modelcontextprotocol/logLevel": "warning"}
		if era == legacy {
			meta = object{}
			cl.result("logging/setLevel", object{"level": "warning"})
		}
		for _, level := range []string{"info", "error"} {
			cl.result("tools/call", merged(object{"_meta": meta},
				toolCall("m__notify", object{"method": "notifications/message", "params": `{"level":"` + level + `","data":"an ` + level + `"}`})))
		}
		// No waiting: a call's notifications come before its result.
		mustHold(t, cl.heard.String(), "an error")
		mustNotHold(t, cl.heard.String(), "an info")
	})
}

func TestListChangesAndResourceUpdatesAreRelayed(t *testing.T) {
	t.Parallel()
	pairings(t, mock.Options{Library: "lib"}, nil, func(t *testing.T, c *console, era string, _ journal) {
		cl, bystander := c.client(era), c.client(era)
		cl.listen("mock://lib")
		bystander.listen()
		updated := func() error {
			cl.call("m__broadcast", object{"method": "notifications/resources/updated", "params": `{"uri":"mock://lib"}`})
			return lacks(cl.heard.String(), `resources/updated","params":{"uri":"mock://lib"`)
		}
		eventually(t, updated)
		cl.call("m__define", object{"tool": mock.Tool("added")})
		cl.awaitHeard("notifications/tools/list_changed")
		bystander.awaitHeard("notifications/tools/list_changed")
		mustNotHold(t, bystander.heard.String(), "resources/updated", "prompts/list_changed")
		mustHold(t, cl.call("m__added", nil), "added")
	})
}

func TestSubscriptionOutlastsItsConnection(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	entry := stdioMock(t, mock.Options{Journal: string(j), Library: "lib"})
	c := startConsole(t, withServers(object{"m": entry}))
	c.await("m", "connected")
	cl := c.client(legacy)
	cl.listen("mock://lib")
	cl.call("m__crash", nil)
	j.await(t, "resources/subscribe", 2)
	c.writeDocument(withServers(object{"m": merged(entry, object{"env": object{"EDITED": "1"}})}))
	j.await(t, "resources/subscribe", 3)
	cl.result("resources/unsubscribe", object{"uri": "mock://lib"})
	j.await(t, "resources/unsubscribe", 1)
}

func TestResourcesAndPromptsOfTwoServers(t *testing.T) {
	t.Parallel()
	plain := newJournal(t)
	c := startConsole(t, withServers(object{
		"a": stdioMock(t, mock.Options{Library: "a", Instructions: "Use a with care."}), "b": stdioMock(t, mock.Options{Library: "b", Modern: true}),
		"plain": stdioMock(t, mock.Options{Journal: string(plain)}),
	}))
	for _, name := range []string{"a", "b", "plain"} {
		c.await(name, "connected")
	}
	for era, notFound := range map[string]string{legacy: "-32002", modern: "-32602"} {
		cl := c.client(era)
		read := func(uri string) string { return cl.result("resources/read", object{"uri": uri}) }
		mustHold(t, cl.greeting, "Use a with care.")
		mustHold(t, cl.result("resources/list", nil), `"mock://a"`, `"mock://b"`, `"mcp-console://server/a/mock://common"`, `"mcp-console://server/b/mock://common"`)
		mustHold(t, cl.result("resources/templates/list", nil), "mock://a/{id}", "mock://b/{id}")
		mustHold(t, read("mock://a")+read("mock://b/7"), "a has mock://a", "b has mock://b/7")
		mustHold(t, read("mcp-console://server/b/mock://common"), `"uri":"mcp-console://server/b/mock://common"`, "b has mock://common")
		mustHold(t, cl.refusal("resources/read", object{"uri": "mock://common"}), "More than one server")
		mustHold(t, cl.refusal("resources/read", object{"uri": "mock://a/missing"})+cl.refusal("resources/read", object{"uri": "other://x"}), notFound)

		cl.call("b__raw", object{"result": `{"content":[{"type":"resource_link","uri":"other://x","name":"x"}]}`})
		mustHold(t, read("other://x"), "b has other://x")

		mustHold(t, cl.result("prompts/list", nil), "a__greet", "b__greet")
		mustHold(t, cl.result("prompts/get", object{"name": "b__greet", "arguments": object{"who": "you"}}), "b greet", "you")
		complete := func(ref object) string {
			return cl.result("completion/complete", object{"ref": ref, "argument": object{"name": "who", "value": ""}})
		}
		mustHold(t, complete(object{"type": "ref/prompt", "name": "a__greet"}), `a {\"name\":\"greet\"`)
		mustHold(t, complete(object{"type": "ref/resource", "uri": "mock://b/{id}"}), `"b {`)

		mustHold(t, cl.call("a__resources_list", nil), "mock://a/{id}")
		mustNotHold(t, cl.call("a__resources_list", nil)+cl.call("a__prompts_list", nil), "mock://b", "b__greet")
		mustHold(t, cl.result("tools/call", toolCall("a__resources_read", object{"uri": "mock://common"})), `"type":"resource"`, "a has mock://common")
		mustHold(t, cl.call("a__prompts_get", object{"name": "greet", "arguments": object{"who": "me"}}), "a greet", "me")
		if slices.Contains(cl.toolNames(), "plain__resources_list") {
			t.Fatal("a server with no resources got utility tools")
		}
	}
	mustNotHold(t, plain.String(), "resources/", "prompts/")
}

func TestOddToolsCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long", 20)
	c := startConsole(t, withServers(object{"Outlook Graph": stdioMock(t, mock.Options{Generated: 700, PageSize: 50, Tools: []string{
		mock.Tool(long), mock.Tool("a.b"), mock.Tool("a-b"), mock.Tool("a-b"), `null`, `{"description":"nameless"}`,
		`{"name":"rootless","inputSchema":{"oneOf":[{"type":"object"}]}}`,
		`{"name":"nulls","description":null,"annotations":null,"inputSchema":{"type":"object"}}`,
	}})}))
	c.await("Outlook Graph", "connected")
	cl := c.client(legacy)
	names := cl.toolNames()
	if want := 700 + len(mock.ToolNames) + 4; len(names) != want {
		t.Fatalf("%d tools are listed, want %d", len(names), want)
	}
	for i, own := range []string{long, "a.b", "a-b", "nulls"} {
		if got := cl.call(names[i], nil); got != own || len(names[i]) > 64 || strings.Contains(names[i], ".") || !strings.HasPrefix(names[i], "outlook-graph__") {
			t.Errorf("%s reaches %s, want %s", names[i], got, own)
		}
	}
	mustNotHold(t, cl.result("tools/list", nil), "null,", "nextCursor", "rootless")
	mustHold(t, cl.call("outlook-graph__rootless", nil), "error: ", "input schema lacks")
	c.restart()
	if again := cl.toolNames(); !slices.Equal(names, again) {
		t.Fatal("names changed with a restart")
	}
}

func TestLargeResults(t *testing.T) {
	t.Parallel()
	for transport, entry := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			c := startConsole(t, merged(withServers(object{"m": entry(t, mock.Options{Journal: string(j)})}), object{"limits": object{"messageBytes": 11 << 20}}))
			cl := c.client(legacy)
			for _, size := range []int{100 << 10, 10 << 20} {
				if got := cl.call("m__big", object{"bytes": size}); got != strings.Repeat("x", size) {
					t.Fatalf("got %d bytes of %d: %.200s", len(got), size, got)
				}
			}
			mustHold(t, cl.call("m__echo", object{"text": strings.Repeat("y", 1<<20) + "."}), strings.Repeat("y", 1<<20)+".")
			mustHold(t, cl.call("m__big", object{"bytes": 12 << 20}), "error: ", "limits.messageBytes")
			mustHold(t, cl.call("m__raw", object{"result": `{"n":NaN}`}), "error: ", "could not be read")
			mustHold(t, cl.call("m__process", nil), "pid=")
			if handshakes := j.count("initialize {"); handshakes != 1 {
				t.Fatalf("the connection was lost: %d handshakes", handshakes)
			}
		})
	}
}

func TestSharingDecidesWhoInheritsState(t *testing.T) {
	t.Parallel()
	servers := object{}
	for _, sharing := range []string{"user", "shared", "session"} {
		servers[sharing] = stdioMock(t, mock.Options{}, object{"sharing": sharing})
	}
	c := startConsole(t, merged(withServers(servers), object{"audiences": object{"team": object{"mode": "all"}}}))
	first, second, team := c.client(legacy), c.client(modern), c.connect(c.newToken("team", object{"audience": "team"}), legacy)
	for sharing, want := range map[string]string{"user": "mine/mine/", "shared": "mine/mine/mine", "session": "mine//"} {
		first.call(sharing+"__remember", object{"text": "mine"})
		recall := sharing + "__recall"
		if got := first.call(recall, nil) + "/" + second.call(recall, nil) + "/" + team.call(recall, nil); got != want {
			t.Errorf("sharing %s: got %q, want %q", sharing, got, want)
		}
	}
}

func TestSerialServerGetsOneCallAtATime(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)}, object{"supportsParallelToolCalls": false})}))
	cl := c.client(legacy)
	var calls []<-chan string
	for range 4 {
		calls = append(calls, cl.begin(t.Context(), "m__sleep", object{"ms": 100}))
	}
	for _, call := range calls {
		mustHold(t, <-call, "slept")
	}
	for _, between := range strings.Split(j.String(), `"sleep"`)[1:] {
		mustHold(t, between, "woke")
	}
}

func TestAQuestionPassesThroughTwoConsoles(t *testing.T) {
	t.Parallel()
	far := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}))
	far.await("m", "connected")
	near := startConsole(t, withServers(object{"far": object{"url": far.url + "/mcp", "headers": object{"Authorization": "Bearer " + far.newToken("near")}}}))
	near.await("far", "connected")
	for _, era := range eras {
		cl := near.client(era)
		cl.answer = func(string) string { return `{"action":"decline"}` }
		mustHold(t, cl.call("far__m__ask", object{"method": "elicitation/create", "params": `{"message":"m"}`}), "decline")
	}
}
