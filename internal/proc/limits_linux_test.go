package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitsOfAStop(t *testing.T) {
	// A stopped child keeps a SIGTERM pending, which shows the moment that it was sent.
	cmd := exec.Command("sleep", "60")
	g, err := startInGroup(cmd, Confinement{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
	if err := cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	} else if _, err := syscall.Wait4(cmd.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		p := &Process{cmd: cmd, group: g, exited: make(chan struct{})}
		defer close(p.exited)
		go p.Stop(nil)
		for _, step := range []struct {
			after time.Duration
			want  string
		}{{299 * time.Millisecond, "waiting"}, {time.Millisecond, "asked"}, {999 * time.Millisecond, "asked"}, {time.Millisecond, "killed"}} {
			time.Sleep(step.after)
			synctest.Wait()
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			got := "waiting"
			if syscall.Kill(g.watcher.Process.Pid, 0) != nil {
				got = "killed"
			} else if strings.Contains(string(status), "ShdPnd:\t0000000000004000") {
				got = "asked"
			}
			if got != step.want {
				t.Errorf("at %s the child is %s, want %s", time.Now().Format("05.000"), got, step.want)
			}
		}
	})
}
