package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpconsole/e2e/mock"
)

func TestRealServerOverBothHTTPTransports(t *testing.T) {
	t.Parallel()
	for transport, at := range map[string]struct{ mode, path string }{"streamable-http": {"streamableHttp", "/mcp"}, "sse": {"sse", "/sse"}} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			address := freeAddress(t)
			// The server takes only a port, so this keeps it on loopback.
			preload := filepath.Join(t.TempDir(), "loopback.cjs")
			must(t, os.WriteFile(preload, []byte(`const {Server} = require("net"), listen = Server.prototype.listen;
				Server.prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), "127.0.0.1", ...rest) }`), 0o600))
			server := exec.Command(npmBin(t, "mcp-server-everything"), at.mode)
			server.Env = environment("PORT="+strings.TrimPrefix(address, "127.0.0.1:"), "NODE_OPTIONS=--require="+preload)
			startProcess(t, address, server)
			c := startConsole(t, withServers(object{"everything": object{"url": "http://" + address + at.path}}))
			if row := c.await("everything", "connected"); row.Transport != transport {
				t.Fatalf("a bare URL was taken for %s", row.Transport)
			}
			for _, era := range eras {
				cl := c.client(era)
				cl.answer = func(string) string {
					return `{"role":"assistant","model":"m","content":{"type":"text","text":"sampled"}}`
				}
				mustHold(t, cl.call("everything__echo", object{"message": "hi"}), "Echo: hi")
				mustHold(t, cl.call("everything__trigger-sampling-request", object{"prompt": "p"}), "sampled")
			}
		})
	}
}

func TestOneBadServerCostsNothingElse(t *testing.T) {
	t.Parallel()
	late := freeAddress(t)
	c := startConsole(t, withServers(object{
		"good":    stdioMock(t, mock.Options{}),
		"remote":  transports["streamable-http"](t, mock.Options{}, object{"type": "http"}),
		"late":    object{"url": "http://" + late + "/mcp"},
		"hanging": stdioMock(t, mock.Options{Ignore: []string{"server/discover", "initialize"}}, object{"connectionTimeoutMs": 600000}),
		"invalid": object{"command": "x", "toolFiltre": object{}},
	}))
	cl := c.client(legacy)
	mustHold(t, cl.call("good__recall", nil)+cl.call("remote__process", nil), "pid=")
	if names := cl.toolNames(); !slices.Contains(names, "good__echo") || !slices.Contains(names, "remote__echo") {
		t.Fatal(names)
	}
	c.await("hanging", "connecting")
	mustHold(t, c.await("invalid", "invalid").Reason, "line 1", `did you mean "toolFilter"`)
	mustHold(t, c.await("late", "unreachable").Reason, late, "refused")
	mustHold(t, cl.call("late__echo", nil), "error: Server late is down", "refused", "did not run")
	mustHold(t, c.client(legacy).greeting, "Server late", "was down")

	ended := cl.listen()
	listener, err := net.Listen("tcp", late)
	must(t, err)
	server := &http.Server{Handler: mock.NewHTTP(mock.Options{})}
	go func() { _ = server.Serve(listener) }()
	c.await("late", "connected")
	cl.awaitHeard("notifications/tools/list_changed")
	mustHold(t, cl.call("late__process", nil), "pid=")

	must(t, server.Close())
	mustHold(t, cl.call("late__process", nil), "error: Server late")
	c.await("late", "unreachable")
	c.stop()
	<-ended
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	status := func(code int) string {
		return serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
	}
	page := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") }))
	var strayed atomic.Bool
	elsewhere := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	for _, fault := range []struct {
		entry object
		step  string
		says  []string
	}{
		{object{"command": "no-such-command-here"}, "resolve", []string{"PATH searched"}},
		{stdioMock(t, mock.Options{}, object{"cwd": "/no/such/folder"}), "resolve", []string{"/no/such/folder", "does not exist"}},
		{stdioMock(t, mock.Options{Stderr: "first\nthe key is missing", ExitCode: 7}), "handshake", []string{"exit status 7", "the key is missing"}},
		{object{"url": "http://" + freeAddress(t)}, "dial", []string{"refused"}},
		// A label this long is rejected before any query is made.
		{object{"url": "http://" + strings.Repeat("a", 70) + ".invalid"}, "dial", []string{"DNS"}},
		{object{"url": strings.Replace(page, "http:", "https:", 1)}, "dial", []string{"does not speak TLS"}},
		{object{"url": page}, "handshake", []string{"text/html", "not an MCP message"}},
		{object{"url": status(404)}, "handshake", []string{"HTTP 404"}},
		{object{"url": status(503)}, "handshake", []string{"HTTP 503"}},
		{object{"url": status(401), "headers": object{"Authorization": "Bearer wrong-token"}}, "handshake", []string{"auth-failed", "HTTP 401"}},
		{object{"url": serveHTTP(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), "headers": object{"X-Key": "for-one-origin"}}, "handshake", []string{"HTTP 307", elsewhere}},
		{stdioMock(t, mock.Options{Ignore: []string{"tools/list"}}, object{"connectionTimeoutMs": 3000}), "list", []string{"timed out", "tools/list"}},
	} {
		mustHold(t, c.api("POST", "/probe", object{"name": "p", "entry": fault.entry}),
			append(fault.says, `"ok":false`, `"remedy":"`, `{"name":"`+fault.step+`","state":"failed"`)...)
	}
	if strayed.Load() {
		t.Fatal("a redirect took the request to another origin")
	}
}

