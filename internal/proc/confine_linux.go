package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"mcpconsole/internal/proc/entrance"
)

// refusals are how a kernel, a container or a security module forbids namespaces and mounts.
var refusals = []syscall.Errno{unix.EPERM, unix.EACCES, unix.EINVAL, unix.ENOSYS, unix.ENOSPC, unix.ENOENT}

// trial is the outcome of trying to hide. It is kept once it is success or a refusal, so that
// a passing fault, such as a lack of descriptors, fails one start and never means hiding less.
var trial struct {
	sync.Mutex
	settled bool
	err     error
}

func canHide() error {
	trial.Lock()
	defer trial.Unlock()
	if !trial.settled {
		trial.err = tryHiding()
		trial.settled = trial.err == nil || errors.Is(trial.err, errCannotHide)
	}
	return trial.err
}

func tryHiding() error {
	cmd := &exec.Cmd{Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{}}
	err := Confinement{hidden: []string{"/dev"}}.start(cmd, func() error { return unmarked.start(cmd) })
	if cmd.Process != nil && cmd.Wait() != nil && err == nil {
		if err = errors.New(cmd.ProcessState.String()); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == unix.SIGSYS {
			err = unix.EPERM // from a filter on system calls
		}
	}
	if errno, _ := errors.AsType[syscall.Errno](err); slices.Contains(refusals, errno) {
		return fmt.Errorf("%w (%w)", errCannotHide, errno)
	}
	return err
}

// start has begin start the command by way of this program, which enters the confinement and then becomes the command.
func (c Confinement) start(cmd *exec.Cmd, begin func() error) error {
	if !c.Hides() {
		return begin()
	}
	report, toReport, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(report)
	cmd.Path, cmd.ExtraFiles = "/proc/self/exe", []*os.File{toReport}
	cmd.Args = entrance.Args(c.hidden, c.kept, cmd.Args)
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWNS
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// Others than root may mount only in a user namespace. The user stays who they are in it.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = entrance.Rights
	}
	err = begin()
	if closeAll(toReport); err != nil {
		return err
	}
	return entrance.Outcome(report)
}
