package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcpconsole/e2e/mock"
)

// defaultDrain undoes the short drain that the other tests run with.
const defaultDrain = "CONSOLE_DRAIN_TIME="

// gatedMock serves a mock whose echo calls wait at its door until release is called.
func gatedMock(t *testing.T) (entry object, arrived <-chan struct{}, release func()) {
	waiting, open, inner := make(chan struct{}, 16), make(chan struct{}), mock.NewHTTP(mock.Options{})
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), `"name":"echo"`) {
			waiting <- struct{}{}
			select {
			case <-open:
			case <-r.Context().Done():
			}
		}
		inner.ServeHTTP(w, r)
	}))
	return object{"url": url + "/mcp", "approval": "allow"}, waiting, func() { close(open) }
}

// terminate sends SIGTERM. exit waits for the console to end by itself.
func (c *console) terminate() (exit func()) {
	process := c.process
	must(c.t, process.Process.Signal(syscall.SIGTERM))
	return func() {
		c.t.Helper()
		c.process = nil
		must(c.t, process.Wait())
	}
}

func (c *console) awaitClosedPort() {
	c.t.Helper()
	eventually(c.t, func() error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
		if err == nil {
			conn.Close()
			return errors.New("the port is open")
		}
		return nil
	})
}

// get makes a request with headers, given as names and values, and returns the status and the body.
func get(t testing.TB, client *http.Client, url string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(body)
}

func TestDrainFinishesCallsOfEveryRoute(t *testing.T) {
	t.Parallel()
	entry, arrived, release := gatedMock(t)
	model := newModel(t)
	c := startConsole(t, merged(withServers(object{"m": entry}), model.section()), defaultDrain)
	c.await("m", "connected")
	answers := []<-chan string{
		c.client(legacy).begin(t.Context(), "m__echo", object{"text": "kept"}),
		c.client(modern).begin(t.Context(), "m__echo", object{"text": "kept"}),
	}

	command := make(chan string, 1)
	go func() {
		stdout, stderr, _ := c.try("mcp", "call", "m", "echo", `{"text":"kept"}`)
		command <- stdout + stderr
	}()
	model.will(callsTools("m__echo", `{"text":"kept"}`))
	chat := c.talk()
	chat.send("go")

	old := &client{t: t, url: c.url + "/mcp", token: c.newToken("sse"), heard: &output{}}
	stream, err := old.open(t.Context(), http.MethodGet, "", nil)
	must(t, err)
	defer stream.Body.Close()
	events := bufio.NewReader(stream.Body)
	_, _ = events.ReadString(' ')
	_, _ = events.ReadString(' ')
	path, err := events.ReadString('\n')
	must(t, err)
	old.url = c.url + strings.TrimSpace(path)
	old.post(old.encode("tools/call", toolCall("m__echo", object{"text": "kept"})))

	for range 5 {
		<-arrived
	}
	exit := c.terminate()
	c.awaitClosedPort()
	eventually(t, func() error { return lacks(c.log.String(), "waiting for the calls in flight", "calls=5") })
	if _, err := os.Stat(filepath.Join(c.home, "console.url")); err == nil {
		t.Error("a console that takes no connection still announces its address")
	}
	release()
	for _, answer := range append(answers, command) {
		mustHold(t, <-answer, "kept")
	}
	reply, err := old.readEvents(t.Context(), events)
	must(t, err)
	mustHold(t, textOf(reply), "kept")
	exit()

	c.start()
	mustNotHold(t, chat.settled(), "outcome is unknown")
	mustHold(t, c.run("calls", "--outcome", "ok", "--json"), `"total": 5`)
}

