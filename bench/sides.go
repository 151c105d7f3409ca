package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// side is a gateway that is being measured.
type side struct {
	name, url, token, prefix string
	pid                      int
	beside                   companion
	// sse is set for a gateway that speaks only the old HTTP+SSE transport.
	sse bool
}

// companion is another process that works for a side, such as its database.
type companion struct {
	name string
	pid  int
	// forks is set if its children do its work.
	forks bool
}

type object = map[string]any

// upstreamEntry returns a server entry for `bench upstream`, and starts it if it is on HTTP.
func (l *lab) upstreamEntry(overHTTP bool, tools int) (object, error) {
	args := []string{"upstream", "-tools", strconv.Itoa(tools)}
	if !overHTTP {
		return object{"command": self(), "args": args}, nil
	}
	address, _, err := l.serve(func(address string) *exec.Cmd { return exec.Command(self(), append(args, "-http", address)...) })
	return object{"url": "http://" + address + "/mcp"}, err
}

// startOther starts what the console is compared with.
func (l *lab) startOther(entry object) (side, error) {
	if l.peer.url != "" {
		return l.peer, nil
	} else if l.against == "" {
		return l.startBaseline(entry)
	}
	c, err := l.startConsole(withServers(object{"up": entry}), func(c *console) { c.name, c.binary = "other build", l.against })
	if err != nil {
		return side{}, err
	}
	return c.side, nil
}

func (l *lab) startBaseline(entry object) (side, error) {
	target, overHTTP := entry["url"].(string)
	args := []string{target}
	if !overHTTP {
		args = append([]string{self()}, entry["args"].([]string)...)
	}
	address, pid, err := l.serve(func(address string) *exec.Cmd {
		return exec.Command(self(), append([]string{"baseline", address}, args...)...)
	})
	return side{name: "baseline", url: "http://" + address + "/mcp", pid: pid}, err
}

// console is the built binary on default settings, with sign-in, policy and the log on.
type console struct {
	side
	binary, home, base string
	env                []string
}

// newConsole prepares a home folder with a session. The server to call is named "up".
func (l *lab) newConsole(document object, changes ...func(*console)) (*console, error) {
	home, err := os.MkdirTemp("", "console-bench-")
	if err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _ = os.RemoveAll(home) })
	c := &console{side: side{name: "console", prefix: "up__"}, binary: l.console, home: home}
	for _, change := range changes {
		change(c)
	}
	text, _ := json.Marshal(document)
	if err := os.WriteFile(filepath.Join(home, "console.json"), text, 0o600); err != nil {
		return nil, err
	}
	var session struct{ Token string }
	created, err := c.command("session", "create", "bench", "--json").Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", c.binary, err, created)
	}
	err = json.Unmarshal(created, &session)
	c.token = session.Token
	return c, err
}

func (c *console) command(args ...string) *exec.Cmd {
	command := exec.Command(c.binary, args...)
	command.Env = append(os.Environ(), "CONSOLE_HOME="+c.home, "CONSOLE_URL=", "CONSOLE_TOKEN=", "CONSOLE_DATABASE_URL=", "CONSOLE_SECRET_KEY=", "HOME="+c.home)
	command.Env = append(command.Env, c.env...)
	return command
}

func (c *console) start(l *lab) error {
	address, pid, err := l.serve(func(address string) *exec.Cmd { return c.command("serve", "--no-browser", "--listen", address) })
	c.base, c.url, c.pid = "http://"+address, "http://"+address+"/mcp", pid
	return err
}

// startConsole returns once every server is connected.
func (l *lab) startConsole(document object, changes ...func(*console)) (*console, error) {
	c, err := l.newConsole(document, changes...)
	if err == nil {
		err = c.start(l)
	}
	if err != nil {
		return nil, err
	}
	return c, c.awaitServers()
}

func (c *console) awaitServers() error {
	return waitFor(func() error {
		list, err := c.api(http.MethodGet, "/servers", "")
		if err == nil && bytes.Count(list, []byte(`"status":"`)) != bytes.Count(list, []byte(`"status":"connected"`)) {
			err = fmt.Errorf("not every server is connected: %.300s", list)
		}
		return err
	})
}

func (c *console) api(method, route, body string) ([]byte, error) {
	token, err := os.ReadFile(filepath.Join(c.home, "cli-token"))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, c.base+"/api/v1"+route, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	return fetch(http.DefaultClient, request)
}

// fetch returns the body of a response that must be a success.
func fetch(client *http.Client, request *http.Request) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: HTTP %d: %.300s", request.URL.Path, response.StatusCode, body)
	}
	return body, err
}

func withServers(servers object) object { return object{"mcp": object{"servers": servers}} }