func TestTLSSettings(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(mock.NewHTTP(mock.Options{}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	cert := write("CERTIFICATE", server.Certificate().Raw)
	mutual := object{"clientCert": cert, "clientKey": write("PRIVATE KEY", key)}
	c := startConsole(t, nil)
	probe := func(more ...object) string {
		return c.api("POST", "/probe", object{"name": "p", "entry": merged(object{"url": server.URL + "/mcp"}, more...)})
	}
	mustHold(t, probe(mutual), `"ok":false`, "TLS certificate", "caCert")
	mustHold(t, probe(object{"caCert": cert}), `"ok":false`)
	mustHold(t, probe(mutual, object{"clientKey": "/no/key.pem"}), `"ok":false`, "/no/key.pem")
	mustHold(t, probe(mutual, object{"caCert": cert}), `"ok":true`)
	mustHold(t, probe(mutual, object{"sslVerify": false}), `"ok":true`, `"warnings"`)
}

func TestNoisyServersWork(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{
		"flood":   stdioMock(t, mock.Options{Stderr: "x", StderrRepeat: 1 << 20}),
		"banner":  stdioMock(t, mock.Options{Banner: "v1.2.3\n🚀 ready\n\n{\"level\":\"info\"}\r\n[1, 2]\n", Stderr: "\x1b[31mred\x1b[0m\rline\n"}),
		"tracing": stdioMock(t, mock.Options{Banner: `received {"jsonrpc":"2.0","id":1,"result":{}}` + "\n" + `received {"jsonrpc":"2.0","id":1000001,"method":"x"}` + "\n"}),
		"inline":  stdioMock(t, mock.Options{Banner: "\uFEFFworking... "}),
	}))
	cl := c.client(legacy)
	for _, name := range []string{"flood", "banner", "tracing", "inline"} {
		mustHold(t, cl.call(name+"__process", nil), "pid=")
	}
	eventually(t, func() error { return lacks(c.log.String(), "bundle-mcp:banner: redline") })
	kept := c.api("GET", "/servers/banner/log", nil)
	if mustHold(t, kept, "🚀 ready"); strings.Count(kept, "Such lines are skipped") != 1 {
		t.Fatalf("want one warning in %s", kept)
	}
	if size := len(c.api("GET", "/servers/flood/log", nil)); size < 200<<10 || size > 270<<10 {
		t.Fatalf("%d bytes of stderr are kept, want about 256 KB", size)
	}
}

func TestEveryWayOfMeetingDiscover(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]mock.Options{
		"refuses": {}, "is silent": {Discover: "silence"}, "exits": {Discover: "exit"},
		"is modern": {Modern: true}, "is modern and slow": {Modern: true, StartDelayMs: 1500},
		"is oldest": {Revision: "2024-11-05"}, "ignores pings": {Revision: "2025-03-26", Ignore: []string{"ping"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			options.Journal = string(j)
			c := startConsole(t, withServers(object{"m": stdioMock(t, options)}))
			c.await("m", "connected")
			cl := c.client(legacy)
			mustHold(t, cl.call("m__crash", nil), "outcome unknown")
			mustHold(t, cl.call("m__process", nil), "pid=")
			if probes := j.count("server/discover"); !options.Modern && probes != 1 {
				t.Fatalf("server/discover was tried %d times; the answer should be remembered", probes)
			}
		})
	}
}

func TestCallThatMayHaveRunIsNeverRepeated(t *testing.T) {
	t.Parallel()
	for transport, entry := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			c := startConsole(t, withServers(object{"m": entry(t, mock.Options{Journal: string(j)})}))
			cl := c.client(modern)
			mustHold(t, cl.call("m__process", nil), "pid=")
			mustHold(t, cl.call("m__crash", nil), "error: ", "outcome unknown")
			mustHold(t, cl.call("m__process", nil), "pid=")
			if calls := j.count(`"crash"`); calls != 1 {
				t.Fatalf("the call arrived %d times", calls)
			}
			mustHold(t, c.run("calls", "--outcome", "failed"), "m__crash")
		})
	}
}

func TestLostSessionIsOpenedAgainOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{404, 400} {
		j := newJournal(t)
		server := mock.NewHTTP(mock.Options{Journal: string(j)})
		server.LostStatus = status
		c := startConsole(t, withServers(object{"m": object{"url": serveHTTP(t, server) + "/mcp"}}))
		cl := c.client(legacy)
		j.await(t, "ping", 1)
		server.Forget()
		var calls []<-chan string
		for range 20 {
			calls = append(calls, cl.begin(t.Context(), "m__process", nil))
		}
		for _, call := range calls {
			mustHold(t, <-call, "pid=")
		}
		if handshakes, ran := j.count("initialize {"), j.count(`"process"`); handshakes != 2 || ran != 20 {
			t.Fatalf("after HTTP %d: %d handshakes and %d calls, want 2 and 20", status, handshakes, ran)
		}
	}
}

func TestTroubleOnTheOptionalStreamSparesCalls(t *testing.T) {
	t.Parallel()
	var opened atomic.Int32
	for name, get := range map[string]http.HandlerFunc{
		"400":        func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) },
		"404":        http.NotFound,
		"no headers": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"pings, closes, then 405": func(w http.ResponseWriter, _ *http.Request) {
			if w.Header().Set("Content-Type", "text/event-stream"); opened.Add(1) > 1 {
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			fmt.Fprint(w, "data: {\"jsonrpc\":\"2.0\",\"method\":\"ping\"}\n\ndata: junk\n\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, routes := newJournal(t), http.NewServeMux()
			server := mock.NewHTTP(mock.Options{Journal: string(j)})
			routes.HandleFunc("GET /mcp", func(w http.ResponseWriter, r *http.Request) { server.Note("GET"); get(w, r) })
			routes.Handle("/", server)
			c := startConsole(t, withServers(object{"m": object{"url": serveHTTP(t, routes) + "/mcp"}}))
			j.await(t, "GET", map[bool]int{true: 1, false: 2}[name == "no headers"])
			mustHold(t, c.client(legacy).call("m__process", nil), "pid=")
			if handshakes := j.count("initialize {"); handshakes != 1 || c.server("m").Status != "connected" {
				t.Fatalf("%d handshakes, and %+v", handshakes, c.server("m"))
			}
		})
	}
}

func TestStateFollowsWhatIsObserved(t *testing.T) {
	t.Parallel()
	var failWith atomic.Int32
	server := mock.NewHTTP(mock.Options{})
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := failWith.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		server.ServeHTTP(w, r)
	}))
	c := startConsole(t, withServers(object{"m": object{"url": url + "/mcp", "headers": object{"Authorization": "Bearer static-token"}}}))
	cl := c.client(legacy)
	for _, fault := range []struct {
		status int32
		state  string
	}{{502, "not-responding"}, {401, "auth-failed"}} {
		c.await("m", "connected")
		failWith.Store(fault.status)
		mustHold(t, cl.call("m__process", nil), "error: ", fmt.Sprint("HTTP ", fault.status))
		if row := c.await("m", fault.state); row.Tools != len(mock.ToolNames) || row.Remedy == "" {
			t.Fatalf("want the cached tools and a remedy: %+v", row)
		}
		failWith.Store(0)
		mustHold(t, cl.call("m__process", nil), "pid=")
	}
	c.await("m", "connected")
}

func TestAnEditTriesAFailedServerAgainAtOnce(t *testing.T) {
	t.Parallel()
	servers := object{"m": stdioMock(t, mock.Options{})}
	c := startConsole(t, merged(withServers(servers), object{"limits": object{"toolsPerServer": 1}}))
	retryAt := func() time.Time {
		return fromJSON[struct{ RetryAt time.Time }](t, c.api("GET", "/servers/m", nil)).RetryAt
	}
	mustHold(t, c.await("m", "unreachable").Reason, "limit of 1 tools")
	// Each attempt that fails doubles the pause, so these soon put the next one past the test's patience.
	for timeout := 40_000; time.Until(retryAt()) < 2*patience; timeout++ {
		before := retryAt()
		c.api("POST", "/servers", object{"name": "m", "patch": object{"set": object{"connectionTimeoutMs": timeout}}})
		eventually(t, func() error {
			if !retryAt().After(before) {
				return errors.New("the server has not been tried again")
			}
			return nil
		})
	}
	c.writeDocument(withServers(servers))
	c.await("m", "connected")
}
