package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpconsole/e2e/mock"
)

// try runs a command, and returns its output and exit code.
func (c *console) try(args ...string) (stdout, stderr string, code int) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var out, errs bytes.Buffer
	command := c.command(ctx, args...)
	command.Stdout, command.Stderr = &out, &errs
	_ = command.Run()
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

// run runs a command that must succeed, and returns its stdout.
func (c *console) run(args ...string) string {
	c.t.Helper()
	stdout, stderr, code := c.try(args...)
	if code != 0 {
		c.t.Fatalf("console %s: exit %d\n%s%s", strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout
}

// refused runs a command that must fail, and returns all that it printed.
func (c *console) refused(args ...string) string {
	c.t.Helper()
	stdout, stderr, code := c.try(args...)
	if code <= 0 {
		c.t.Fatalf("console %s: exit %d\n%s%s", strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout + stderr
}

func (c *console) adminToken() string {
	token, err := os.ReadFile(filepath.Join(c.home, "cli-token"))
	must(c.t, err)
	return strings.TrimSpace(string(token))
}

// apiAs calls /api/v1 with a token, and returns the status and the body.
func (c *console) apiAs(token, method, route string, body any) (int, string) {
	c.t.Helper()
	var content io.Reader
	if body != nil {
		content = strings.NewReader(toJSON(body))
	}
	request, err := http.NewRequest(method, c.url+"/api/v1"+route, content)
	must(c.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(c.t, err)
	return response.StatusCode, string(text)
}

// api makes a call as the admin that must succeed.
func (c *console) api(method, route string, body any) string {
	c.t.Helper()
	status, text := c.apiAs(c.adminToken(), method, route, body)
	if status != http.StatusOK {
		c.t.Fatalf("%s %s: HTTP %d: %s", method, route, status, text)
	}
	return text
}

// serverRow is one server of GET /api/v1/servers.
type serverRow struct {
	Name, Transport, Status, Reason, Detail, Remedy, Action string
	Tools, ToolsFound, PID                                  int
}

func (c *console) server(name string) serverRow {
	c.t.Helper()
	for _, row := range fromJSON[struct{ Servers []serverRow }](c.t, c.api("GET", "/servers", nil)).Servers {
		if row.Name == name {
			return row
		}
	}
	return serverRow{Status: "absent"}
}

// await waits until a server is in a state.
func (c *console) await(name, status string) (row serverRow) {
	c.t.Helper()
	eventually(c.t, func() error {
		if row = c.server(name); row.Status != status {
			return fmt.Errorf("%s is not %s: %+v", name, status, row)
		}
		return nil
	})
	return row
}

// newToken creates one of the admin's sessions. options are more members of the request.
func (c *console) newToken(name string, options ...object) string {
	c.t.Helper()
	body := append(options, object{})[0]
	body["name"] = name
	return fromJSON[struct{ Token string }](c.t, c.api("POST", "/sessions", body)).Token
}

// journal is the file in which a mock notes its starts and each message that it gets.
type journal string

func newJournal(t testing.TB) journal { return journal(filepath.Join(t.TempDir(), "journal")) }

func (j journal) String() string {
	text, _ := os.ReadFile(string(j))
	return string(text)
}

func (j journal) count(part string) int { return strings.Count(j.String(), part) }

func (j journal) await(t testing.TB, part string, times int) {
	t.Helper()
	eventually(t, func() error {
		if j.count(part) < times {
			return fmt.Errorf("%q is not in the journal %d times:\n%s", part, times, j)
		}
		return nil
	})
}

// stdioMock is the entry of a mock over stdio, with more members laid over it.
func stdioMock(t testing.TB, options mock.Options, more ...object) object {
	return merged(object{"command": build(t, "mcpconsole/e2e/mock/mockserver"), "args": []string{toJSON(options)}}, more...)
}

// serveHTTP serves a handler on loopback until the test ends, and returns its URL.
func serveHTTP(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		_ = server.Listener.Close()
		server.CloseClientConnections()
	})
	return server.URL
}

// transports are the ways to reach a mock, by name. Each returns its entry.
var transports = map[string]func(testing.TB, mock.Options, ...object) object{
	"stdio": stdioMock,
	"streamable-http": func(t testing.TB, options mock.Options, more ...object) object {
		return merged(object{"url": serveHTTP(t, mock.NewHTTP(options)) + "/mcp"}, more...)
	},
	"sse": func(t testing.TB, options mock.Options, more ...object) object {
		return merged(object{"url": serveHTTP(t, mock.NewHTTP(options)) + "/sse"}, more...)
	},
}

func merged(base object, more ...object) object {
	for _, members := range more {
		for name, value := range members {
			base[name] = value
		}
	}
	return base
}
