//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcpconsole/e2e/mock"
)

var startLine = regexp.MustCompile(`(?m)^start (\d+)$`)

// running returns the processes that noted their start in the journal and still run.
func (j journal) running() (pids []int) {
	for _, line := range startLine.FindAllStringSubmatch(j.String(), -1) {
		pid, _ := strconv.Atoi(line[1])
		if isRunning(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isRunning takes a zombie for ended: reaping an orphan is up to the machine's init.
func isRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (j journal) awaitRunning(t testing.TB, count int) {
	t.Helper()
	eventually(t, func() error {
		if pids := j.running(); len(pids) != count {
			return fmt.Errorf("running: %v, want %d", pids, count)
		}
		return nil
	})
}

func TestNothingOutlivesTheConsole(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*console){
		"stop":    (*console).stop,
		"kill -9": (*console).kill,
		"remove":  func(c *console) { c.run("mcp", "unset", "stubborn") },
		"disable": func(c *console) {
			c.writeDocument(strings.Replace(c.document(), `"command"`, `"enabled":false,"command"`, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJournal(t)
			c := startConsole(t, withServers(object{"stubborn": stdioMock(t, mock.Options{Journal: string(j), Stubborn: true})}))
			watcher, err := syscall.Getpgid(c.await("stubborn", "connected").PID)
			must(t, err)
			j.awaitRunning(t, 2)
			end(c)
			j.awaitRunning(t, 0)
			eventually(t, func() error {
				if isRunning(watcher) {
					return fmt.Errorf("the watcher %d still runs", watcher)
				}
				return nil
			})
		})
	}
}

func TestServerBehindAWrapperGetsTimeToCleanUp(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	inner := stdioMock(t, mock.Options{Journal: string(j), CleanUpMs: 50})
	c := startConsole(t, withServers(object{"m": object{"command": "sh", "args": []any{"-c", `"$0" "$1"; true`, inner["command"], inner["args"].([]string)[0]}}}))
	c.await("m", "connected")
	c.stop()
	mustHold(t, j.String(), "cleaned up")
}

func TestProbesLeaveNothingRunning(t *testing.T) {
	t.Parallel()
	c := startConsole(t, nil)
	hanging := []string{"server/discover", "initialize"}
	probe := func(j journal, ignore []string, timeoutMs int) object {
		return object{"name": "p", "entry": stdioMock(t, mock.Options{Journal: string(j), Stubborn: true, Ignore: ignore}, object{"connectionTimeoutMs": timeoutMs})}
	}
	succeeds, timesOut, interrupted := newJournal(t), newJournal(t), newJournal(t)
	for range 3 {
		mustHold(t, c.api("POST", "/probe", probe(succeeds, nil, 30000)), `"ok":true`)
	}
	mustHold(t, c.api("POST", "/probe", probe(timesOut, hanging, 1500)), `"ok":false`, "timed out")

	entry := stdioMock(t, mock.Options{Journal: string(interrupted), Stubborn: true, Ignore: hanging})
	add := c.command(t.Context(), "mcp", "add", "p", "--", entry["command"].(string), entry["args"].([]string)[0])
	must(t, add.Start())
	interrupted.awaitRunning(t, 2)
	must(t, add.Process.Signal(os.Interrupt))
	_ = add.Wait()

	for _, j := range []journal{succeeds, timesOut, interrupted} {
		j.await(t, "start ", 2)
		j.awaitRunning(t, 0)
	}
	mustNotHold(t, c.document(), "mockserver")
}

func TestKilledChildIsReplacedAtOnce(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)})}))
	cl := c.client(legacy)
	for round := range 8 {
		pid := c.await("m", "connected").PID
		mustHold(t, cl.call("m__process", nil), fmt.Sprintf("pid=%d\n", pid))
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		j.await(t, "tools/list", round+2) // with no call to prompt it
	}
	// A backoff would have been reported as unreachable.
	mustNotHold(t, c.log.String(), "unreachable")
}

func TestFrozenChildIsNoticedThoughCallsKeepComing(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, withServers(object{"m": stdioMock(t, mock.Options{Journal: string(j)}, object{"requestTimeoutMs": 500})}))
	cl, pid := c.client(legacy), c.await("m", "connected").PID
	j.await(t, "ping", 1)
	mustHold(t, cl.call("m__process", nil), "pid=") // which is answered after the ping
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	// This is more than its pipe holds.
	mustHold(t, cl.call("m__echo", object{"text": strings.Repeat("x", 1<<20)}), "timed out")
	eventually(t, func() error {
		cl.begin(t.Context(), "m__process", nil)
		return lacks(c.log.String(), "not-responding")
	})
	eventually(t, func() error { return lacks(cl.call("m__process", nil), "pid=") })
	if isRunning(pid) {
		t.Fatal("the frozen process is still there")
	}
}

func TestEditsRestartOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	kept, edited := newJournal(t), newJournal(t)
	document := func(filter []string, env object) object {
		return withServers(object{
			"kept":   stdioMock(t, mock.Options{Journal: string(kept)}, object{"toolFilter": object{"exclude": filter}, "requestTimeoutMs": 50000 + len(filter)}),
			"edited": stdioMock(t, mock.Options{Journal: string(edited), Stubborn: true}, object{"env": env}),
		})
	}
	c := startConsole(t, document([]string{"raw"}, object{"MODE": "first"}))
	cl := c.client(modern)
	mustHold(t, cl.call("edited__process", nil), "MODE=first")
	edited.awaitRunning(t, 2)
	first := edited.running()

	c.writeDocument(document([]string{"raw", "echo"}, object{"MODE": "second"}))
	edited.await(t, "start ", 3)
	// The old process may hold a lock that the new one needs.
	if slices.ContainsFunc(first, isRunning) {
		t.Fatal("the new process started while the old one still ran")
	}
	mustHold(t, cl.call("edited__process", nil), "MODE=second")
	mustHold(t, cl.call("kept__echo", nil), "toolFilter excludes")
	if starts := kept.count("start "); starts != 1 {
		t.Fatalf("a change of filter and timeout restarted the server: %d starts", starts)
	}
}

