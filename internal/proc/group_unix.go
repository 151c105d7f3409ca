//go:build unix

package proc

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// watcherScript leads the group and waits on a pipe from the console. The pipe
// closes however the console ends, even by SIGKILL, and the group goes with it.
// As the leader it also keeps the group's id from being reused.
const watcherScript = `trap '' TERM INT HUP; echo; read _; kill -TERM 0; sleep 0.2; kill -KILL 0`

type group struct{ watcher *exec.Cmd }

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g, err := startWatcher()
	if err != nil {
		return nil, fmt.Errorf("start the process watcher: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watcher.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func startWatcher() (*group, error) {
	watcher := exec.Command("/bin/sh", "-c", watcherScript, "mcp-console-watcher")
	watcher.Env, watcher.Dir = []string{"PATH=/usr/bin:/bin"}, "/"
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The command holds the pipe open until Wait.
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := watcher.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	g := &group{watcher}
	// Until its trap is set, a child that signals its own group would end the watcher.
	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		g.kill()
		return nil, err
	}
	return g, ready.Close()
}

// TryWrite writes as much to the child's stdin as goes without waiting, and returns how much that was.
func (p *Process) TryWrite(data []byte) (written int) {
	if pipe, err := p.Stdin.SyscallConn(); err == nil {
		_ = pipe.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), data)
			return true
		})
	}
	return max(written, 0)
}

func (g *group) terminate() { _ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGTERM) }

func (g *group) kill() {
	_ = syscall.Kill(-g.watcher.Process.Pid, syscall.SIGKILL)
	_ = g.watcher.Wait()
}
