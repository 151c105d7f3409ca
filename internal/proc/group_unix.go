//go:build unix

package proc

import (
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// watcherScript leads the group and waits on a pipe from the console. The pipe
// closes however the console ends, even by SIGKILL, and the group goes with it.
// As the leader it also keeps the group's id from being reused.
const watcherScript = `trap '' TERM INT HUP; echo; read _; kill -TERM 0; sleep 0.2; sweep "$@"; kill -KILL 0`

//go:embed sweep.sh
var sweepScript string

// group is a process group, and the processes that have left it but bear its mark.
type group struct {
	watcher *exec.Cmd
	mark    mark
	// display is a variable that names one, if the child or the console has it.
	display string
}

func displayIn(env []string) string {
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); value != "" && (name == "DISPLAY" || name == "WAYLAND_DISPLAY") {
			return name
		}
	}
	return ""
}

// shell prepares a script that can call sweep with its own arguments. The environment carries that, to keep it out of ps.
func (g *group) shell(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", `eval "$SWEEP"; `+script, "mcp-console-watcher", strconv.FormatUint(uint64(g.mark), 10), g.display)
	cmd.Env, cmd.Dir = []string{"PATH=/usr/bin:/bin", "SWEEP=" + sweepScript}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

const unmarked mark = 0

func startInGroup(cmd *exec.Cmd, c Confinement) (*group, error) {
	g := &group{mark: newMark(), display: displayIn(slices.Concat(cmd.Env, os.Environ()))}
	if err := g.startWatcher(); err != nil {
		return nil, fmt.Errorf("start the process watcher: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watcher.Process.Pid}
	if err := c.start(cmd, func() error { return g.mark.start(cmd) }); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) startWatcher() error {
	g.watcher = g.shell(watcherScript)
	// The command holds the pipe open until Wait.
	if _, err := g.watcher.StdinPipe(); err != nil {
		return err
	}
	ready, err := g.watcher.StdoutPipe()
	if err != nil {
		return err
	}
	if err := unmarked.start(g.watcher); err != nil {
		return err
	}
	// Until its trap is set, a child that signals its own group would end the watcher.
	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		g.kill()
		return err
	}
	return ready.Close()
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
	if g.mark.outside(g.watcher.Process.Pid) {
		if sweep := g.shell(`sweep "$@"`); unmarked.start(sweep) == nil {
			_ = sweep.Wait()
		}
	}
	_ = g.watcher.Wait()
}
