package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"testing"
	"time"
)

const conformanceServer = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startProcess runs a server until the test ends, and waits for its port.
func startProcess(t testing.TB, address string, command *exec.Cmd) {
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
}

// referenceServer is the entry of go-sdk's conformance server, speaking one era.
func referenceServer(t testing.TB, era, transport string) object {
	binary := build(t, conformanceServer)
	if transport == "stdio" {
		return object{"command": binary, "prefix": "", "protocolVersion": era}
	}
	address := freeAddress(t)
	startProcess(t, address, exec.Command(binary, "-http="+address, fmt.Sprint("-stateless=", era == modern)))
	return object{"url": "http://" + address, "prefix": ""}
}

// withToken stands before the console and adds a bearer token, which the suite cannot.
func withToken(t testing.TB, consoleURL, token string) string {
	target, err := url.Parse(consoleURL)
	must(t, err)
	return serveHTTP(t, &httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			// The server closes the body once the response begins, which would break the proxy's own request.
			if body, _ := io.ReadAll(r.In.Body); len(body) > 0 {
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Set("Authorization", "Bearer "+token)
		},
	}) + "/mcp"
}

// inapplicable lists, by the suite's revision, the scenarios that cannot pass
// when the server behind the console speaks the other era.
var inapplicable = map[string]map[string]string{
	legacy: {
		"tools-call-sampling":          asksTheOldWay,
		"tools-call-elicitation":       asksTheOldWay,
		"elicitation-sep1034-defaults": asksTheOldWay,
		"elicitation-sep1330-enums":    asksTheOldWay,
	},
	modern: {
		"server-stateless":                              "a legacy server learns capabilities once, so it cannot refuse one request for lacking one",
		"input-required-result-basic-elicitation":       "it expects the key user_name, and a legacy request has no key",
		"input-required-result-multiple-input-requests": "it expects three questions in one result, and a legacy server sends them one by one",
	},
}

const asksTheOldWay = "the reference tool sends a request of its own, which its SDK refuses on a modern connection"

var (
	scenarioLine = regexp.MustCompile(`(?m)^(✓|✗) (\S+): \d+ passed`)
	unscoredLine = regexp.MustCompile(`(?m)^  [✓✗] (\S+) \(`)
	scored       = map[string]int{legacy: 30, modern: 37}
)

// scoredScenarios reads from a report whether each scenario that counts has passed.
func scoredScenarios(report []byte) map[string]bool {
	passed := map[string]bool{}
	for _, line := range scenarioLine.FindAllSubmatch(report, -1) {
		passed[string(line[2])] = string(line[1]) == "✓"
	}
	for _, line := range unscoredLine.FindAllSubmatch(report, -1) {
		delete(passed, string(line[1]))
	}
	return passed
}

func TestServerConformance(t *testing.T) {
	runServerSuites(t, func(t *testing.T, document object) (*console, string) {
		c := startConsole(t, document)
		c.await("reference", "connected")
		return c, c.url
	})
}

func TestServerConformanceOfTwoReplicas(t *testing.T) {
	runServerSuites(t, func(t *testing.T, document object) (*console, string) {
		r := startReplicas(t, document)
		r.await("reference", "connected")
		return r.front, r.front.url
	})
}

func runServerSuites(t *testing.T, start func(t *testing.T, document object) (c *console, front string)) {
	for _, run := range []struct{ suite, upstream, transport string }{
		{legacy, legacy, "http"}, {legacy, legacy, "stdio"}, {legacy, modern, "http"},
		{modern, modern, "http"}, {modern, modern, "stdio"}, {modern, legacy, "http"},
	} {
		t.Run(fmt.Sprintf("%s suite, %s %s server", run.suite, run.upstream, run.transport), func(t *testing.T) {
			t.Parallel()
			c, front := start(t, withServers(object{"reference": referenceServer(t, run.upstream, run.transport)}))
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, npmBin(t, "conformance"), "server",
				"--url", withToken(t, front, c.newToken("suite")), "--requirements", run.suite)
			command.Env, command.Dir = environment(), t.TempDir()
			report, _ := command.CombinedOutput() // the summary says more than the exit code

			passed := scoredScenarios(report)
			if len(passed) != scored[run.suite] {
				t.Fatalf("%d scenarios were scored, want %d:\n%s", len(passed), scored[run.suite], report)
			}
			for scenario, ok := range passed {
				if excused := run.suite != run.upstream && inapplicable[run.suite][scenario] != ""; ok == excused {
					t.Errorf("%s: passed is %t, and listed as inapplicable is %t", scenario, ok, excused)
				}
			}
		})
	}
}
