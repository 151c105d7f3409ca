// Package proc runs a child in a process group of its own, and makes sure that
// nothing of that group outlives Stop or the console. On Linux that also holds
// for descendants that leave the group, unless one may have a window, and the
// child does not see the console's files.
package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// How long a child gets after its stdin closes, and then after it is asked to end.
const (
	eofGrace  = 300 * time.Millisecond
	termGrace = time.Second
)

// Process is a running child. Its methods are safe for concurrent use.
type Process struct {
	Stdin *os.File
	// Stdout and Stderr are the caller's to drain and close.
	Stdout, Stderr io.ReadCloser

	cmd    *exec.Cmd
	group  *group
	exited chan struct{}
	stop   sync.Once
}

// Start runs the executable at path.
func Start(path string, args, env []string, dir string, c Confinement) (*Process, error) {
	// These are plain pipes, since exec's own would make Wait wait for grandchildren.
	stdin, toStdin, errIn := os.Pipe()
	fromStdout, stdout, errOut := os.Pipe()
	fromStderr, stderr, errErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)

	cmd := exec.Command(path, args...)
	cmd.Env, cmd.Dir = env, dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	p := &Process{Stdin: toStdin, Stdout: fromStdout, Stderr: fromStderr, cmd: cmd, exited: make(chan struct{})}
	err := errors.Join(errIn, errOut, errErr)
	if err == nil {
		p.group, err = startInGroup(cmd, c)
	}
	if err != nil {
		closeAll(toStdin, fromStdout, fromStderr)
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Exit describes the outcome.
		close(p.exited)
	}()
	return p, nil
}

// PID identifies the child.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the child itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit waits for the child and says how it ended, such as "exit status 1".
func (p *Process) Exit() string {
	<-p.exited
	return p.cmd.ProcessState.String()
}

// Stop closes stdin, asks the group to end, then kills what is left of it.
// drained tells it that stdout has closed: behind a wrapper that has already
// exited, the real server may still be cleaning up.
func (p *Process) Stop(drained <-chan struct{}) {
	p.stop.Do(func() {
		select {
		case <-p.exited:
			drained = p.exited // it died by itself, and its successor must not be kept waiting
		default:
		}
		_ = p.Stdin.Close()
		wait(eofGrace, p.exited, drained)
		p.group.terminate()
		wait(termGrace, p.exited, drained)
		_ = p.cmd.Process.Kill() // in case it left the group
		p.group.kill()
		<-p.exited
	})
}

func wait(limit time.Duration, events ...<-chan struct{}) {
	deadline := time.After(limit)
	for _, event := range events {
		select {
		case <-event:
		case <-deadline:
			return
		}
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