func TestSessionsOwnProcessesAreCappedAndReaped(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	document := func(idleMs int) object {
		return object{
			"limits": object{"processes": 6},
			"mcp":    object{"sessionIdleTtlMs": idleMs, "servers": object{"m": stdioMock(t, mock.Options{Journal: string(j)}, object{"sharing": "session"})}},
		}
	}
	c := startConsole(t, document(600000))
	c.await("m", "connected")
	for range 5 {
		mustHold(t, c.client(modern).call("m__process", nil), "pid=")
	}
	mustHold(t, c.client(modern).call("m__process", nil), "error: ", "limit of 6 child processes")
	j.awaitRunning(t, 6)

	c.writeDocument(document(200))
	j.awaitRunning(t, 1)
	mustHold(t, c.client(modern).call("m__process", nil), "pid=")
}

func TestOnDemandServerRunsOnlyWhileUsed(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	c := startConsole(t, object{"mcp": object{"sessionIdleTtlMs": 300, "servers": object{
		"m": stdioMock(t, mock.Options{Journal: string(j)}, object{"start": "on-demand"}),
	}}})
	c.await("m", "idle")
	j.awaitRunning(t, 0)

	c.restart()
	cl := c.client(legacy)
	if starts := j.count("start "); !slices.Contains(cl.toolNames(), "m__sleep") || starts != 1 {
		t.Fatalf("cached tools should be listed with no start; %d starts", starts)
	}
	// The call lasts well past the idle limit.
	mustHold(t, cl.call("m__sleep", object{"ms": 1200}), "slept")
	c.await("m", "idle")
	j.awaitRunning(t, 0)
	mustHold(t, cl.call("m__process", nil), "pid=")
}

func TestChildEnvironment(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	script := filepath.Join(dir, "launch")
	binary := stdioMock(t, mock.Options{})["command"].(string)
	must(t, os.WriteFile(script, []byte("#!/usr/bin/env sh\nexec "+binary+" '{}'\n"), 0o700))
	c := startConsole(t, nil, "HTTPS_PROXY=http://127.0.0.1:9", "AMBIENT_TOKEN=ambient-value", "WANTED=from-process", "CONSOLE_SECRET_KEY="+strings.Repeat("ab", 32))

	_, warnings, code := c.try("mcp", "add", "m", "--command", "./launch", "--cwd", dir,
		"--env", "KEY=x", "--env", "PYTHONPATH=/hook", "--env", "LD_PRELOAD=/hook.so", "--env", "COPY=${WANTED}", "--env", "OTHER=${UNSET_NAME:-fallback}")
	if code != 0 {
		t.Fatal(warnings)
	}
	mustHold(t, warnings, "PYTHONPATH", "LD_PRELOAD")
	env := c.client(legacy).call("m__process", nil)
	mustHold(t, env, "cwd="+dir, "\nKEY=x\n", "\nPATH=", "\nHOME=", "HTTPS_PROXY=", "COPY=from-process", "OTHER=fallback")
	mustNotHold(t, env, "PYTHONPATH", "LD_PRELOAD", "ambient-value", "CONSOLE_", "WANTED")

	mustHold(t, c.refused("mcp", "add", "n", "--command", script, "--env", "K=${NOT_SET_ANYWHERE}"), "NOT_SET_ANYWHERE")
	mustNotHold(t, c.refused("mcp", "add", "n", "--command", script, "--env", "K=${CONSOLE_SECRET_KEY}"), "abab")
}

func TestCommandOutsidePathIsPointedTo(t *testing.T) {
	t.Parallel()
	user := t.TempDir()
	installed := filepath.Join(user, ".local", "bin", "rare-launcher")
	must(t, os.MkdirAll(filepath.Dir(installed), 0o700))
	must(t, os.WriteFile(installed, []byte("#!/bin/sh\n"), 0o700))
	c := newConsole(t, nil, "PATH=/usr/bin:/bin", "HOME="+user)
	mustHold(t, c.refused("mcp", "add", "m", "--command", "rare-launcher"), "PATH searched: /usr/bin:/bin", installed, "Nothing was saved")
}

// BenchmarkRestart is the time from killing a child to the next answered call.
func BenchmarkRestart(b *testing.B) {
	c := startConsole(b, withServers(object{"everything": object{"command": npmBin(b, "mcp-server-everything")}}))
	cl := c.client(legacy)
	for b.Loop() {
		must(b, syscall.Kill(c.await("everything", "connected").PID, syscall.SIGKILL))
		eventually(b, func() error {
			return lacks(<-cl.begin(context.Background(), "everything__echo", object{"message": "x"}), "Echo: x")
		})
	}
}

// BenchmarkStartBesideHangingServer is the time from starting the console to the first answered call.
func BenchmarkStartBesideHangingServer(b *testing.B) {
	c := newConsole(b, withServers(object{
		"everything": object{"command": npmBin(b, "mcp-server-everything")},
		"hanging":    stdioMock(b, mock.Options{Ignore: []string{"server/discover", "initialize"}}),
	}))
	token := fromJSON[struct{ Token string }](b, c.run("session", "create", "bench", "--json")).Token
	for b.Loop() {
		c.start()
		cl := c.connect(token, legacy)
		cl.toolNames()
		mustHold(b, cl.call("everything__echo", object{"message": "x"}), "Echo: x")
		b.StopTimer()
		c.stop()
		b.StartTimer()
	}
}
