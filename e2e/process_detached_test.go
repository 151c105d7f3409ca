//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcpconsole/e2e/mock"
)

// launching is the entry of a mock that first runs a script, with the given arguments as $2 and on.
func launching(t *testing.T, script string, args ...string) object {
	return object{"command": "sh", "args": append([]string{"-c", script + "\n" + `exec "$0" "$1"`, stdioMock(t, mock.Options{})["command"].(string), "{}"}, args...)}
}

// daemon is launching for a mock that detaches as fully as it can: it has a session of its
// own, no environment, none of the server's pipes, and a parent that has gone.
func daemon(t *testing.T, options mock.Options) object {
	return launching(t, `(setsid env -i "$0" "$2" child </dev/null >/dev/null 2>&1 &)`, toJSON(options))
}

func TestADetachedHelperEndsWithItsServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*console){
		"stop":    (*console).stop,
		"kill -9": (*console).kill,
		"remove":  func(c *console) { c.run("mcp", "unset", "m") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own, neighbours := newJournal(t), newJournal(t)
			c := startConsole(t, withServers(object{"m": daemon(t, mock.Options{Journal: string(own), Stubborn: true})}))
			startConsole(t, withServers(object{"m": daemon(t, mock.Options{Journal: string(neighbours), Stubborn: true})}))
			own.awaitRunning(t, 1)
			neighbours.awaitRunning(t, 1)
			if session, _ := syscall.Getpgid(own.running()[0]); session != own.running()[0] {
				t.Fatal("the helper has not left the group")
			}
			end(c)
			own.awaitRunning(t, 0)
			if len(neighbours.running()) != 1 {
				t.Fatal("another console's helper was ended too")
			}
		})
	}
}

func TestADetachedHelperCleansUpBeforeItsSuccessorStarts(t *testing.T) {
	t.Parallel()
	own, others := newJournal(t), newJournal(t)
	c := startConsole(t, withServers(object{
		"m": daemon(t, mock.Options{Journal: string(own), CleanUpMs: 50}), "other": daemon(t, mock.Options{Journal: string(others), CleanUpMs: 50}),
	}))
	own.awaitRunning(t, 1)
	others.awaitRunning(t, 1)
	must(t, syscall.Kill(c.await("m", "connected").PID, syscall.SIGKILL))
	own.await(t, "start ", 2)
	mustHold(t, own.String(), "\ncleaned up\nstart ")
	if len(others.running()) != 1 {
		t.Fatal("another server's helper was ended too")
	}
}

// withArgument finds the live processes whose command line has a text.
func withArgument(text string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		var pid int
		if _, err := fmt.Sscan(entry.Name(), &pid); err == nil && strings.Contains(string(line), text) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestOnlyABrowserThatAPersonMayBeUsingOutlivesItsServer(t *testing.T) {
	t.Parallel()
	display := filepath.Join(t.TempDir(), "display")
	// Ozone's own platform stands in for a display, so that the browser's mode alone differs.
	for name, c := range map[string]struct {
		display, mode string
		stays         bool
	}{
		"headless":             {display, "--headless", false},
		"windowed":             {display, "--ozone-platform=headless", true},
		"windowed, no display": {"", "--ozone-platform=headless", false},
	} {
		t.Run(name, func(t *testing.T) {
			profile, visits := t.TempDir(), &output{}
			page := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fmt.Fprint(visits, "visited") }))
			args := []string{
				chromium(t), c.mode, "--user-data-dir=" + profile, "--no-first-run", "--disable-gpu", "--disable-background-networking",
				"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", page,
			}
			if os.Geteuid() == 0 {
				args = append(args, "--no-sandbox")
			}
			entry := launching(t, `(shift; setsid "$@" </dev/null >/dev/null 2>&1 & echo "start $!" >"$JOURNAL")`, args...)
			j := newJournal(t)
			entry["env"] = object{"JOURNAL": string(j)}
			console := startConsole(t, withServers(object{"m": entry}), "DISPLAY=", "WAYLAND_DISPLAY="+c.display)
			eventually(t, func() error { return lacks(visits.String(), "visited") })
			j.awaitRunning(t, 1)
			browser := j.running()[0]
			console.stop()
			if slices.Contains(withArgument(profile), browser) != c.stays {
				t.Errorf("that the browser stays should be %t", c.stays)
			}
			if isRunning(browser) {
				must(t, syscall.Kill(-browser, syscall.SIGKILL))
			}
			eventually(t, func() error {
				if left := withArgument(profile); len(left) > 0 {
					return fmt.Errorf("%v still run", left)
				}
				return nil
			})
		})
	}
}
