package node

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"mcpconsole/e2e/mock"
	"mcpconsole/internal/config"
	"mcpconsole/internal/redact"
	"mcpconsole/internal/upstream"
	"mcpconsole/internal/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bench is the console's side of one link, with small limits.
type bench struct {
	url     string
	rosters chan *Roster
	ended   chan error
}

func newBench(t *testing.T) *bench {
	b, limits := &bench{rosters: make(chan *Roster, 16), ended: make(chan error, 16)}, config.DefaultLimits()
	limits.Servers, limits.ToolsPerServer, limits.MessageBytes = 2, 20, 1<<20
	manager := upstream.NewManager(upstream.Options{
		Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{},
		CatalogChanged: func(*upstream.Server, *config.Resolved, string) {}, OffersChanged: func() {},
		Listed: func(*upstream.Server, []*upstream.Tool, func(upstream.Party) bool) {},
	})
	manager.Apply(upstream.Settings{Limits: limits}, nil)
	server := httptest.NewServer(Handler(func(context.Context, string) (func(context.Context, *Link), error) {
		return func(_ context.Context, l *Link) {
			b.ended <- l.Serve(t.Context(), Console{
				Manager: manager, Limits: func() config.Limits { return limits },
				Join: func() error { return nil }, Changed: func() error { b.rosters <- l.Roster(); return nil },
			}, func() Hello { return Hello{Node: "n"} }, nil)
		}, nil
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// byHand connects as a node that sends whatever the test says.
func (b *bench) byHand(t *testing.T) (*yamux.Session, *stream) {
	session := must(Options{URL: b.url}.dial(t.Context()))
	t.Cleanup(func() { _ = session.Close() })
	return session, &stream{Stream: must(session.AcceptStream())}
}

func awaitState(t *testing.T, s *Server, state upstream.State) upstream.Status {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); s.Live.Status().State != state; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the status is %+v, want %s", s.Live.Status(), state)
		}
	}
	return s.Live.Status()
}

func TestBadRosterEndsTheLinkWithItsReason(t *testing.T) {
	for body, want := range map[string]string{
		`[`: "could not be read",
		`{"servers":[{"name":"a"},{"name":"b"},{"name":"c"}]}`:    "limits.servers",
		`{"servers":[{"name":"a"},{"name":"A"}]}`:                 "two servers",
		`{"servers":[{"name":"a@0123abcd"}]}`:                     "reserved",
		`{"servers":[{"name":"a\u001b"}]}`:                        "control character",
		`{"servers":[{"name":"a","entry":{"sharing":"nobody"}}]}`: "sharing",
		`{"servers":[{"name":"a","entry":{"approval":"yes"}}]}`:   "approval",
		"": "limits.messageBytes",
	} {
		b := newBench(t)
		session, control := b.byHand(t)
		if body == "" {
			must(control.Write(binary.BigEndian.AppendUint32([]byte{byte(kindRoster)}, 1<<31)))
		} else {
			must(0, control.send(kindRoster, []byte(body)))
		}
		k, reason, err := control.receive(1 << 10)
		for k == kindHello {
			k, reason, err = control.receive(1 << 10)
		}
		_ = session.Close()
		if k != kindRefusal || !strings.Contains(string(reason), want) || <-b.ended == nil || len(b.rosters) > 0 {
			t.Errorf("%s: got %q (%v), want %q", body, reason, err, want)
		}
	}
}

type heard struct{ text strings.Builder }

func (h *heard) Notify(method string, params wire.Object) {
	fmt.Fprintf(&h.text, "%s %s\n", method, params.Raw())
}
func (h *heard) Ask(context.Context, wire.Object) wire.Reply { panic("the client declared nothing") }

func TestWhatANodeSaysIsChecked(t *testing.T) {
	b := newBench(t)
	session, control := b.byHand(t)
	must(0, control.send(kindRoster, []byte(`{"servers":[{"name":"a","entry":{"command":"sh","url":"http://x.invalid","auth":"oauth","approval":"auto"}}]}`)))
	s := (<-b.rosters).Servers[0]
	if got := string(wire.Encode(s.Entry)); got != `{"transport":"stdio","approval":"ask"}` {
		t.Errorf("the entry is %s", got)
	}
	must(0, control.sendValue(kindReport, report{Server: "a", Report: upstream.Report{Status: upstream.Status{
		State: "splendid", Reason: "\x1b[31m" + strings.Repeat("r", 5000), Action: upstream.ActionSignIn,
	}}, Lines: []upstream.LogLine{{Source: upstream.SourceConsole, Text: "a\rb"}}}))
	if status, line := awaitState(t, s, upstream.Unreachable), s.Live.Log.Lines()[0]; len(status.Reason) > 410 || status.Reason[0] != 'r' ||
		status.Action != upstream.ActionEdit || line.Source != upstream.SourceNode || line.Text != "ab" {
		t.Errorf("got %+v and %+v", status, line)
	}
	tooMany := `{"lists":{"tools":[` + strings.Repeat(mock.Tool("t")+",", 20) + `{}]}}`
	must(0, control.sendValue(kindListings, listings{"a", map[string]wire.Raw{"": wire.Raw(tooMany)}}))
	must(0, control.sendValue(kindReport, report{Server: "a", Report: upstream.Report{Status: upstream.Status{State: upstream.Connected}}}))
	if status := awaitState(t, s, upstream.Invalid); !strings.Contains(status.Reason, "limits.toolsPerServer") || s.Live.Catalog() != nil {
		t.Errorf("got %+v", status)
	}

	for _, last := range []struct{ frame, want string }{
		{`{"jsonrpc":"2.0","id":0,"result":{}}`, "<nil>"}, {`{"result":`, "could not be read"}, {strings.Repeat(" ", 2<<20), "limits.messageBytes"},
	} {
		go func() {
			call := &stream{Stream: must(session.AcceptStream())}
			_ = call.send(kindMessage, wire.Request(nil, wire.ToolsChanged, nil))
			_ = call.send(kindMessage, wire.Request(nil, wire.Progress, wire.Open(wire.Raw(`{"progressToken":"another's"}`))))
			_ = call.send(kindMessage, wire.Request(wire.Raw("1"), methodAsk, wire.Open(wire.Raw(`{"q":{"method":"sampling/createMessage"}}`))))
			_ = call.send(kindMessage, []byte(last.frame))
		}()
		peer := &heard{}
		_, err := s.Live.Call(t.Context(), upstream.Party{}, upstream.Request{
			Method: wire.CallTool, Params: wire.Open(wire.Raw(`{"_meta":{"progressToken":7}}`)), Caller: &upstream.Caller{Peer: peer},
		})
		f, failed := errors.AsType[*upstream.Failure](err)
		if !strings.Contains(fmt.Sprint(err), last.want) || failed && !f.Sent || peer.text.String() != wire.Progress+` {"progressToken":7}`+"\n" {
			t.Errorf("got %v, and the client heard %q", err, peer.text.String())
		}
	}
}

func TestNodeDoesOnlyWhatItsOwnFileAllows(t *testing.T) {
	b, dir := newBench(t), t.TempDir()
	journal := filepath.Join(dir, "journal")
	server := httptest.NewServer(mock.NewHTTP(mock.Options{Journal: journal}))
	defer server.Close()
	file := config.File{Path: filepath.Join(dir, "console.json")}
	must(0, file.Replace(nil, fmt.Appendf(nil, `{limits: {messageBytes: 100000}, mcp: {servers: {
		a: {url: "%s/mcp", toolFilter: {exclude: ["crash"]}}, off: {url: "%[1]s/mcp", enabled: false}}}}`, server.URL)))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		must(0, Run(ctx, Options{URL: b.url, File: file, Logger: slog.New(slog.DiscardHandler), Redactor: &redact.Set{}}))
	})
	servers := (<-b.rosters).Servers
	a := servers[0].host
	awaitState(t, servers[0], upstream.Connected)
	for _, c := range []struct {
		host                 *host
		method, params, want string
	}{
		{a, wire.CallTool, `{"name":"crash"}`, "toolFilter"},
		{a, wire.CallTool, `{"name":"echo","Name":"crash"}`, "does not relay"},
		{a, wire.CallTool, `{"name":"echo","name":"crash"}`, "does not relay"},
		{a, "admin/crash", `{}`, "does not relay"},
		{a, wire.CallTool, `{"name":"echo","arguments":{"crash":"` + strings.Repeat("x", 900000) + `"}}`, "limits.messageBytes"},
		{servers[1].host, wire.CallTool, `{"name":"crash"}`, "Switched off"},
		{&host{link: a.link, name: "sh", live: a.live}, wire.CallTool, `{"name":"crash"}`, "changed on the node"},
		{&host{link: a.link, name: "a", live: a.live}, wire.CallTool, `{"name":"echo"}`, "changed on the node"},
	} {
		_, err := c.host.Call(ctx, upstream.Party{}, upstream.Request{Method: c.method, Params: wire.Open(wire.Raw(c.params))})
		if f, failed := errors.AsType[*upstream.Failure](err); !failed || f.Sent || !strings.Contains(f.Reason, c.want) {
			t.Errorf("%s %.60s: got %v, want %q", c.method, c.params, err, c.want)
		}
	}
	if text := string(must(os.ReadFile(journal))); strings.Contains(text, "crash") || !strings.Contains(text, wire.ListTools) {
		t.Errorf("the server got:\n%.2000s", text)
	}
}

func TestInClear(t *testing.T) {
	for address, want := range map[string]bool{
		"http://localhost:5199": false, "http://127.0.0.2": false, "http://[::1]:1": false, "https://console.example": false,
		"http://console.example": true, "HTTP://192.0.2.1": true, "http://localhost.example": true, "http://127.0.0.1.example": true,
	} {
		if InClear(address) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}
