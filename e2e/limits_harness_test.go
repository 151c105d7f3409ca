//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"mcpconsole/e2e/mock"
)

// memoryCap is RLIMIT_DATA for a console at its limits. Past it the Go runtime aborts.
const memoryCap = 1 << 30

// atLimit starts a console with every limit at its default and under memoryCap. Its server m is
// there to be called at the end, when all else must still work.
func atLimit(t *testing.T, servers object, sections ...object) (*console, *client) {
	c := startConsole(t, merged(withServers(merged(object{"m": stdioMock(t, mock.Options{Library: "lib"})}, servers)), sections...))
	c.capMemory(memoryCap)
	cl := c.client(legacy)
	t.Cleanup(func() {
		if c.process != nil {
			peak := statusOf(c.process.Process.Pid, "VmHWM:") << 10
			if t.Logf("peak resident memory: %d MB", peak>>20); peak > memoryCap && len(buildFlags) == 0 {
				t.Error("that is over the cap")
			}
			mustHold(t, c.api("POST", "/servers/m/call", object{"tool": "echo", "arguments": object{"word": "still here"}}), "still here")
		}
	})
	c.await("m", "connected")
	return c, cl
}

func (c *console) capMemory(bytes uint64) {
	if len(buildFlags) > 0 {
		return // the race detector maps far more
	}
	var limit unix.Rlimit
	must(c.t, unix.Getrlimit(unix.RLIMIT_DATA, &limit))
	limit.Cur = min(bytes, limit.Max)
	must(c.t, unix.Prlimit(c.process.Process.Pid, unix.RLIMIT_DATA, &limit, nil))
}

// padded fills the one %s in a text so that the whole has a size.
func padded(text string, size int) string {
	return strings.Replace(text, "%s", strings.Repeat("x", size-len(text)+len("%s")), 1)
}

// numbered fills the one %d in a text with each number below count.
func numbered(text string, count int) (all []string) {
	for i := range count {
		all = append(all, strings.ReplaceAll(text, "%d", fmt.Sprint(i)))
	}
	return all
}

// mustCount checks how often a text holds a part.
func mustCount(t *testing.T, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Fatalf("%q is there %d times, want %d, in: %.1500s", part, got, want, text)
	}
}

func (c *console) mustRefusePost(route string, body any, parts ...string) {
	c.t.Helper()
	status, text := c.apiAs(c.adminToken(), "POST", route, body)
	if status < 400 || status >= 500 {
		c.t.Fatalf("%s: HTTP %d: %.300s", route, status, text)
	}
	mustHold(c.t, text, parts...)
}

func (c *console) saveDocument(text string) (int, string) {
	version := fromJSON[struct{ Version string }](c.t, c.api("GET", "/document", nil)).Version
	return c.apiAs(c.adminToken(), "PUT", "/document", object{"text": text, "version": version})
}

// raise sets a limit in the file, and has the console read it.
func (c *console) raise(limit string, to int) {
	c.writeDocument(strings.Replace(c.document(), "{", fmt.Sprintf(`{"limits":{%q:%d},`, limit, to), 1))
	c.api("POST", "/document/reload", nil)
}