func TestDrainEndsCallsThatWaitForAPerson(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		j := newJournal(t)
		options := mock.Options{Journal: string(j)}
		c := newConsole(t, withServers(object{"held": stdioMock(t, options, object{"approval": "ask"}), "m": stdioMock(t, options)}))
		c.flags = []string{"--drain-time", "1h"}
		c.start()
		held := c.client(era).begin(t.Context(), "held__echo", nil)
		eventually(t, func() error { return lacks(c.api("GET", "/approvals", nil), "held__echo") })
		asked := c.client(era)
		question := asked.begin(t.Context(), "m__ask", object{"method": "elicitation/create", "params": `{"message":"m"}`})
		if era == legacy {
			asked.awaitHeard("elicitation/create")
		} else {
			<-question // the call is parked, with no request open
		}
		c.stop()
		mustHold(t, <-held, "The console is stopping", "was not run")
		if era == legacy {
			mustHold(t, <-question, "The console is stopping", "outcome is unknown")
		}
		mustNotHold(t, j.String(), `"echo"`)
	}
}

func TestDrainTimeEndsWhatIsLeft(t *testing.T) {
	t.Parallel()
	entry, arrived, _ := gatedMock(t)
	c := startConsole(t, withServers(object{"m": entry}), "CONSOLE_DRAIN_TIME=50ms")
	var answers []<-chan string
	for _, era := range eras {
		answers = append(answers, c.client(era).begin(t.Context(), "m__echo", nil))
		<-arrived
	}
	c.stop()
	for _, answer := range answers {
		mustHold(t, <-answer, "The console is stopping", "outcome is unknown")
	}
	mustHold(t, c.run("calls", "--outcome", "cancelled", "--json"), `"total": 2`)
}

func TestDrainRefusesARequestOnAnOpenConnection(t *testing.T) {
	t.Parallel()
	entry, arrived, release := gatedMock(t)
	c := startConsole(t, withServers(object{"m": entry}), defaultDrain)
	cl := c.client(legacy)
	running, ended := cl.begin(t.Context(), "m__echo", nil), cl.listen()
	<-arrived
	late, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	must(t, err)
	defer late.Close()
	body, _ := cl.encode("tools/call", toolCall("m__recall", nil))
	fmt.Fprintf(late, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", cl.token, len(body))
	replies := bufio.NewReader(late)
	proceed, err := http.ReadResponse(replies, nil)
	must(t, err)
	proceed.Body.Close()

	exit := c.terminate()
	<-ended
	fmt.Fprint(late, body)
	refusal, err := io.ReadAll(replies)
	must(t, err)
	mustHold(t, string(refusal), "503 Service Unavailable", "Retry-After: 1", "Nothing was sent")
	release()
	mustNotHold(t, <-running, "error", "broken")
	exit()
}

func TestDrainServesWhatAProxyWasSending(t *testing.T) {
	t.Parallel()
	c := newConsole(t, nil, "CONSOLE_TRUSTED_PROXY=127.0.0.1", "CONSOLE_PUBLIC_URL=https://console.example.com")
	token := c.run("session", "create", "late", "--json")
	token = fromJSON[struct{ Token string }](t, token).Token
	// The grace is short, and a busy machine may miss it.
	eventually(t, func() error {
		c.start()
		late, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
		must(t, err)
		defer late.Close()
		const body = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		fmt.Fprintf(late, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
			"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", token, len(body))
		replies := bufio.NewReader(late)
		_, err = replies.ReadString('\n')
		must(t, err)
		defer c.terminate()()
		c.awaitClosedPort()
		fmt.Fprint(late, body)
		answer, _ := io.ReadAll(replies)
		return lacks(string(answer), "200 OK", `"tools"`)
	})
}

func TestDrainDelayFailsReadinessWhileCallsAreServed(t *testing.T) {
	t.Parallel()
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{})}), "CONSOLE_DRAIN_DELAY=1h")
	defer c.kill()
	balancer := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	expect := func(path string, want int) error {
		if status, body := get(t, balancer, c.url+path, "Host", "192.0.2.7:5199"); status != want {
			return fmt.Errorf("%s gave %d: %s", path, status, body)
		}
		return nil
	}
	must(t, errors.Join(expect("/readyz", http.StatusOK), expect("/login", http.StatusForbidden)))
	c.terminate()
	eventually(t, func() error { return expect("/readyz", http.StatusServiceUnavailable) })
	must(t, expect("/healthz", http.StatusOK))
	mustHold(t, c.client(legacy).call("m__echo", object{"text": "served"}), "served")
}
