package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lab owns the processes and folders of one measurement.
type lab struct {
	*settings
	cleanups []func()
}

func (l *lab) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}

func self() string {
	path, _ := os.Executable()
	return path
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// waitFor polls for up to a minute.
func waitFor(ready func() error) error {
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if err := ready(); err == nil || time.Since(began) > time.Minute {
			return err
		}
	}
}

// start runs a process until the lab closes.
func (l *lab) start(process *exec.Cmd) (pid int, err error) {
	if err := process.Start(); err != nil {
		return 0, err
	}
	l.cleanups = append(l.cleanups, func() {
		_ = process.Process.Signal(syscall.SIGTERM)
		_ = process.Wait()
	})
	return process.Process.Pid, nil
}

// serve starts a process, and waits until it listens on a free address.
func (l *lab) serve(command func(address string) *exec.Cmd) (address string, pid int, err error) {
	if address, err = freeAddress(); err != nil {
		return "", 0, err
	}
	if pid, err = l.start(command(address)); err != nil {
		return "", 0, err
	}
	return address, pid, waitFor(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// cpuTime is what a process's own threads have used, in user space and in the kernel.
func cpuTime(pid int) (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		var used int64
		if text, err := os.ReadFile(path); err == nil {
			_, _ = fmt.Sscan(string(text), &used)
		}
		total += time.Duration(used)
	}
	if total == 0 {
		return 0, fmt.Errorf("no CPU time can be read for process %d", pid)
	}
	return total, nil
}

// cpuTime is what a companion has used.
func (c companion) cpuTime() (total time.Duration) {
	if c.pid == 0 {
		return 0
	}
	var children []byte
	if c.forks {
		children, _ = os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", c.pid))
	}
	for _, field := range append(strings.Fields(string(children)), strconv.Itoa(c.pid)) {
		pid, _ := strconv.Atoi(field)
		used, _ := cpuTime(pid) // one that has just ended was not serving calls
		total += used
	}
	return total
}

// megabytes reads one figure of /proc/PID/status, such as VmRSS.
func megabytes(pid int, figure string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, found := strings.Cut(string(status), figure+":")
	if !found {
		return 0, errors.Join(err, errors.New("no "+figure))
	}
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kilobytes / 1024, err
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
